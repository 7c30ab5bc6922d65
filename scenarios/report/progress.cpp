#include "report/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/platform.hpp"
#include "report/text.hpp"

namespace barq::scenarios {
namespace {

using State = ProgressDisplay::State;

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr std::chrono::seconds least_log_interval{5};
constexpr std::chrono::minutes most_log_interval{10};
constexpr std::size_t widest_bar = 24;
constexpr std::size_t narrowest_bar = 8;

double share_done(const State& state) {
  return state.total == 0 ? 0 : std::min(1.0, static_cast<double>(state.done) / static_cast<double>(state.total));
}

bool is_complete(const State& state) { return state.total > 0 && state.done >= state.total; }

/// " 40%  1,250 updates/s  12s left  loss 3.12", the most useful first, because a narrow terminal cuts the end.
std::string status_text(const State& state, std::uint64_t done_here, double seconds) {
  std::string text = state.total == 0 ? "" : fmt::format("{:3}%", static_cast<int>(100 * share_done(state)));
  if (done_here > 0 && seconds > 0) {
    const double rate = static_cast<double>(done_here) / seconds;
    text += fmt::format("  {} {}/s", grouped(rate, rate < 100 ? 1 : 0), state.unit);
    if (is_complete(state)) {
      text += "  took " + as_duration(seconds);
    } else if (state.total > 0) {
      text += fmt::format("  {} left", as_duration(static_cast<double>(state.total - state.done) / rate));
    }
  }
  return state.detail.empty() ? text : text + "  " + state.detail;
}

/// One column short of the width, since a line that wraps cannot be drawn over.
std::string bar_line(const State& state, const std::string& status, std::size_t columns) {
  constexpr std::size_t usual_status = 56;
  const std::size_t used = state.stage.size() + usual_status;
  const std::size_t cells = std::clamp(columns > used ? columns - used : 0, narrowest_bar, widest_bar);
  const auto full = static_cast<std::size_t>(share_done(state) * static_cast<double>(cells));
  const std::string bar = state.total == 0 ? "" : fmt::format("[{:.<{}}] ", std::string(full, '#'), cells);
  return printable(state.stage + " " + bar + status).substr(0, columns - 1);
}

}  // namespace

ProgressDisplay ProgressDisplay::on_stderr(bool quiet) {
  if (quiet) return {std::cerr, Style::silent};
  return {std::cerr, base::stderr_is_terminal() ? Style::bar : Style::lines};
}

ProgressDisplay::ProgressDisplay(std::ostream& out, Style style, std::size_t columns)
    : out_(&out), style_(style), columns_(columns) {}

ProgressDisplay::~ProgressDisplay() { break_line(); }

void ProgressDisplay::show(const State& state, Clock::time_point now) {
  if (style_ == Style::silent) return;
  if (!started_ || state.stage != shown_.stage || state.done < shown_.done) {
    break_line();
    started_ = true;
    first_done_ = state.done;
    first_time_ = now;
  } else if (!is_due(state, now)) {
    return;
  }
  shown_ = state;
  shown_time_ = now;

  const double seconds = std::chrono::duration<double>(now - first_time_).count();
  const std::string status = status_text(state, state.done - first_done_, seconds);
  if (style_ == Style::lines) {
    *out_ << printable(state.stage + " " + status) + "\n" << std::flush;
    return;
  }
  *out_ << "\r" + bar_line(state, status, columns_ > 0 ? columns_ : base::stderr_columns()) + "\x1b[K" << std::flush;
  line_open_ = true;
  if (is_complete(state)) break_line();
}

bool ProgressDisplay::is_due(const State& state, Clock::time_point now) const {
  if (is_complete(state)) return !is_complete(shown_);
  const auto waited = now - shown_time_;
  if (style_ == Style::bar) return waited >= redraw_interval;
  const bool next_tenth = static_cast<int>(10 * share_done(state)) > static_cast<int>(10 * share_done(shown_));
  return waited >= most_log_interval || (next_tenth && waited >= least_log_interval);
}

void ProgressDisplay::break_line() {
  if (line_open_) *out_ << '\n' << std::flush;
  line_open_ = false;
}

}  // namespace barq::scenarios
