file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
barq_library(agent ${sources})
target_link_libraries(barq_agent
  PUBLIC barq::env barq::nn
  PRIVATE nlohmann_json::nlohmann_json)
