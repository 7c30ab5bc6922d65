#include <fmt/format.h>

#include "barq/kernels/error.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

void check_data_source(const Scenario& scenario) {
  if (scenario.data.file.empty() && !scenario.data.synthetic) {
    throw InputError("there are no bars to trade. Set data.file or data.synthetic, or pass --data FILE.");
  }
}

}  // namespace

void add_data_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("data", "The bars: a file or a synthetic market. This is the only section that a scenario needs.");
  keys.add(
      "data.file", path().or_null(), "A file of bars, relative to the scenario.",
      [](Scenario& scenario, const Value& value) {
        scenario.data.file = value.text;
        if (!value.is_null()) scenario.data.synthetic.reset();
      },
      [](const Scenario& scenario) { return write_field(path().or_null(), scenario.data.file); });
  add_synthetic_keys(keys);
  keys.exclusive("data.file", "data.synthetic");
  keys.require(check_data_source);
}

}  // namespace barq::scenarios
