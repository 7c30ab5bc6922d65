file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(nn ${sources})
target_link_libraries(barq_nn PUBLIC barq::kernels)
