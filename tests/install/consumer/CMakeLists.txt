cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(BARQ_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(barq GIT_REPOSITORY ${BARQ_GIT_URL} GIT_TAG ${BARQ_GIT_TAG})
  FetchContent_MakeAvailable(barq)
else()
  find_package(barq 0.1 REQUIRED)
endif()

# A program for each library, so that each must bring its own dependencies.
foreach(library nn env agent)
  add_executable(use_${library} use_${library}.cpp)
  target_link_libraries(use_${library} PRIVATE barq::${library})
endforeach()
