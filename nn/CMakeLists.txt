find_path(BARQ_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(nn ${sources})
target_include_directories(barq_nn SYSTEM PRIVATE ${BARQ_XXHASH_INCLUDE_DIR})
target_link_libraries(barq_nn PUBLIC barq::kernels PRIVATE nlohmann_json::nlohmann_json)
