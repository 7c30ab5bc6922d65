# barq::env_host needs no OpenCL: bars, readers, features, splits, the host market and its figures.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS src/device/*.cpp)
if(device_sources)
  list(REMOVE_ITEM host_sources ${device_sources})
endif()

barq_library(env_host ${host_sources})
target_link_libraries(barq_env_host PUBLIC barq::base)
# A feature must not depend on whether its bar fell in the vector body of a loop or in its tail.
target_compile_options(barq_env_host PRIVATE -ffp-contract=off)
find_package(date REQUIRED)
# For the date library's parser of seconds, which reader/time_pattern.cpp does not reach.
target_compile_options(barq_env_host PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's utf8proc comes without a CMake package.
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
target_include_directories(barq_env_host SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(barq_env_host PRIVATE LibArchive::LibArchive ZLIB::ZLIB nlohmann_json::nlohmann_json ${UTF8PROC_LIBRARY})
target_link_libraries(barq_env_host PRIVATE Boost::headers date::date-tz Threads::Threads)

# barq::env adds the device market.
if(TARGET barq_kernels)
  if(NOT device_sources)
    set(device_sources src/bars.cpp)
  endif()
  barq_library(env ${device_sources})
  target_link_libraries(barq_env PUBLIC barq::env_host barq::kernels)
endif()
