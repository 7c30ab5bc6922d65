#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace barq::env {

/// Divides an account's volatility target among its symbols, by how far their positions have lately moved together.
class RiskShare {
 public:
  /// About this many bars count.
  static constexpr std::size_t memory = 100;

  /// One position's return on this bar, in units of its symbol's volatility.
  void add(double move) {
    sum_ += move;
    squares_ += move * move;
  }

  void end_bar() {
    constexpr double kept = 1 - 1.0 / memory;
    if (squares_ > 0) {
      together_ = kept * together_ + sum_ * sum_;
      apart_ = kept * apart_ + squares_;
    }
    sum_ = squares_ = 0;
  }

  /// From 1 / symbols, for positions that move as one, to 1 / sqrt(symbols), for independent ones.
  double of_each(std::size_t symbols) const {
    const auto count = static_cast<double>(std::max<std::size_t>(symbols, 1));
    return 1 / std::sqrt(count * (apart_ > 0 ? std::clamp(together_ / apart_, 1.0, count) : count));
  }

 private:
  double sum_ = 0;
  double squares_ = 0;
  double together_ = 0;
  double apart_ = 0;
};

}  // namespace barq::env
