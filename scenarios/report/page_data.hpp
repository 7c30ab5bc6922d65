#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

#include "study/result.hpp"

// The parts of the JSON that page/*.js draws. Each has a cap on its size, and together they stay under 5 MB.
namespace barq::scenarios {

nlohmann::json trader_data(const std::string& name, const env::Performance& figures);
/// Equity, drawdown, price and positions over time. A basket's positions are its exposure.
nlohmann::json timeline_data(const Result& result);
nlohmann::json trades_data(const Result& result);
/// When each fold's held-out bars start, and what they made.
nlohmann::json folds_data(const Result& result);
nlohmann::json symbols_data(const Result& result);
nlohmann::json training_data(const Result& result);
nlohmann::json policy_data(const PolicyView& policy, const env::Bars& bars);
nlohmann::json search_data(const Search& search);

/// A number of few digits, or null where it is unset or not finite.
nlohmann::json short_number(std::optional<double> value, int digits = 6);
nlohmann::json short_numbers(std::span<const double> values, int digits = 6);

/// JSON that is safe inside a script element: it holds no "<", and bytes that are not UTF-8 are replaced.
std::string script_json(const nlohmann::json& value);

/// The user's text, cut where it is longer than `most` bytes.
std::string short_text(const std::string& text, std::size_t most);

}  // namespace barq::scenarios
