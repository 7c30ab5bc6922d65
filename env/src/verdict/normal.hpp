#pragma once

namespace barq::env {

/// The chance that a standard normal value is above `score`.
double normal_tail(double score);

/// The inverse of normal_tail(). It stays finite at 0 and 1.
double normal_score(double tail);

}  // namespace barq::env
