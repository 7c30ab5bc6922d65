// One agent's state as bytes: its share of each buffer in state_of(), its windows, and the filled part of its replay.
// The order and the structs in them are part of checkpoint_format.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "c51/trainer.hpp"

namespace barq::agent {
namespace {

// The counters come first, as they tell how much of the replay follows.
std::vector<kernels::RawBuffer> state_of(const Trainer& trainer) {
  std::vector<kernels::RawBuffer> buffers{trainer.actor.counters,   trainer.weights.online,  trainer.weights.frozen,
                                          trainer.best_weights,     trainer.has_best,        trainer.actor.markets,
                                          trainer.actor.priorities, trainer.learner.samples, trainer.learner.tallies,
                                          trainer.batch.side_inputs};
  if (trainer.shape.learns_forecast) buffers.push_back(trainer.learner.expected_rewards);
  for (const kernels::RawBuffer& buffer : trainer.optimizer.state_buffers()) buffers.push_back(buffer);
  return buffers;
}

std::size_t filled_slots(const Trainer& trainer, const Counters& counters) {
  return std::min(counters.steps * trainer.shape.envs, trainer.shape.capacity);
}

std::size_t state_size(const Trainer& trainer, std::size_t filled) {
  std::size_t bytes = trainer.batch.rows.total() * sizeof(std::int32_t) + filled * sizeof(Transition);
  for (const kernels::RawBuffer& buffer : state_of(trainer)) bytes += buffer.bytes() / trainer.agents;
  return bytes;
}

template <typename Byte>
std::span<Byte> take_front(std::span<Byte>& rest, std::size_t count) {
  const std::span<Byte> front = rest.first(count);
  rest = rest.subspan(count);
  return front;
}

}  // namespace

std::size_t Trainer::largest_state() const { return state_size(*this, shape.capacity); }

AgentState Trainer::save(std::size_t agent) const {
  AgentState state(state_size(*this, filled_slots(*this, actor.counters.read(agent, 1).front())));
  std::span<std::byte> rest(state);
  for (const kernels::RawBuffer& buffer : state_of(*this)) {
    const std::size_t share = buffer.bytes() / agents;
    buffer.read_bytes(take_front(rest, share), agent * share);
  }
  // Windows are kept as bars, since another population has its histories elsewhere in the series.
  std::vector<std::int32_t> bars = batch.window_ends.read(agent * batch.rows.total(), batch.rows.total());
  for (std::int32_t& bar : bars) bar -= series.offsets[agent];
  const auto bar_bytes = std::as_bytes(std::span(bars));
  std::copy(bar_bytes.begin(), bar_bytes.end(), take_front(rest, bar_bytes.size()).begin());
  actor.replay.read_bytes(rest, agent * shape.capacity * sizeof(Transition));
  return state;
}

void Trainer::restore(std::size_t agent, const AgentState& state) const {
  Counters counters{};
  if (state.size() >= sizeof counters) std::memcpy(static_cast<void*>(&counters), state.data(), sizeof counters);
  const std::size_t wanted = state_size(*this, filled_slots(*this, counters));
  if (state.size() != wanted) {
    throw InputError(
        fmt::format("a saved agent of {} bytes does not fit this population, which needs {}. "
                    "Resume with the settings that it was saved under",
                    state.size(), wanted));
  }
  std::span<const std::byte> rest(state);
  for (const kernels::RawBuffer& buffer : state_of(*this)) {
    const std::size_t share = buffer.bytes() / agents;
    buffer.write_bytes(take_front(rest, share), agent * share);
  }
  std::vector<std::int32_t> ends(batch.rows.total());
  const std::size_t end_bytes = ends.size() * sizeof(std::int32_t);
  std::memcpy(ends.data(), take_front(rest, end_bytes).data(), end_bytes);
  for (std::int32_t& end : ends) end += series.offsets[agent];
  batch.window_ends.write(ends, agent * ends.size());
  actor.replay.write_bytes(rest, agent * shape.capacity * sizeof(Transition));
  engine->weights_changed();
}

}  // namespace barq::agent
