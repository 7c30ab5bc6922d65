#include "forecast/products.hpp"

#include <algorithm>

#include "barq/kernels/plan.hpp"

namespace barq::agent {
namespace {

constexpr std::size_t slab_rows = 128;

}  // namespace

kernels::Program term_program(const kernels::Device& device) {
  return {device, "agent/term_products.cl", {{"SLAB_ROWS", slab_rows}}};
}

SquareMatrix FoldSums::without(std::size_t fold) const {
  SquareMatrix sum(folds.front().size);
  for (std::size_t index = 0; index < forecast_folds; ++index) {
    if (index == fold) continue;
    for (std::size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += folds.at(index).values[i];
  }
  return sum;
}

FoldSums term_products(const kernels::Device& device, const ForecastSample& sample, std::span<const ForecastTerm> terms,
                       std::span<const float> weights) {
  constexpr std::size_t tile_rows = 4;
  constexpr std::size_t tile_columns = 16;
  constexpr std::size_t group = 32;
  const std::size_t padded = kernels::round_up(terms.size(), tile_columns);
  const std::size_t slabs = std::min<std::size_t>(kernels::ceil_div(sample.size(), forecast_folds * slab_rows), 64);
  const std::size_t chunk = slabs * slab_rows;
  const std::size_t columns = sample.columns();

  std::vector<std::int32_t> factors(2 * padded);
  for (std::size_t term = 0; term < terms.size(); ++term) {
    factors[2 * term] = static_cast<std::int32_t>(terms[term].first);
    factors[2 * term + 1] = static_cast<std::int32_t>(terms[term].second);
  }
  const kernels::Buffer<float> rows(device, chunk * columns);
  const kernels::Buffer<float> row_weights(device, chunk);
  const kernels::Buffer<float> expanded(device, chunk * padded);
  const kernels::Buffer<float> parts(device, slabs * padded * padded);
  const kernels::Buffer<float> sums(device, padded * padded);

  const kernels::Program program = term_program(device);
  const auto items = [&](std::size_t count, std::size_t y) {
    return kernels::Grid{{kernels::ceil_div(count, group), y}, {group}};
  };
  const auto width = static_cast<std::int32_t>(padded);
  kernels::Plan plan(device);
  plan.add(program, "expand_terms", items(padded, chunk),
           {rows, kernels::Buffer<std::int32_t>(device, factors), expanded, static_cast<std::int32_t>(columns), width});
  plan.add(program, "multiply_terms", items(padded / tile_rows * (padded / tile_columns), slabs),
           {expanded, row_weights, parts, width});
  plan.add(program, "add_slabs", items(padded * padded, 1), {parts, sums, width, static_cast<std::int32_t>(slabs)});

  FoldSums result;
  std::vector<float> host_rows(rows.size());
  for (std::size_t fold = 0; fold < forecast_folds; ++fold) {
    SquareMatrix& total = result.folds.at(fold) = SquareMatrix(terms.size());
    for (std::size_t first = sample.fold(fold).begin; first < sample.fold(fold).end; first += chunk) {
      const std::size_t count = std::min(chunk, sample.fold(fold).end - first);
      for (std::size_t row = 0; row < count; ++row)
        sample.read(first + row, std::span(host_rows).subspan(row * columns));
      rows.write(host_rows);
      std::vector<float> host_weights(chunk);  // spare rows weigh nothing
      std::ranges::copy(weights.subspan(first, count), host_weights.begin());
      row_weights.write(host_weights);
      plan.run();
      const std::vector<float> found = sums.read();
      for (std::size_t row = 0; row < terms.size(); ++row) {
        for (std::size_t column = 0; column <= row; ++column) {
          total.at(column, row) = total.at(row, column) += found[row * padded + column];
        }
      }
    }
  }
  return result;
}

std::vector<double> term_sums(const ForecastSample& sample, std::span<const ForecastTerm> terms,
                              std::span<const float> weights) {
  std::vector<double> sums(terms.size());
  std::vector<float> columns(sample.columns());
  for (std::size_t row = 0; row < sample.size(); ++row) {
    sample.read(row, columns);
    for (std::size_t term = 0; term < terms.size(); ++term) {
      sums[term] += weights[row] * columns[terms[term].first] * columns[terms[term].second];
    }
  }
  return sums;
}

}  // namespace barq::agent
