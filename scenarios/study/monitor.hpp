#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>

namespace barq::scenarios {

/// Thrown once a stop was asked for and the work so far is saved.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

struct Progress {
  std::string stage;
  std::uint64_t done = 0;  ///< Updates, summed over agents.
  std::uint64_t total = 0;
  std::string detail;
};

/// How a caller watches long work and stops it.
struct Monitor {
  std::function<void(const Progress&)> show = [](const Progress&) {};
  const std::atomic<bool>* stop = nullptr;
  std::function<void(double seconds)> checkpoint_took = [](double) {};

  bool stop_requested() const { return stop != nullptr && stop->load(); }

  void throw_if_stopped() const {
    if (stop_requested()) throw Interrupted();
  }
};

}  // namespace barq::scenarios
