#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>

#include "barq/kernels/error.hpp"

namespace barq::scenarios {

struct Design;
struct Result;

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
  /// The input is accepted, and nothing has been written yet.
  std::function<void()> accepted = [] {};

  /// These three reach only the leading rank. `judged` gets null for a run that had finished before.
  std::function<void(const Design&)> training_begins = [](const Design&) {};
  std::function<void(const Warning&)> warn = [](const Warning&) {};
  std::function<void(const Result*)> judged = [](const Result*) {};

  bool stop_requested() const { return stop != nullptr && stop->load(); }

  void throw_if_stopped() const {
    if (stop_requested()) throw Interrupted();
  }
};

}  // namespace barq::scenarios
