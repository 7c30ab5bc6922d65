#define CATCH_CONFIG_RUNNER
#include <cstdlib>

#include "barq/kernels/device.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

int main(int argc, char** argv) {
  const barq::test::TempDir state;
  setenv("XDG_STATE_HOME", state.path().c_str(), 1);
  barq::kernels::register_nvidia_driver();
  return Catch::Session().run(argc, argv);
}
