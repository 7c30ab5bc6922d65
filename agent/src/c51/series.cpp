#include "c51/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "barq/kernels/error.hpp"

namespace barq::agent {
namespace {

/// The bars of a history from `begin` up to `end`.
struct Stretch {
  std::size_t history = 0;
  std::size_t begin = 0;
  std::size_t end = 0;

  auto operator<=>(const Stretch&) const = default;  // NOLINT(modernize-use-nullptr): it is no pointer
};

/// `read` together with the bars that the member's windows cover.
env::Range widened(env::Range read, const PoolMember& member, std::size_t window) {
  for (const env::Range part : {member.train, member.validation}) {
    if (part.empty()) continue;
    const std::size_t oldest = part.begin + 1 - window;
    read = {read.empty() ? oldest : std::min(read.begin, oldest), std::max(read.end, part.end)};
  }
  return read;
}

}  // namespace

void require_history(const History& history, const nn::NetworkSpec& network) {
  if (history.bars == nullptr || history.features == nullptr || history.features->bars() != history.bars->size()) {
    throw InputError("a history needs bars and one row of features for each. Use env::compute_features");
  }
  if (history.features->count != network.features) {
    throw InputError(fmt::format("the network reads {} features a bar, but the history has {}. Use the same features",
                                 network.features, history.features->count));
  }
}

void require_windows(const History& history, std::size_t window, env::Range range, std::string_view part) {
  if (range.empty()) return;
  if (range.begin + 1 < window || range.begin > range.end || range.end > history.bars->size()) {
    throw InputError(fmt::format("the {} bars {} to {} need whole windows of {} in {} bars. Keep within {} to {}", part,
                                 range.begin, range.end - 1, window, history.bars->size(), window - 1,
                                 history.bars->size() - 1));
  }
}

std::vector<std::int32_t> member_shifts(const AgentSpec& spec) {
  if (spec.pool.empty()) return {0};
  std::vector<std::int32_t> shifts;
  std::size_t rows = 0;
  for (const PoolMember& member : spec.pool) {
    const env::Range read = widened({}, member, spec.network.window);
    shifts.push_back(static_cast<std::int32_t>(rows) - static_cast<std::int32_t>(read.begin));
    rows += read.size();
  }
  return shifts;
}

Series upload_series(const kernels::Device& device, std::span<const History> histories,
                     std::span<const AgentSpec> specs) {
  const std::size_t window = specs.front().network.window;
  const std::size_t features = specs.front().network.features;
  std::vector<env::Range> read_alone(histories.size());
  for (const AgentSpec& spec : specs) {
    if (spec.pool.empty())
      read_alone[spec.history] = widened(read_alone[spec.history], members_of(spec).front(), window);
  }

  Series series;
  std::map<std::vector<Stretch>, std::size_t> starts;
  std::size_t rows = 0;
  for (const AgentSpec& spec : specs) {
    std::vector<Stretch> stretches;
    const auto add = [&](std::size_t history, env::Range read) {
      stretches.push_back({history, read.begin, read.end});
    };
    if (spec.pool.empty()) add(spec.history, read_alone[spec.history]);
    for (const PoolMember& member : spec.pool) add(member.history, widened({}, member, window));
    const auto [start, is_new] = starts.emplace(stretches, rows);
    for (const Stretch& stretch : stretches) rows += is_new ? stretch.end - stretch.begin : 0;
    series.offsets.push_back(static_cast<std::int32_t>(start->second) -
                             static_cast<std::int32_t>(spec.pool.empty() ? stretches.front().begin : 0));
  }

  series.values = {device, rows * features};
  const bool expects = specs.front().learns_forecast;
  series.expected_moves = {device, expects ? rows : 0};
  for (const auto& [stretches, start] : starts) {
    std::size_t row = start;
    for (const auto& [history, begin, end] : stretches) {
      if (end > begin) series.values.write(histories[history].features->window(end - 1, end - begin), row * features);
      if (expects && end > begin) {
        series.expected_moves.write(std::span(*histories[history].expected_moves).subspan(begin, end - begin), row);
      }
      row += end - begin;
    }
  }
  return series;
}

}  // namespace barq::agent
