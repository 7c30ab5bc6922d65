#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "barq/agent/policy.hpp"
#include "study/plan/dataset.hpp"
#include "study/result.hpp"

// The steps from decisions to a Result that run, tune, evaluate and replay share.
namespace barq::scenarios {

/// A result that so far says what was asked, and of which bars.
Result start_result(const std::string& command, const Scenario& scenario, const BarSource& source);

void describe_agent(Result& result, const kernels::Device& device, const std::string& engine,
                    const env::FeatureSettings& features);

/// The figures and equity of one trader's decisions.
Track track_of(const env::Market& market, env::Range range, std::size_t index, std::span<const env::Action> decisions);

/// Judges the result's ledger, beside its seeds and the source's informed trader.
void judge_result(Result& result, const env::Market& market, const BarSource& source, env::Evidence evidence);

PolicyView view_policy(const agent::Policy& policy, const env::Market& market, env::Range range,
                       std::span<const env::Action> decisions);

/// Adds those whose code the result does not have yet.
void add_warnings(Result& result, const std::vector<Warning>& warnings);

/// Adds a warning that undermines the verdict, also as the verdict's first reason.
void add_caveat(Result& result, const Warning& warning);

/// The caveat that the model has seen these bars, which leaves the label `inconclusive` at best.
void add_overlap(Result& result, const Warning& warning);

}  // namespace barq::scenarios
