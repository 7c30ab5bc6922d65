#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include "barq/kernels/device.hpp"
#include "study/plan/dataset.hpp"
#include "study/result.hpp"

// The steps from decisions to a Result that run, tune, evaluate and replay share.
namespace barq::scenarios {

/// For each symbol, an action at each of its bars.
using BasketDecisions = std::vector<std::vector<env::Action>>;

/// A result that so far says what was asked, and of which bars.
Result start_result(const std::string& command, const Scenario& scenario, const Terms& terms);

void describe_agent(Result& result, const kernels::Device& device, const std::string& engine,
                    const env::FeatureSettings& features);

/// The account's figures and equity under one trader's decisions.
Track track_of(const env::Basket& basket, env::Range range, std::size_t index, const BasketDecisions& decisions);

/// Judges the ledger, beside the result's seeds and the source's informed trader, and keeps it in the result.
void judge_result(Result& result, const env::Basket& basket, env::BasketLedger ledger, const BarSource& source,
                  env::Evidence evidence);

/// The files that a result was made from, `other` among them.
std::vector<std::filesystem::path> input_files(const Terms& terms, const std::filesystem::path& other);

/// Adds those whose code the result does not have yet.
void add_warnings(Result& result, const std::vector<Warning>& warnings);

/// Warns, also as the first reason, that the model has seen these bars, which leaves the label `inconclusive` at best.
void add_overlap(Result& result, const Warning& warning);

}  // namespace barq::scenarios
