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
target_link_libraries(barq_env_host PRIVATE Boost::headers date::date-tz Threads::Threads)

# barq::env adds the device market.
if(TARGET barq_kernels)
  if(NOT device_sources)
    set(device_sources src/bars.cpp)
  endif()
  barq_library(env ${device_sources})
  target_link_libraries(barq_env PUBLIC barq::env_host barq::kernels)
endif()
