#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <utility>
#include <vector>

#include "barq/agent/sampling.hpp"
#include "base/outputs.hpp"
#include "cli/common.hpp"
#include "report/progress.hpp"
#include "study/plan/dataset.hpp"

namespace barq::cli {
namespace {

constexpr std::size_t default_pretraining_updates = 500;

agent::SampleSettings sample_settings(const Arguments& arguments) {
  agent::SampleSettings settings;
  settings.bars = arguments.count("bars").value_or(settings.bars);
  settings.paths = arguments.count("paths").value_or(settings.paths);
  settings.temperature = arguments.number("temperature").value_or(settings.temperature);
  settings.top_k = arguments.count("top-k").value_or(settings.top_k);
  settings.top_p = arguments.number("top-p").value_or(settings.top_p);
  settings.seed = arguments.count("seed").value_or(settings.seed);
  agent::validate(settings);
  return settings;
}

std::vector<std::filesystem::path> sample_files(const Arguments& arguments, std::size_t paths) {
  const std::filesystem::path out = arguments.text("out").value_or("");
  std::error_code ignored;
  if (paths == 1 || !out.has_filename() || std::filesystem::is_directory(out, ignored)) return {out};
  std::vector<std::filesystem::path> files(paths, out);
  for (std::size_t path = 0; path < paths; ++path)
    files[path].replace_filename(fmt::format("{}-{}{}", out.stem().string(), path + 1, out.extension().string()));
  return files;
}

int sample_continuations(const Arguments& arguments) {
  const scenarios::Scenario scenario = load_scenario(arguments);
  const agent::SampleSettings settings = sample_settings(arguments);
  const auto files = sample_files(arguments, settings.paths);
  base::Outputs outputs(files_read(arguments.operand(), scenario), "the scenario or its own bars");
  for (const std::filesystem::path& file : files) outputs.claim(file, "--out", arguments.has("force"));
  agent::PretrainSettings pretraining = scenario.pretrain;
  if (pretraining.updates == 0) pretraining.updates = default_pretraining_updates;

  const scenarios::BarSource source = scenarios::load_one_symbol(scenario, "barq sample");
  warn(source.warnings);
  const env::Bars& bars = *source.bars;
  const env::Split split = env::make_splits(bars, scenario.split, scenario.features).back();
  env::Features features = env::compute_features(bars, scenario.features);
  const env::Scaler scaler = env::Scaler::fit(features, split.train);
  features = scaler.apply(std::move(features));
  const agent::History history{&bars, &features};

  const kernels::Device device = open_device(arguments);
  auto display = scenarios::ProgressDisplay::on_stderr(arguments.quiet());
  const auto progress = [&](const char* stage, std::size_t total, const char* unit) {
    return [=, &display](double done) {
      display.show({stage, static_cast<std::uint64_t>(done * static_cast<double>(total) + 1.5), total, unit});
      return true;
    };
  };
  const agent::Pretrained model =
      agent::pretrain(device, scenario.network_spec(), pretraining, history, split.train, {&scenario.seed, 1},
                      progress("pretraining", pretraining.updates, "updates"))
          .front();
  const auto paths = agent::sample_bars(device, model, bars, scenario.features, scaler, settings,
                                        progress("sampling", settings.bars, "bars"));
  display.break_line();

  if (split.validation.size() > 1) {
    const agent::TokenScore score = agent::score_tokens(device, model, history, split.validation);
    fmt::print("next-token loss on validation: {:.4f} nats; {:.4f} by token counts alone\n", score.model,
               score.frequencies);
    if (!(score.model < score.frequencies)) {
      warn(Warning{"no_better_than_counts",
                   "the model predicts validation bars no better than token counts do, so patterns in its samples are "
                   "not the market's. If it has overfitted, lower training.pretrain.updates"});
    }
  }
  for (std::size_t path = 0; path < paths.size(); ++path) {
    outputs.write(files[path], [&](std::ostream& out) { env::write_bars(out, paths[path]); });
    fmt::print("{}: {} real bars, then {} sampled\n", files[path].string(), paths[path].size() - settings.bars,
               settings.bars);
  }
  return exit_done;
}

}  // namespace

Command sample_command() {
  return {.name = "sample",
          .summary = "Continue a history with bars drawn from a pretrained model, for stress tests",
          .details = fmt::format(
              "Pretrains the scenario's encoder on its training part, for training.pretrain.updates or else {} "
              "updates, and continues the history past its last bar. A file starts with the real bars that one "
              "decision reads, so `barq evaluate` can trade all the sampled ones.",
              default_pretraining_updates),
          .operands = {"SCENARIO"},
          .options = {{"out", "FILE", "The bar file to write; with several paths, FILE-1.csv and so on", true},
                      {"bars", "N", "Bars to draw (default 1000)"},
                      {"paths", "N", "Independent continuations (default 1)"},
                      {"temperature", "T", "Above 1 favours rare bars, below 1 likely ones (default 1)"},
                      {"top-k", "K", "Draw only from the K likeliest tokens"},
                      {"top-p", "P", "Draw only from the likeliest tokens that hold this share"},
                      {"seed", "N", "Of the draws (default 1)"},
                      {"force", "", "Replace files that exist"},
                      set_option(),
                      data_option(),
                      device_option()},
          .examples = {"barq sample eurusd.yaml --out stress.csv --bars 5000 --paths 8 --temperature 1.2"},
          .run = sample_continuations};
}

}  // namespace barq::cli
