find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH kernel_root)
# A .h file is included by both C++ and OpenCL C. Those of installed structs lie with their library's other headers.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${kernel_root}/*.cl ${kernel_root}/*.h)
list(APPEND kernel_sources ${kernel_root}/../env/include/barq/env/device_structs.h
  ${kernel_root}/../nn/include/barq/nn/optimizer_structs.h)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${kernel_root} "-DFILES=${kernel_sources}" -DOUTPUT=${embedded}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  VERBATIM
  DEPENDS ${kernel_sources} embed.cmake
  COMMENT "Embedding OpenCL sources")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(kernels ${sources} ${embedded})
target_link_libraries(barq_kernels PUBLIC barq::base PRIVATE OpenCL::OpenCL Threads::Threads)
target_include_directories(barq_kernels INTERFACE $<BUILD_INTERFACE:${kernel_root}>)
