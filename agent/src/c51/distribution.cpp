#include "barq/agent/distribution.hpp"

#include <algorithm>
#include <cmath>

namespace barq::agent {
namespace {

void softmax_in_place(std::span<float> row) {
  const float top = *std::max_element(row.begin(), row.end());
  float sum = 0;
  for (float& value : row) {
    value = std::exp(value - top);
    sum += value;
  }
  for (float& value : row) value /= sum;
}

// `outputs` are returns in output units.
void spread_over_atoms(std::span<const float> outputs, std::span<float> probabilities) {
  const auto last = static_cast<float>(probabilities.size() - 1);
  const float mass = 1 / static_cast<float>(outputs.size());
  for (const float output : outputs) {
    const float place = std::fmin(std::fmax(last * (0.5F + output / 8), 0.0F), last);
    const std::size_t below = std::min(static_cast<std::size_t>(place), probabilities.size() - 2);
    const float upper = (place - static_cast<float>(below)) * mass;
    probabilities[below] += mass - upper;
    probabilities[below + 1] += upper;
  }
}

}  // namespace

std::vector<double> Support::values() const {
  std::vector<double> all(atoms);
  for (std::size_t i = 0; i < atoms; ++i) all[i] = atom(i);
  return all;
}

double mean(const Support& support, std::span<const float> probabilities) {
  const double step = support.step();
  const double middle = static_cast<double>(support.atoms - 1) / 2;
  double sum = 0;
  for (std::size_t i = 0; i < probabilities.size(); ++i) sum += probabilities[i] * (static_cast<double>(i) - middle);
  return support.centre() + step * sum;
}

double cvar(const Support& support, std::span<const float> probabilities, double alpha) {
  double left = alpha;
  double sum = 0;
  for (std::size_t i = 0; i < probabilities.size() && left > 0; ++i) {
    const double taken = std::min<double>(probabilities[i], left);
    sum += taken * (support.atom(i) - support.centre());
    left -= taken;
  }
  return support.centre() + sum / alpha;
}

double gain_probability(const Support& support, std::span<const float> probabilities) {
  const double zero_atom = -support.vmin / support.step();
  double sum = 0;
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    sum += probabilities[i] * std::clamp(static_cast<double>(i) - zero_atom + 0.5, 0.0, 1.0);
  }
  return sum;
}

double quantile(const Support& support, std::span<const float> probabilities, double level) {
  double below = 0;
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    if (probabilities[i] > 0 && below + probabilities[i] >= level) {
      return support.atom(i) + ((level - below) / probabilities[i] - 0.5) * support.step();
    }
    below += probabilities[i];
  }
  return support.vmax + support.step() / 2;
}

double score(const Support& support, std::span<const float> probabilities, const ChoiceRule& rule) {
  if (rule.kind == Choice::mean) return mean(support, probabilities);
  if (rule.kind == Choice::cvar) return cvar(support, probabilities, rule.cvar_alpha);
  if (rule.kind == Choice::probability) return gain_probability(support, probabilities);
  const auto likeliest = std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin();
  return support.atom(static_cast<std::size_t>(likeliest)) +
         (mean(support, probabilities) - support.vmin) / static_cast<double>(2 * support.atoms);
}

std::vector<float> ValueHead::probabilities(std::span<const float> network_outputs) const {
  const std::size_t length = row();
  std::vector<float> rows(network_outputs.data(), network_outputs.data() + 3 * length);
  for (std::size_t i = 0; dueling && i < length; ++i) {
    const float shared = network_outputs[3 * length + i] - (rows[i] + rows[length + i] + rows[2 * length + i]) / 3;
    for (std::size_t action = 0; action < 3; ++action) rows[action * length + i] += shared;
  }
  if (algorithm == Algorithm::c51) {
    for (std::size_t action = 0; action < 3; ++action) softmax_in_place(std::span(rows).subspan(action * atoms, atoms));
    return rows;
  }
  std::vector<float> spread(3 * atoms);
  for (std::size_t action = 0; action < 3; ++action) {
    spread_over_atoms(std::span(rows).subspan(action * length, length),
                      std::span(spread).subspan(action * atoms, atoms));
  }
  return spread;
}

}  // namespace barq::agent
