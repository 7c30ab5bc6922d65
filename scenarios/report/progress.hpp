#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>

namespace barq::scenarios {

/// Shows how far a long job is: a live bar on a terminal, a few lines in a log.
class ProgressDisplay {
 public:
  using Clock = std::chrono::steady_clock;
  enum class Style { silent, lines, bar };

  /// A bar where stderr is a terminal, else lines; nothing when `quiet`.
  static ProgressDisplay on_stderr(bool quiet);

  /// `columns` is the terminal's width; 0 asks stderr's terminal at each redraw.
  ProgressDisplay(std::ostream& out, Style style, std::size_t columns = 0);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  struct State {
    std::string stage;  ///< Such as "training". Another name starts another bar.
    std::uint64_t done = 0;
    std::uint64_t total = 0;
    std::string unit = "updates";
    std::string detail;  ///< Such as "loss 3.12".
  };

  /// Cheap enough to call at every step. The rate counts from the stage's first call, so a resumed job's is right.
  void show(const State& state, Clock::time_point now = Clock::now());

  /// Ends the live bar's line, so that other output can follow. The next show() draws the bar again.
  void break_line();

 private:
  bool is_due(const State& state, Clock::time_point now) const;

  std::ostream* out_;
  Style style_;
  std::size_t columns_;
  bool line_open_ = false;
  bool started_ = false;
  State shown_;
  std::uint64_t first_done_ = 0;
  Clock::time_point first_time_;
  Clock::time_point shown_time_;
};

}  // namespace barq::scenarios
