# barq::base needs no OpenCL. src/posix.cpp or src/windows.cpp holds every call that standard C++ lacks.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/posix.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/windows.cpp$")
endif()
barq_library(base ${sources})
target_link_libraries(barq_base PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
