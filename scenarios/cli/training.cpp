#include "cli/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

#include "base/platform.hpp"
#include "cli/common.hpp"
#include "cli/results.hpp"
#include "cli/signals.hpp"
#include "report/progress.hpp"
#include "report/text.hpp"
#include "study/study.hpp"

namespace barq::cli {
namespace {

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
      std::_Exit(exit_interrupted);
    }
  });
}

/// Without --device, the ranks on one host take its GPUs in turn.
kernels::Device open_rank_device(const Arguments& arguments, const scenarios::Ranks& ranks) {
  if (ranks.size() == 1) return open_device(arguments);
  std::string selector = arguments.text("device").value_or("");
  const auto gpu = scenarios::gpu_for_rank(kernels::list_devices(), ranks.rank_on_host());
  if ((selector.empty() || selector == "gpu") && gpu) selector = std::to_string(*gpu);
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

/// Prints what a study reports. Only the leading rank shows progress.
class StudyPrinter {
 public:
  StudyPrinter(const Arguments& arguments, const scenarios::FolderStore& folder, const scenarios::Ranks& ranks)
      : arguments_(arguments),
        folder_(folder),
        ranks_(ranks),
        display_(scenarios::ProgressDisplay::on_stderr(arguments.quiet() || !ranks.leads())) {}

  kernels::Device open_device() { return device_.emplace(open_rank_device(arguments_, ranks_)); }
  void break_line() { display_.break_line(); }

  scenarios::Monitor monitor() {
    return {.show =
                [this](const scenarios::Progress& now) {
                  display_.show({now.stage, now.done, now.total, "updates", now.detail});
                },
            .stop = &interrupt_flag(),
            .checkpoint_took = [this](double seconds) { checkpoint_seconds_ += seconds; },
            .accepted = defer_interrupts,
            .training_begins =
                [this](const scenarios::Design& design) {
                  note(arguments_, describe_design(design));
                  began_ = std::chrono::steady_clock::now();
                },
            .warn =
                [this](const Warning& warning) {
                  break_line();
                  warn(warning);
                },
            .judged = [this](const scenarios::Result* result) { print_result(result); }};
  }

 private:
  void print_result(const scenarios::Result* result) {
    break_line();
    note(arguments_, result == nullptr ? "This run has finished already." : describe_effort(*result));
    print_outcome(folder_);
    std::fflush(stdout);
  }

  std::string describe_effort(const scenarios::Result& result) const {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began_;
    const double megabytes = device_ ? static_cast<double>(device_->peak_bytes()) / 1e6 : 0;
    return fmt::format("Took {} and {} MB of device memory on the {} kernels; checkpoints took {}.",
                       scenarios::as_duration(took.count()), scenarios::grouped(std::ceil(megabytes)),
                       result.device.value_or(scenarios::DeviceUsed{}).kernels,
                       scenarios::as_percent(checkpoint_seconds_ / took.count()));
  }

  const Arguments& arguments_;
  const scenarios::FolderStore& folder_;
  scenarios::Ranks ranks_;
  scenarios::ProgressDisplay display_;
  std::optional<kernels::Device> device_;
  std::chrono::steady_clock::time_point began_;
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
  scenarios::FolderStore folder = output_folder(arguments);
  scenarios::StudyOptions options{.memory_limit = memory_limit(arguments),
                                  .refit = arguments.has("refit"),
                                  .ranks = scenarios::Ranks::join(),
                                  .build_helper = base::program_path()};
  StudyPrinter printer(arguments, folder, options.ranks);
  options.open_device = [&] { return printer.open_device(); };
  const std::jthread deadline = start_stop_deadline(interrupt_flag());
  try {
    run_study(scenario, {}, folder, printer.monitor(), options);
  } catch (const scenarios::Interrupted&) {
    printer.break_line();
    if (options.ranks.leads()) print_resume_advice();
    return exit_interrupted;
  }
  printer.break_line();
  if (options.refit && options.ranks.leads()) {
    fmt::print("Refit: {}, trained on all bars for live use. It has no verdict of its own.\n",
               scenarios::printable((folder.path() / scenarios::file_names::refit).string()));
  }
  return exit_done;
}

}  // namespace barq::cli
