#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>

namespace barq::kernels {

/// The outcome of comparing a kernel's numbers on a device with a reference.
struct Check {
  std::string name;
  double error = 0;
  double tolerance = 0;

  bool passed() const { return error <= tolerance; }
};

/// |found - expected| / |expected| in the Euclidean norm; infinite when the sizes differ, NaN when a value is.
template <typename Found, typename Expected>
double relative_error(const Found& found, const Expected& expected) {
  if (found.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double wanted = expected[i];
    difference += (found[i] - wanted) * (found[i] - wanted);
    norm += wanted * wanted;
  }
  return std::sqrt(difference / std::max(norm, std::numeric_limits<double>::min()));
}

}  // namespace barq::kernels
