#include "study/result.hpp"

#include <algorithm>

namespace barq::scenarios {

std::string_view to_string(TrialStatus status) {
  constexpr std::array<std::string_view, 4> names{"done", "dropped", "diverged", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

double fold_profit(const Result& result, std::size_t fold) {
  const env::Range test = result.splits.at(fold).test;
  const env::Ledger& ledger = result.ledger;
  // A fold's last position closes at the open of the next fold's first bar.
  const std::size_t end = std::min(test.end, ledger.range.end - 1);
  return ledger.equity[end - ledger.range.begin] - ledger.equity[test.begin - ledger.range.begin];
}

}  // namespace barq::scenarios
