# barq::base needs no OpenCL. src/posix.cpp holds every call that standard C++ lacks.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(base ${sources})
target_link_libraries(barq_base PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
