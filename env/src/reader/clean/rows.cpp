#include "reader/clean/rows.hpp"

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
  if (options.adjusted) add(adjusted_close, true, parsed.rows.adjusted_close);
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

}  // namespace barq::env::reader
