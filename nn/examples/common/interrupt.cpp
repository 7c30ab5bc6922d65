#include "common/interrupt.hpp"

#include <atomic>

#include "base/platform.hpp"

namespace barq::examples {
namespace {

// A signal's handler takes no argument of ours.
std::atomic<bool> signalled = false;

}  // namespace

void catch_interrupts() {
  base::on_stop_signals([](int /*signal*/) { signalled = true; });
}

bool interrupted() { return signalled; }

}  // namespace barq::examples
