#pragma once

#include <boost/circular_buffer.hpp>
#include <cstddef>

#include "barq/kernels/random.hpp"

namespace barq::env {

/// The `faint` market's rule and noise, on hourly bars. Moves are in the noise's long-run standard deviation.
class FaintTrend {
 public:
  FaintTrend(double sharpe, std::size_t lag);

  /// The next bar's mean move, and the mean size of that.
  double drift() const;
  double usual_drift() const { return usual_drift_; }

  /// A normal draw of this deviation is a Student t with 5 degrees of freedom, whose variance follows the hour of the
  /// day and a GARCH(1, 1).
  double draw_deviation(std::size_t hour, kernels::RandomStream& random);

  void observe(double move);

 private:
  double strength() const;

  double usual_drift_;
  double variance_ = 1;
  double season_ = 1;
  boost::circular_buffer<double> moves_;  ///< Each over the deviation that was expected of it.
  double sum_ = 0;
  /// The drift lengthens its own trend, so the mean size of `strength` grows with the Sharpe ratio and is measured. It
  /// starts at its value without a drift, with the weight of 500 bars.
  double mean_strength_ = 0.53;
  double bars_seen_ = 500;
};

}  // namespace barq::env
