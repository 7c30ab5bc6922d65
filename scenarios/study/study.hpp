#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "barq/kernels/device.hpp"
#include "study/monitor.hpp"
#include "study/store/store.hpp"
#include "study/train/ranks.hpp"

namespace barq::scenarios {

struct StudyOptions {
  /// Called once the bars are read, so that a mistake in them is reported without a device.
  std::function<kernels::Device()> open_device = [] { return kernels::Device::open(""); };
  std::optional<std::size_t> memory_limit;  ///< Bytes on the device.
  bool refit = false;                       ///< Afterwards, train the chosen settings on all bars.
  Ranks ranks;
  std::filesystem::path build_helper;  ///< For kernels::build_ahead(), or empty.
};

/// Trains the scenario's agents, or those of its tune.space, chooses among them on validation bars, judges the choice
/// once on held-out bars, and stores it. Gives nothing where the store held the finished run already, and on any rank
/// but the leader. Throws Interrupted, with the work so far stored, when the monitor asks for a stop.
std::optional<Outcome> run_study(const Scenario& scenario, const Sources& sources, Store& store,
                                 const Monitor& monitor = {}, const StudyOptions& options = {});

}  // namespace barq::scenarios
