#include "bindings.hpp"
#include "config/key_table.hpp"
#include "config/load.hpp"
#include "study/store/identity.hpp"

namespace barq::python {

void bind_scenarios(nb::module_& module) {
  using scenarios::Overrides;
  using scenarios::Scenario;
  nb::class_<Overrides>(module, "Overrides")
      .def(nb::init<>())
      .def_rw("settings", &Overrides::settings)
      .def_rw("data_file", &Overrides::data_file)
      .def_rw("bars_given", &Overrides::bars_given)
      .def("keep_format_of",
           [](Overrides& self, const std::filesystem::path& run) { self.format = scenarios::scenario_format_of(run); });

  nb::class_<Scenario>(module, "Scenario")
      .def_static("load", scenarios::load_scenario)
      .def_static("parse",
                  [](const std::string& json, const Overrides& overrides) {
                    const scenarios::Source source{"settings"};
                    return scenario_from(parse_yaml(json, source), source, overrides);
                  })
      .def("to_json", [](const Scenario& self) { return to_text(to_json(scenarios::key_table().document(self))); })
      .def("drop_search", [](Scenario& self) { self.tune = {}; });
}

}  // namespace barq::python
