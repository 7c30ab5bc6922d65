#include "barq/nn/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "barq/kernels/error.hpp"
#include "barq/kernels/plan.hpp"
#include "barq/kernels/random.hpp"

namespace barq::nn {
namespace {

// 32-bit FNV-1a. The top bit is set to keep clear of the small numbers that name other random purposes.
std::uint32_t purpose_of_name(std::string_view name) {
  std::uint32_t hash = 0x811C9DC5;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x01000193;
  return hash | 0x80000000;
}

double draw_initial(const Initial& initial, kernels::RandomStream& random) {
  if (initial.kind == Initial::Kind::uniform) return initial.scale * (2 * random.uniform() - 1);
  if (initial.kind == Initial::Kind::normal) return initial.scale * random.normal();
  return initial.scale;
}

void draw_entry(std::span<float> weights, const Parameter& entry, std::uint64_t seed) {
  kernels::RandomStream random(seed, purpose_of_name(entry.name));
  for (float& weight : weights.subspan(entry.offset, entry.count))
    weight = static_cast<float>(draw_initial(entry.initial, random));
}

}  // namespace

Initial Initial::matrix(Initialisation rule, std::size_t inputs, std::size_t outputs) {
  if (rule == Initialisation::xavier) return uniform(std::sqrt(6 / static_cast<double>(inputs + outputs)));
  if (rule == Initialisation::he) return uniform(std::sqrt(6 / static_cast<double>(inputs)));
  return uniform(1 / std::sqrt(static_cast<double>(inputs)));
}

Parameter ParameterLayout::add(std::string name, std::vector<std::size_t> shape, Initial initial) {
  if (find(name) != nullptr) throw Error(fmt::format("two parameters are named {}. Rename one layer", name));
  constexpr std::size_t most = std::numeric_limits<std::int32_t>::max() - alignment;
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (extent == 0) throw InputError(fmt::format("{} has a size of 0. Use sizes of 1 or more", name));
    if (size_ > most || extent > (most - size_) / count) {
      throw InputError(fmt::format("{} takes the network past 2^31 parameters. Use smaller layers", name));
    }
    count *= extent;
  }
  entries_.push_back({std::move(name), std::move(shape), size_, count, true, initial});
  size_ += kernels::round_up(count, alignment);
  return entries_.back();
}

Parameter ParameterLayout::add_state(std::string name, std::vector<std::size_t> shape, Initial initial) {
  add(std::move(name), std::move(shape), initial);
  entries_.back().trained = false;
  return entries_.back();
}

const Parameter* ParameterLayout::find(std::string_view name) const {
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const auto& e) { return e.name == name; });
  return found == entries_.end() ? nullptr : &*found;
}

const Parameter& ParameterLayout::at(std::string_view name) const {
  if (const Parameter* found = find(name)) return *found;
  throw Error(fmt::format("the network has no parameter named {}. ParameterLayout::entries lists them", name));
}

std::size_t ParameterLayout::trained_count() const {
  std::size_t total = 0;
  for (const Parameter& entry : entries_) total += entry.trained ? entry.count : 0;
  return total;
}

std::vector<float> ParameterLayout::initial_weights(std::uint64_t seed) const {
  std::vector<float> weights(size_);
  for (const Parameter& entry : entries_) draw_entry(weights, entry, seed);
  return weights;
}

void ParameterLayout::reseed(std::span<float> weights, std::uint64_t seed) const {
  if (weights.size() != size_)
    throw InputError(fmt::format("there are {} weights. Give the {} of one agent", weights.size(), size_));
  for (const Parameter& entry : entries_) {
    if (!entry.trained && entry.initial.kind != Initial::Kind::constant) draw_entry(weights, entry, seed);
  }
}

}  // namespace barq::nn
