#include "reader/clean/rows.hpp"

#include <algorithm>

namespace barq::env::reader {

std::vector<Target> bind_columns(const Roles& roles, const ReadOptions& options, std::size_t expected_rows,
                                 ParsedRows& parsed) {
  Bars& bars = parsed.rows.bars;
  std::vector<Target> targets;
  const auto add = [&](Role role, bool needed, std::vector<double>& values) {
    if (roles.column[role]) targets.push_back({*roles.column[role], role_names[role], needed, &values});
  };
  add(open, true, bars.open);
  add(high, true, bars.high);
  add(low, true, bars.low);
  add(close, true, bars.close);
  add(adjusted_close, options.adjusted, parsed.rows.adjusted_close);
  add(volume, false, bars.volume);
  add(spread, false, bars.spread);
  for (const std::string& name : options.extra) bars.extra.push_back({name, {}});
  for (std::size_t at = 0; at < bars.extra.size(); ++at)
    targets.push_back({roles.extra[at], "", false, &bars.extra[at].values});

  for (const Target& target : targets) target.values->reserve(expected_rows);
  parsed.stamps.reserve(expected_rows);
  parsed.rows.line.reserve(expected_rows);
  return targets;
}

std::vector<LabelTarget> bind_labels(const Roles& roles, const std::vector<std::string>& names, ParsedRows& parsed) {
  std::vector<LabelTarget> targets;
  parsed.symbols_certain = roles.column[symbol].has_value();
  if (const auto column = parsed.symbols_certain ? roles.column[symbol] : roles.possible_symbol) {
    parsed.symbols.column = Header{names}.name(*column);
    targets.push_back({*column, &parsed.symbols, &parsed.rows.symbol});
  }
  if (roles.series) targets.push_back({*roles.series, &parsed.series, &parsed.rows.series});
  return targets;
}

void forget_role(FileFormat& format, Role role) {
  const auto found = std::find_if(format.columns.begin(), format.columns.end(),
                                  [&](const auto& column) { return column.first == role_names[role]; });
  if (found == format.columns.end()) return;
  format.unused_columns.push_back(found->second);
  format.columns.erase(found);
}

}  // namespace barq::env::reader
