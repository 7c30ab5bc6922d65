# barq.exe, cross-built with its libraries linked in. ./build fetches their sources and runs this project.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
# The device does the heavy work, and this level builds much sooner.
set(CMAKE_C_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "")
project(barq_windows LANGUAGES C CXX RC)

set(sources ${CMAKE_BINARY_DIR}/sources)
include(libraries.cmake)

set(BARQ_BUILD_PROGRAM ON CACHE BOOL "")
set(BARQ_MPI OFF CACHE BOOL "")
set(BARQ_DYGRAPHS_DIR /usr/share/javascript/dygraphs CACHE PATH "")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
add_subdirectory(../.. barq EXCLUDE_FROM_ALL)
# libarchive includes windows.h, whose macros must not reach other sources.
set_source_files_properties(../../env/src/reader/source/archive.cpp TARGET_DIRECTORY barq_env_host
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(barq PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/barq.rc)

set(codecvt_in _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)
add_library(utf8_paths OBJECT utf8_paths.cpp)
target_compile_definitions(utf8_paths PRIVATE BARQ_WRAPPED_SYMBOL="${codecvt_in}")
target_link_options(utf8_paths INTERFACE LINKER:--wrap=${codecvt_in})
target_link_libraries(barq PRIVATE utf8_paths)

# 8 MiB of stack, as on Linux.
target_link_options(barq PRIVATE -static -s LINKER:--stack,8388608)

get_directory_property(version DIRECTORY ../.. DEFINITION PROJECT_VERSION)
add_custom_target(zip
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:barq> -DSOURCES=${sources} -DNAME=barq-${version}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/zip.cmake
  DEPENDS barq)
