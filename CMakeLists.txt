cmake_minimum_required(VERSION 3.25)
project(barq VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Distributional reinforcement learning on market bars")

option(BARQ_BUILD_PROGRAM "Build the barq program as well as the libraries" ${PROJECT_IS_TOP_LEVEL})
option(BARQ_BUILD_PYTHON "Build the Python module as well as the program" OFF)
option(BARQ_BUILD_EXAMPLES "Offer the target barq_examples: gpt and resnet" OFF)
option(BARQ_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BARQ_INSTALL "Add barq to `cmake --install`" ${PROJECT_IS_TOP_LEVEL})
option(BARQ_WERROR "Treat compiler warnings as errors" OFF)
option(BARQ_MPI "Share trials over MPI ranks, where MPI is installed" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Sources compiled in batches share the work on their headers. File-local names must therefore differ within a target.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${BARQ_WERROR}>:-Werror>)
# With full optimisation, GCC 12 sees overlapping copies in correct uses of std::string.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<CONFIG:Release,RelWithDebInfo>:-Wno-restrict>)
endif()

include(GNUInstallDirs)
find_package(fmt REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# A library sees its own headers and those of the libraries it links, so an include against the dependency
# order does not compile. include/ holds its installed headers, internal/ those for barq's other libraries, and src/
# its own.
function(barq_library name)
  add_library(barq_${name} STATIC ${ARGN})
  add_library(barq::${name} ALIAS barq_${name})
  set_target_properties(barq_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(barq_${name} PUBLIC cxx_std_20)
  target_include_directories(barq_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/internal)
    target_include_directories(barq_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/internal>)
  endif()
  target_link_libraries(barq_${name} PRIVATE fmt::fmt)
endfunction()

add_subdirectory(kernels/base)
add_subdirectory(kernels/runtime)
add_subdirectory(env)
add_subdirectory(nn)
add_subdirectory(agent)
if(BARQ_BUILD_PROGRAM)
  add_subdirectory(scenarios)
endif()

if(BARQ_BUILD_EXAMPLES)
  add_subdirectory(nn/examples EXCLUDE_FROM_ALL)
endif()

if(BARQ_BUILD_TESTS AND BARQ_BUILD_PROGRAM)
  enable_testing()
  add_subdirectory(tests)
endif()

if(BARQ_INSTALL)
  include(install.cmake)
endif()
