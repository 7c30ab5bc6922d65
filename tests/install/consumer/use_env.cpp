#include <barq/env/account.hpp>
#include <barq/env/reader.hpp>
#include <barq/env/synthetic.hpp>
#include <sstream>

int main() {
  using namespace barq::env;
  const SyntheticMarket toll = make_synthetic({.bars = 2000});
  std::ostringstream file;
  write_bars(file, toll.bars);
  const Bars bars = parse_bars(file.str()).bars;
  return simulate(Market(bars, {}), {0, 2000}, toll.informed).net_profit() > 0 ? 0 : 1;
}
