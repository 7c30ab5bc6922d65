#include <array>

#include "barq/env/synthetic.hpp"
#include "checks/kernel_checks.hpp"
#include "forecast/encoder_batch.hpp"
#include "forecast/products.hpp"

namespace barq::agent {
namespace {

kernels::Check check_term_products(const kernels::Device& device) {
  const env::Bars bars = env::make_synthetic({.bars = 600}).bars;
  const env::FeatureSettings settings{.window = 1, .set = {"candle"}, .horizon = 2};
  const env::Features features = env::compute_features(bars, settings);
  const ForecastSource source{{&bars, &features}, {0, bars.size()}};
  const ForecastSample sample({&source, 1}, settings, {});
  std::vector<ForecastTerm> terms;
  for (std::size_t column = 0; column < 19; ++column) terms.push_back({column, (5 * column) % sample.columns()});
  const std::vector<float> weights = random_outputs(sample.size(), 1);
  const FoldSums sums = term_products(device, sample, terms, weights);

  std::vector<double> found;
  std::vector<double> expected;
  std::vector<float> columns(sample.columns());
  const auto value = [&](std::size_t term) { return double{columns[terms[term].first]} * columns[terms[term].second]; };
  for (std::size_t fold = 0; fold < forecast_folds; ++fold) {
    SquareMatrix exact(terms.size());
    for (std::size_t row = sample.fold(fold).begin; row < sample.fold(fold).end; ++row) {
      sample.read(row, columns);
      for (std::size_t i = 0; i < exact.values.size(); ++i) {
        exact.values[i] += weights[row] * value(i / terms.size()) * value(i % terms.size());
      }
    }
    found.insert(found.end(), sums.folds.at(fold).values.begin(), sums.folds.at(fold).values.end());
    expected.insert(expected.end(), exact.values.begin(), exact.values.end());
  }
  return {"forecast products", kernels::relative_error(found, expected), 1e-5};
}

std::vector<kernels::Check> check_encoder_batch(const kernels::Device& device) {
  constexpr std::size_t rows = 10;
  constexpr std::size_t drawn = 70;
  const std::array<env::Range, 2> gaps{{{0, 3}, {4, 8}}};
  const EncoderCorpus corpus(device, rows, 1, rows);
  const std::vector<float> scores = random_outputs(rows, 1);
  const std::vector<float> information = random_outputs(rows, 2);
  corpus.ends.write(std::array<std::int32_t, rows>{9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
  corpus.scores.write(scores);
  corpus.information.write(information);
  const nn::Batch batch = make_batch(device, {.outputs = 1}, gaps.size(), {.trained = drawn}, corpus.series);
  const std::vector<float> outputs = random_outputs(batch.outputs.size(), 3);
  batch.outputs.write(outputs);
  const EncoderBatch feed(device, corpus, batch, gaps, {device, gaps.size()}, 1);
  kernels::Plan plan(device);
  feed.record_draw(plan);
  feed.record_gradients(plan);
  plan.run();

  const std::vector<std::int32_t> ends = batch.window_ends.read();
  std::vector<double> expected;
  std::array<std::array<bool, rows>, 2> seen{};
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const std::size_t row = std::min(rows - 1 - static_cast<std::size_t>(ends[i]), rows - 1);
    seen.at(i / drawn).at(row) = true;
    expected.push_back((information[row] * outputs[i] - scores[row]) / drawn);
  }
  double mistakes = 0;
  for (std::size_t i = 0; i < gaps.size() * rows; ++i) {
    const env::Range gap = gaps.at(i / rows);
    mistakes += seen.at(i / rows).at(i % rows) == (i % rows >= gap.begin && i % rows < gap.end) ? 1 : 0;
  }
  return {{"forecast rows outside the fold", mistakes, 0},
          {"forecast gradient", kernels::relative_error(batch.output_gradients.read(), expected), 1e-5}};
}

}  // namespace

std::vector<kernels::Check> check_forecast(const kernels::Device& device) {
  std::vector<kernels::Check> checks = check_encoder_batch(device);
  checks.push_back(check_term_products(device));
  return checks;
}

}  // namespace barq::agent
