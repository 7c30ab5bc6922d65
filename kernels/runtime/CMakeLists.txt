find_package(OpenCL REQUIRED)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH kernel_root)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${kernel_root}/*.cl)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${kernel_root} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${kernel_sources} embed.cmake
  COMMENT "Embedding OpenCL sources")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(kernels ${sources} ${embedded})
target_link_libraries(barq_kernels PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
