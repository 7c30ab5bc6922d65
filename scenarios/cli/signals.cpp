#include "cli/signals.hpp"

#include <chrono>
#include <cstdint>
#include <cstdlib>

#include "base/platform.hpp"
#include "cli/command.hpp"

namespace barq::cli {
namespace {

// `timeout` and `mpirun` send one request as several signals.
constexpr std::int64_t patience_ms = 2000;

std::atomic<bool> stop_requested{false};
std::atomic<std::int64_t> stop_requested_at_ms{0};

void exit_at_once(int /*signal*/) { std::_Exit(exit_interrupted); }

void request_stop(int /*signal*/) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  const std::int64_t now_ms = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  std::int64_t first_ms = 0;
  if (!stop_requested_at_ms.compare_exchange_strong(first_ms, now_ms) && now_ms - first_ms >= patience_ms) {
    std::_Exit(exit_interrupted);
  }
  stop_requested = true;
}

}  // namespace

void install_signal_handlers() {
  base::on_stop_signals(exit_at_once);
  base::survive_file_size_limit();
}

void defer_interrupts() { base::on_stop_signals(request_stop); }

const std::atomic<bool>& interrupt_flag() { return stop_requested; }

}  // namespace barq::cli
