#include <fmt/format.h>

#include "barq/env/decisions.hpp"
#include "bindings.hpp"
#include "destination.hpp"
#include "study/judge/evaluation.hpp"
#include "study/judge/provenance.hpp"
#include "study/study.hpp"
#include "watch.hpp"

namespace barq::python {
namespace {

using Mode = scenarios::RunFolder::Mode;
using Out = std::optional<std::filesystem::path>;
using PeriodText = std::pair<std::optional<std::string>, std::optional<std::string>>;
using scenarios::Deployment;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

scenarios::Period period_of(const PeriodText& text) {
  const auto parse = [](const char* name, const std::optional<std::string>& given, const auto& parser) {
    const auto time = given ? parser(*given) : std::nullopt;
    if (!given || time) return time;
    throw InputError(fmt::format("{} is '{}', which is not a time. Write 2024-03-01 or 2024-03-01T14:00:00.", name,
                                 scenarios::excerpt(*given)));
  };
  return {parse("start", text.first, env::parse_given_time), parse("end", text.second, env::parse_given_end_time)};
}

Output conduct_study(const scenarios::Scenario& scenario, const scenarios::Sources& sources, const Out& out, Mode mode,
                     Watch& watch, const std::string& device, std::optional<std::size_t> memory_bytes, bool refit) {
  Destination destination(out, mode);
  const scenarios::StudyOptions options{
      .open_device = [&] { return kernels::Device::open(device); }, .memory_limit = memory_bytes, .refit = refit};
  auto outcome = run_study(scenario, sources, destination.store(), watch.monitor(), options);
  Output output = destination.output(outcome ? &outcome->result : nullptr);
  if (outcome) output.model = std::move(outcome->model);
  return output;
}

Output conduct_replay(const scenarios::Scenario& scenario, const scenarios::Sources& sources,
                      const std::filesystem::path& file, const std::optional<std::string>& text,
                      const PeriodText& period, const Out& out, Mode mode) {
  Destination destination(out, mode);
  const scenarios::Result result =
      replay_decisions(scenario, sources, {file, text}, destination.store(), period_of(period));
  return destination.output(&result);
}

Output conduct_evaluation(const Deployment& deployment, const kernels::Device& device, const PeriodText& period,
                          const Out& out, Mode mode) {
  Destination destination(out, mode);
  const env::Range range = deployment.range(period_of(period));
  const scenarios::Result result = evaluate_model(device, deployment, range, destination.store());
  return destination.output(&result);
}

std::string predict_as_json(const Deployment& deployment, const kernels::Device& device, std::size_t symbol,
                            const std::string& position, std::optional<double> entry_price) {
  const auto held = env::parse_position(position);
  if (!held) throw InputError(fmt::format("position is '{}'. Give buy, sell or flat.", scenarios::excerpt(position)));
  const agent::Outlook outlook = predict(device, deployment, deployment.situation(*held, entry_price, symbol), symbol);
  return prediction_json(deployment, *held, outlook, symbol);
}

nb::list symbols_of(const Deployment& deployment) {
  nb::list names;
  for (const scenarios::Symbol& symbol : deployment.source.symbols) names.append(to_text(symbol.name));
  return names;
}

nb::dict files_of(const Output& output) {
  nb::dict files;
  for (const auto& [name, text] : output.files) files[name.c_str()] = nb::bytes(text.data(), text.size());
  return files;
}

void bind_models(nb::module_& module) {
  module.def("register_nvidia_driver", kernels::register_nvidia_driver);
  nb::class_<kernels::Device>(module, "Device")
      .def(
          "__init__",
          [](kernels::Device* self, const std::string& selector) {
            new (self) kernels::Device(kernels::Device::open(selector));
          },
          WithoutGil());

  module.def("model_path", scenarios::model_path);
  nb::class_<agent::Model>(module, "Model")
      .def_static("load", agent::load_model, WithoutGil())
      .def("save", agent::save_model, WithoutGil())
      .def("scenario", scenarios::scenario_of);

  nb::class_<Deployment>(module, "Deployment")
      .def(
          "__init__",
          [](Deployment* self, const agent::Model& model, const std::filesystem::path& file,
             const scenarios::Overrides& overrides, const scenarios::Sources& sources) {
            new (self) Deployment(Deployment::of(model, file, overrides, sources));
          },
          WithoutGil())
      .def("symbols", symbols_of)
      .def("warnings", [](const Deployment& self) { return to_pairs(self.prediction_warnings()); })
      .def("predict", predict_as_json, WithoutGil())
      .def("evaluate", conduct_evaluation, WithoutGil());
}

}  // namespace

void bind_studies(nb::module_& module) {
  nb::enum_<Mode>(module, "Mode").value("fresh", Mode::fresh).value("resume", Mode::resume).value("force", Mode::force);
  bind_models(module);

  nb::class_<Watch>(module, "Watch")
      .def(nb::init<bool, std::size_t>())
      .def("stop", &Watch::stop)
      .def("take", [](Watch& self, bool last) {
        const auto [text, warnings] = self.take(last);
        return nb::make_tuple(to_text(text), to_pairs(warnings));
      });

  nb::class_<Output>(module, "Output")
      .def("files", files_of)
      .def("text", [](const Output& self) { return to_text(self.text); })
      .def("warnings", [](const Output& self) { return to_pairs(self.warnings); })
      .def("model", [](const Output& self) { return self.model; })
      .def("refit", [](const Output& self) { return self.refit; });

  module.def("study", conduct_study, WithoutGil());
  module.def("replay", conduct_replay, WithoutGil());
}

}  // namespace barq::python
