#pragma once

#include <optional>
#include <string>

#include "barq/agent/model.hpp"
#include "study/plan/source.hpp"

// Telling whether a model of one symbol meets that symbol again. Files get any name, so prices count too.
namespace barq::scenarios {

/// Notes the last training bar's time and close, the volatility up to it, and the last few moves, newest first.
void note_instrument(agent::Model& model, const env::Bars& bars, env::Range train);

/// `other_instrument`. `trained_name` is the symbol that the model was trained on, where that is known.
std::optional<Warning> instrument_warning(const agent::Model& model, const std::string& trained_name,
                                          const Symbol& symbol);

}  // namespace barq::scenarios
