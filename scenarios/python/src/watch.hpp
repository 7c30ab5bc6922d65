#pragma once

#include <atomic>
#include <mutex>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "report/progress.hpp"
#include "study/monitor.hpp"

namespace barq::python {

/// Carries a study's progress and warnings to the thread that waits for it, and that thread's wish to stop back.
class Watch {
 public:
  /// `live` draws a bar within `columns`; otherwise progress is a few lines.
  Watch(bool live, std::size_t columns) : display_(text_, live ? Style::bar : Style::lines, columns) {}

  scenarios::Monitor monitor() {
    return {.show =
                [this](const scenarios::Progress& now) {
                  const std::scoped_lock lock(mutex_);
                  display_.show({now.stage, now.done, now.total, "updates", now.detail});
                },
            .stop = &stop_,
            .warn =
                [this](const Warning& warning) {
                  const std::scoped_lock lock(mutex_);
                  display_.break_line();
                  warnings_.push_back(warning);
                }};
  }

  void stop() { stop_ = true; }

  /// The text to print and the warnings, since the last call. `last` ends the bar's line.
  std::pair<std::string, std::vector<Warning>> take(bool last) {
    const std::scoped_lock lock(mutex_);
    if (last) display_.break_line();
    std::string text = text_.str();
    text_.str("");
    return {std::move(text), std::exchange(warnings_, {})};
  }

 private:
  using Style = scenarios::ProgressDisplay::Style;

  std::mutex mutex_;
  std::atomic<bool> stop_ = false;
  std::ostringstream text_;
  scenarios::ProgressDisplay display_;
  std::vector<Warning> warnings_;
};

}  // namespace barq::python
