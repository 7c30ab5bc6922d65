#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <ctime>

#include "cli/command.hpp"

namespace barq::cli {
namespace {

// `timeout` and `mpirun` send one request as several signals.
constexpr long patience_ms = 2000;

std::atomic<bool> stop_requested{false};
std::atomic<long> stop_requested_at_ms{0};

void exit_at_once(int /*signal*/) { _exit(exit_interrupted); }

void request_stop(int /*signal*/) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  long first_ms = 0;
  if (!stop_requested_at_ms.compare_exchange_strong(first_ms, now_ms) && now_ms - first_ms >= patience_ms) {
    _exit(exit_interrupted);
  }
  stop_requested = true;
}

void handle_signal(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

bool is_ignored(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

void install_signal_handlers() {
  handle_signal(SIGINT, exit_at_once);
  handle_signal(SIGTERM, exit_at_once);
  handle_signal(SIGXFSZ, SIG_IGN);
  // Under nohup a hang-up stays ignored.
  if (!is_ignored(SIGHUP)) handle_signal(SIGHUP, exit_at_once);
}

void defer_interrupts() {
  handle_signal(SIGINT, request_stop);
  handle_signal(SIGTERM, request_stop);
  if (!is_ignored(SIGHUP)) handle_signal(SIGHUP, request_stop);
}

const std::atomic<bool>& interrupt_flag() { return stop_requested; }

}  // namespace barq::cli
