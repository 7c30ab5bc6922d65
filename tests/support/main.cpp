#define CATCH_CONFIG_RUNNER
#include "barq/kernels/device.hpp"
#include "support/catch.hpp"

int main(int argc, char** argv) {
  barq::kernels::register_nvidia_driver();
  return Catch::Session().run(argc, argv);
}
