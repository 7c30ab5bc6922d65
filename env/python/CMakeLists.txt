# The Python module's own project, which `pip install .` builds. It needs no OpenCL.
cmake_minimum_required(VERSION 3.25)
project(barq_python LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(Threads REQUIRED)

# Stands in for the root project's function. The module gives no verdict, whose sources are the slowest to compile.
function(barq_library name)
  list(FILTER ARGN EXCLUDE REGEX "/src/verdict/[^/]*$")
  add_library(barq_${name} STATIC ${ARGN})
  add_library(barq::${name} ALIAS barq_${name})
  target_include_directories(barq_${name} PUBLIC include internal PRIVATE src)
  target_link_libraries(barq_${name} PRIVATE fmt::fmt-header-only)
  set_target_properties(barq_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
endfunction()
add_subdirectory(../../kernels/base base EXCLUDE_FROM_ALL)
add_subdirectory(.. env EXCLUDE_FROM_ALL)

nanobind_add_module(_core src/module.cpp src/settings.cpp src/episodes.cpp)
target_link_libraries(_core PRIVATE barq_env_host)
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
install(TARGETS _core LIBRARY DESTINATION barq)
