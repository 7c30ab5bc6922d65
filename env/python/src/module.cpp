// barq._core, which the package's Python wraps. barq/_core.pyi declares the same names.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "episodes.hpp"
#include "settings.hpp"

namespace barq::python {
namespace {

namespace nb = nanobind;

/// An array that owns `values`.
template <typename Number>
nb::object to_array(std::vector<Number> values) {
  auto* owned = new std::vector<Number>(std::move(values));
  const nb::capsule owner(owned, [](void* vector) noexcept { delete static_cast<std::vector<Number>*>(vector); });
  return nb::cast(nb::ndarray<nb::numpy, Number, nb::ndim<1>>(owned->data(), {owned->size()}, owner));
}

template <typename Number>
std::vector<Number> from_array(nb::handle array) {
  if (array.is_none()) return {};
  const auto view = nb::cast<nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>>(array);
  return {view.data(), view.data() + view.size()};
}

nb::dict to_columns(env::Bars bars) {
  const auto if_present = [](std::vector<double>& values) {
    return values.empty() ? nb::none() : to_array(std::move(values));
  };
  nb::dict extra;
  for (env::Column& column : bars.extra) extra[column.name.c_str()] = to_array(std::move(column.values));
  nb::dict columns;
  columns["time"] = to_array(std::move(bars.time));
  columns["open"] = to_array(std::move(bars.open));
  columns["high"] = to_array(std::move(bars.high));
  columns["low"] = to_array(std::move(bars.low));
  columns["close"] = to_array(std::move(bars.close));
  columns["volume"] = if_present(bars.volume);
  columns["spread"] = if_present(bars.spread);
  columns["extra"] = extra;
  columns["point"] = bars.point;
  return columns;
}

env::Bars from_columns(const nb::dict& columns) {
  const auto numbers = [&](const char* name) { return from_array<double>(columns[name]); };
  env::Bars bars{.time = from_array<env::Time>(columns["time"]),
                 .open = numbers("open"),
                 .high = numbers("high"),
                 .low = numbers("low"),
                 .close = numbers("close"),
                 .volume = numbers("volume"),
                 .spread = numbers("spread"),
                 .extra = {},
                 .point = nb::cast<double>(columns["point"])};
  for (const auto& [name, values] : nb::cast<nb::dict>(columns["extra"])) {
    bars.extra.push_back({nb::cast<std::string>(name), from_array<double>(values)});
  }
  return bars;
}

/// A message may quote a file's bytes, which need not be UTF-8.
nb::object to_text(std::string_view message) {
  return nb::steal(PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "replace"));
}

nb::list to_pairs(const std::vector<Warning>& warnings) {
  nb::list pairs;
  for (const Warning& warning : warnings) pairs.append(nb::make_tuple(warning.code, to_text(warning.message)));
  return pairs;
}

nb::tuple read_file(const std::filesystem::path& path, const nb::dict& arguments) {
  const env::ReadOptions options = read_options(arguments);
  env::BarFile file = [&] {
    const nb::gil_scoped_release unlocked;
    return env::read_bars(path, options);
  }();
  return nb::make_tuple(to_columns(std::move(file.bars)), to_pairs(file.warnings));
}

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

void add_input_error(nb::module_& module) {
  const auto type = nb::steal(PyErr_NewExceptionWithDoc(
      "barq.InputError", "A file, key or argument that is wrong. The message names the cause and the mend.",
      PyExc_ValueError, nullptr));
  module.attr("InputError") = type;
  const auto translate = [](const std::exception_ptr& thrown, void* python_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      PyErr_SetObject(static_cast<PyObject*>(python_type), to_text(error.what()).ptr());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
}

void define_module(nb::module_& module) {
  add_input_error(module);
  module.attr("feature_limit") = env::Scaler::limit;
  module.attr("open_profit_limit") = env::open_profit_limit;
  module.def("read_bars", read_file);
  nb::class_<Episodes>(module, "Episodes")
      .def("__init__",
           [](Episodes* self, const nb::dict& columns, const nb::dict& sections, const std::string& part,
              std::size_t fold) { new (self) Episodes(from_columns(columns), market_settings(sections), part, fold); })
      .def_prop_ro("begin", [](const Episodes& self) { return self.part().begin; })
      .def_prop_ro("end", [](const Episodes& self) { return self.part().end; })
      .def_prop_ro("warnings", [](const Episodes& self) { return to_pairs(self.warnings()); })
      .def_prop_ro("feature_names", &Episodes::feature_names)
      .def_prop_ro("window", &Episodes::window)
      .def_prop_ro("shows_open_profit", &Episodes::shows_open_profit)
      .def("reset", reset_episode)
      .def("step", step_episode)
      .def("decisions_csv", &Episodes::decisions_csv);
}

}  // namespace
}  // namespace barq::python

NB_MODULE(_core, module) { barq::python::define_module(module); }
