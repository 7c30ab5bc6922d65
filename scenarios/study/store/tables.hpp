#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "base/csv_text.hpp"
#include "study/result.hpp"

// The CSV files of a run folder. A number is written so that it reads back exactly; an undefined one is left empty.
namespace barq::scenarios {

using base::csv_text;

void write_decisions(std::ostream& out, const Result& result);
void write_trades(std::ostream& out, const Result& result);
void write_equity(std::ostream& out, const Result& result);
void write_training(std::ostream& out, std::span<const AgentTraining> training);
void write_trials(std::ostream& out, const Search& search);

}  // namespace barq::scenarios
