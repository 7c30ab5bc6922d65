#include "cli/training.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <thread>

#include "cli/common.hpp"
#include "cli/results.hpp"
#include "cli/signals.hpp"
#include "report/progress.hpp"
#include "report/text.hpp"
#include "study/held_out.hpp"
#include "study/identity.hpp"
#include "study/refit.hpp"
#include "study/selection.hpp"

namespace barq::cli {
namespace {

using scenarios::RunFolder;

void print_resume_advice() { std::fputs("Interrupted. The same command with --resume goes on from here.\n", stderr); }

/// Ends the program soon after a stop is asked for, even while a driver builds a kernel or a disk stalls. Every file
/// is written atomically, so an agent whose turn to be saved had not come only falls back to its last checkpoint.
std::jthread start_stop_deadline(const std::atomic<bool>& stop) {
  return std::jthread([&stop](const std::stop_token& done) {
    using namespace std::chrono_literals;
    auto deadline = std::chrono::steady_clock::time_point::max();
    for (; !done.stop_requested(); std::this_thread::sleep_for(10ms)) {
      const auto now = std::chrono::steady_clock::now();
      if (stop) deadline = std::min(deadline, now + 1500ms);
      if (now < deadline) continue;
      std::fputc('\n', stderr);
      print_resume_advice();
      _exit(exit_interrupted);
    }
  });
}

/// Without --device, the ranks on one host take its GPUs in turn.
kernels::Device open_rank_device(const Arguments& arguments, const scenarios::Ranks& ranks) {
  if (ranks.size() == 1) return open_device(arguments);
  std::string selector = arguments.text("device").value_or("");
  std::vector<std::size_t> gpus;
  for (const kernels::DeviceInfo& info : kernels::list_devices()) {
    if (info.type == kernels::DeviceType::gpu) gpus.push_back(info.index);
  }
  if ((selector.empty() || selector == "gpu") && !gpus.empty()) {
    selector = std::to_string(gpus[ranks.rank_on_host() % gpus.size()]);
  }
  auto device = kernels::Device::open(selector);
  note(arguments,
       fmt::format("Rank {} of {}: device {}, {} ({})", ranks.rank(), ranks.size(), device.info().index,
                   device.info().name, device.info().type == kernels::DeviceType::gpu ? "GPU" : "a CPU, not a GPU"));
  return device;
}

std::optional<std::size_t> memory_limit(const Arguments& arguments) {
  const auto gigabytes = arguments.number("memory");
  if (!gigabytes) return std::nullopt;
  if (!(*gigabytes > 0 && *gigabytes < 1e6)) throw InputError("--memory takes gigabytes above 0, such as 8 or 0.5.");
  return static_cast<std::size_t>(*gigabytes * 1e9);
}

std::string describe_design(const scenarios::Design& design) {
  const scenarios::BarSource& source = *design.sources.front();
  std::string parts;
  if (design.searches()) parts += fmt::format(", {} trials", design.trained_trials());
  if (design.folds > 1) parts += fmt::format(", {} folds", design.folds);
  return fmt::format("Data: {}, {} bars from {} to {}\nTraining {} agent{}{}", scenarios::printable(source.name),
                     scenarios::grouped(static_cast<double>(source.bars->size())),
                     env::format_time(source.bars->time.front()), env::format_time(source.bars->time.back()),
                     design.agents(), design.agents() == 1 ? "" : "s", parts);
}

/// One process's part in a study. Only the leading rank holds the folder and prints.
class StudySession {
 public:
  StudySession(const Arguments& arguments, const scenarios::Scenario& scenario)
      : arguments_(arguments),
        out_(arguments.text("out").value_or("")),
        design_(scenarios::design_study(scenario)),
        ranks_(scenarios::Ranks::join()),
        display_(scenarios::ProgressDisplay::on_stderr(arguments.quiet() || !ranks_.leads())),
        trainer_{scenarios::Workplace::of(open_rank_device(arguments, ranks_), memory_limit(arguments),
                                          ranks_.ranks_on_host()),
                 scenarios::JobStore(out_ / scenarios::file_names::state), ranks_} {
    require_memory(trainer_.place, design_);
    trainer_.monitor.show = [this](const scenarios::Progress& progress) {
      display_.show({progress.stage, progress.done, progress.total, "updates", progress.detail});
    };
    trainer_.monitor.checkpoint_took = [this](double seconds) { checkpoint_seconds_ += seconds; };
  }

  int conduct() {
    trainer_.monitor.stop = &defer_interrupts();
    const std::jthread deadline = start_stop_deadline(*trainer_.monitor.stop);
    try {
      if (ranks_.leads()) prepare(folder_.emplace(open_folder(arguments_)));
      if (ranks_.agree(folder_ && !is_finished(*folder_), trainer_.monitor)) train_and_judge();
      if (folder_) print_outcome(*folder_, folder_->record(RunFolder::Record::outcome).value_or(""));
      if (arguments_.has("refit")) refit();
      ranks_.leave(trainer_.monitor);
      if (folder_) folder_->remove_checkpoints();
      return exit_done;
    } catch (const scenarios::Interrupted&) {
      display_.break_line();
      if (ranks_.leads()) print_resume_advice();
      return exit_interrupted;
    }
  }

 private:
  void prepare(RunFolder& folder) {
    if (const auto warning = prepare_folder(folder, design_, trainer_.place.device.info().name)) warn(*warning);
    if (is_finished(folder)) {
      note(arguments_, "This run has finished already.");
      return;
    }
    folder.write(scenarios::file_names::scenario, to_yaml(design_.scenario));
    note(arguments_, describe_design(design_));
    warn(design_.sources.front()->warnings);
  }

  void train_and_judge() {
    if (!std::filesystem::is_directory(out_ / scenarios::file_names::state)) {
      throw InputError(
          fmt::format("Rank {} cannot see {}. Give an --out that all hosts share.", ranks_.rank(), out_.string()));
    }
    const auto began = std::chrono::steady_clock::now();
    scenarios::Search search = select_trials(design_, trainer_);
    display_.break_line();
    if (!folder_) return;
    const scenarios::Outcome outcome = evaluate_winners(design_, std::move(search), trainer_);
    folder_->write_at(scenarios::file_names::model, [&](const auto& path) { agent::save_model(outcome.model, path); });
    folder_->set_record(RunFolder::Record::outcome, write_results(*folder_, outcome.result));

    const std::vector<Warning>& shown = design_.sources.front()->warnings;
    for (const Warning& warning : outcome.result.warnings) {
      if (std::find(shown.begin(), shown.end(), warning) == shown.end()) warn(warning);
    }
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    note(arguments_,
         fmt::format("Took {} and {} MB of device memory on the {} kernels; checkpoints took {}.",
                     scenarios::as_duration(took.count()),
                     scenarios::grouped(std::ceil(static_cast<double>(trainer_.place.device.peak_bytes()) / 1e6)),
                     outcome.result.device.value_or(scenarios::DeviceUsed{}).kernels,
                     scenarios::as_percent(checkpoint_seconds_ / took.count())));
  }

  void refit() {
    std::fflush(stdout);
    if (ranks_.agree(folder_ && !folder_->has(scenarios::file_names::refit_summary), trainer_.monitor)) {
      refit_run(design_, trainer_, out_, folder_ ? &*folder_ : nullptr);
      display_.break_line();
    }
    if (!folder_) return;
    fmt::print("Refit: {}, trained on all bars for live use. It has no verdict of its own.\n",
               scenarios::printable((out_ / scenarios::file_names::refit).string()));
  }

  const Arguments& arguments_;
  std::filesystem::path out_;
  scenarios::Design design_;
  scenarios::Ranks ranks_;
  scenarios::ProgressDisplay display_;
  scenarios::Trainer trainer_;
  std::optional<RunFolder> folder_;
  double checkpoint_seconds_ = 0;
};

}  // namespace

std::vector<Option> training_options() {
  return {out_option(),    {"resume", "", "Go on with the run in DIR"},
          force_option(),  {"refit", "", "Afterwards, train the chosen settings on all bars into DIR/refit"},
          set_option(),    data_option(),
          device_option(), {"memory", "GB", "Use at most this much device memory; more agents then train in turns"}};
}

int conduct_study(const Arguments& arguments, const scenarios::Scenario& scenario) {
  return StudySession(arguments, scenario).conduct();
}

}  // namespace barq::cli
