#include "base/atomic_file.hpp"
#include "bindings.hpp"
#include "episodes.hpp"

namespace barq::python {
namespace {

nb::object observation_of(const Episodes& episodes) {
  std::vector<float> observation(episodes.observation_size());
  episodes.observe(observation);
  return to_array(std::move(observation));
}

nb::dict info_of(const Episodes& episodes) {
  nb::dict info;
  info["bar"] = episodes.bar();
  info["equity"] = episodes.equity();
  return info;
}

nb::tuple reset_episode(Episodes& episodes, std::size_t begin, std::size_t end) {
  episodes.reset({begin, end});
  return nb::make_tuple(observation_of(episodes), info_of(episodes));
}

nb::tuple step_episode(Episodes& episodes, std::int64_t action) {
  if (action < 0 || action >= static_cast<std::int64_t>(env::action_count)) {
    throw InputError("the action is " + std::to_string(action) + ". Give 0 to buy, 1 to sell or 2 to be flat");
  }
  const env::Step step = episodes.step(static_cast<env::Action>(action));
  return nb::make_tuple(observation_of(episodes), step.reward, step.terminated, step.truncated, info_of(episodes));
}

void write_episode(const Episodes& episodes, const std::filesystem::path& path) {
  const std::string text = episodes.decisions_csv();
  try {
    base::write_atomically(path, text);
  } catch (const Error& error) {
    PyErr_SetObject(PyExc_OSError, to_text(error.what()).ptr());
    throw nb::python_error();
  }
}

nb::tuple state_of(const Episodes& episodes) {
  return nb::make_tuple(episodes.bar(), static_cast<int>(episodes.position()), episodes.equity());
}

}  // namespace

void bind_episodes(nb::module_& module) {
  module.attr("feature_limit") = env::Scaler::limit;
  module.attr("open_profit_limit") = env::open_profit_limit;
  nb::class_<Episodes>(module, "Episodes")
      .def(nb::init<const scenarios::Scenario&, const scenarios::Sources&, const std::string&, const std::string&,
                    std::size_t>(),
           nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("begin", [](const Episodes& self) { return self.part().begin; })
      .def_prop_ro("end", [](const Episodes& self) { return self.part().end; })
      .def_prop_ro("feature_names", &Episodes::feature_names)
      .def_prop_ro("window", &Episodes::window)
      .def_prop_ro("shows_open_profit", &Episodes::shows_open_profit)
      .def("warnings", [](const Episodes& self) { return to_pairs(self.warnings()); })
      .def("bars", [](const Episodes& self) { return to_columns(self.bars()); })
      .def("state", state_of)
      .def("reset", reset_episode)
      .def("step", step_episode)
      .def("write_decisions", write_episode);
}

}  // namespace barq::python
