find_path(BARQ_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(agent ${sources})
target_include_directories(barq_agent SYSTEM PRIVATE ${BARQ_XXHASH_INCLUDE_DIR})
target_link_libraries(barq_agent
  PUBLIC barq::env barq::nn
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
