#include "study/train/training_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "base/parallel.hpp"

namespace barq::scenarios {
namespace {

/// Says when to write a checkpoint. Left to itself, it trains 30 times as long as the last one took.
class CheckpointTimer {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  /// Until one has been timed, it assumes a slow disk.
  CheckpointTimer(std::optional<std::size_t> every, std::size_t files, std::size_t bytes) : every_(every) {
    wait_after(Seconds(static_cast<double>(files) * 0.005 + static_cast<double>(bytes) / 200e6));
  }

  bool is_due(std::size_t update) const {
    return every_ ? *every_ > 0 && update % *every_ == 0 : Clock::now() >= next_;
  }

  void wait_after(Seconds cost) {
    next_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(std::max(Seconds(5), 30 * cost));
  }

 private:
  std::optional<std::size_t> every_;
  Clock::time_point next_;
};

class TrainingLoop {
 public:
  TrainingLoop(AgentGroup& agents, std::span<const Job> jobs, std::size_t start, const JobStore& store)
      : agents_(agents), jobs_(jobs), store_(store), records_(jobs.size()), active_(jobs.size()), update_(start) {
    std::iota(active_.begin(), active_.end(), 0);
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const Job& job = jobs[index];
      const bool same = index > 0 && jobs[index - 1].trial == job.trial && jobs[index - 1].symbol == job.symbol;
      accounts_.push_back(same ? accounts_.back() : std::make_shared<ValidationAccount>(jobs.subspan(index, 1)));
    }
    if (start > 0) restore();
  }

  void run(const Monitor& monitor, Progress& progress) {
    const Job& first = jobs_.front();
    const std::size_t interval = point_interval(first.scenario());
    // A checkpoint in memory would not outlive a failure.
    CheckpointTimer timer(store_.on_disk() ? first.scenario().run.checkpoint_every : 0, jobs_.size(),
                          jobs_.size() * agents_.save(0).size());
    monitor.throw_if_stopped();
    while (update_ < first.until && !active_.empty()) {
      agents_.update();
      ++update_;
      if (update_ % interval == 0 || update_ == first.until) progress.detail = record_point();
      progress.done += jobs_.size();
      monitor.show(progress);

      const bool stopping = monitor.stop_requested();
      if (stopping || update_ == first.until || timer.is_due(update_)) {
        agents_.wait();
        const auto began = CheckpointTimer::Clock::now();
        save(active_);
        const CheckpointTimer::Seconds cost = CheckpointTimer::Clock::now() - began;
        timer.wait_after(cost);
        monitor.checkpoint_took(cost.count());
      }
      if (stopping) throw Interrupted();
    }
    progress.done += (first.until - update_) * jobs_.size();
    monitor.show(progress);
  }

 private:
  void restore() {
    base::parallel_for(jobs_.size(), [&](std::size_t index) {
      SavedJob saved = store_.load(jobs_[index]);
      if (saved.record.updates != update_) {
        throw Error(fmt::format("The checkpoint of {} changed while in use. Resume the run.", jobs_[index].name));
      }
      records_[index] = std::move(saved.record);
      const std::scoped_lock lock(agents_mutex_);
      agents_.restore(index, saved.state);
    });
  }

  /// Adds a point to each curve, keeps what validates best, and retires the agents that are done. Gives a few words
  /// for the progress line.
  std::string record_point() {
    const Job& first = jobs_.front();
    const std::vector<agent::Statistics> statistics = agents_.statistics();
    double loss = 0;
    double learning = 0;
    for (const std::size_t index : active_) {
      const agent::Statistics& now = statistics[index];
      records_[index].diverged = now.diverged;
      records_[index].curve.push_back(
          {update_, now.loss, now.value, now.epsilon, now.learning_rate, now.gradient_norm, now.clipped});
      loss += now.diverged ? 0 : now.loss;
      learning += now.diverged ? 0 : 1;
    }
    const bool chooses = first.scenario().run.validate_every > 0;
    if (first.validates() && (chooses || update_ == first.until)) validate(chooses);
    retire_finished();
    agents_.reset_statistics();
    return learning > 0 ? fmt::format("loss {:.3f}", loss / learning) : "diverged";
  }

  void validate(bool chooses) {
    std::vector<std::vector<env::Action>> decisions = agents_.validate();
    base::parallel_for(active_.size(), [&](std::size_t place) {
      const std::size_t index = active_[place];
      if (records_[index].diverged) return;
      const env::Ledger ledger = accounts_[index]->play(decisions[index], jobs_[index].fold);
      CurvePoint& point = records_[index].curve.back();
      point.validation_profit = ledger.net_profit();
      point.validation_score = validation_score(jobs_[index].scenario(), ledger);
    });
    for (const std::size_t index : active_) {
      JobRecord& record = records_[index];
      if (record.diverged) continue;
      const Scenario& scenario = jobs_[index].scenario();
      const bool best = chosen_point(jobs_[index], record) == &record.curve.back();
      if (best) record.validation = std::move(decisions[index]);
      if (!chooses) continue;
      agents_.observe(index, record.curve.back().validation_score.value_or(0), best);
      record.stopped_early = scenario.run.patience > 0 && update_ < scenario.training.updates &&
                             validations_without_gain(record) >= scenario.run.patience;
    }
  }

  void retire_finished() {
    const bool at_end = update_ == jobs_.front().until;
    std::vector<std::size_t> retired;
    for (const std::size_t index : active_) {
      JobRecord& record = records_[index];
      record.finished = record.diverged || record.stopped_early || (at_end && jobs_[index].ends);
      if (record.finished) retired.push_back(index);
    }
    save(retired);
    for (const std::size_t index : retired) {
      if (!at_end) agents_.stop(index);
    }
    std::erase_if(active_, [&](std::size_t index) { return records_[index].finished; });
  }

  SavedJob snapshot(std::size_t index) {
    const std::scoped_lock lock(agents_mutex_);
    SavedJob saved{records_[index]};
    JobRecord& record = saved.record;
    record.updates = update_;
    agents_.describe(index, record);
    if (!record.finished) {
      saved.state = agents_.save(index);
    } else if (!record.diverged) {
      const std::vector<float> weights = agents_.kept_weights(index);
      record.diverged = !std::all_of(weights.begin(), weights.end(), [](float one) { return std::isfinite(one); });
      if (!record.diverged) saved.set_weights(weights);
    }
    return saved;
  }

  void save(const std::vector<std::size_t>& indices) {
    base::parallel_for(indices.size(),
                       [&](std::size_t place) { store_.save(jobs_[indices[place]], snapshot(indices[place])); });
  }

  AgentGroup& agents_;
  std::span<const Job> jobs_;
  const JobStore& store_;
  std::mutex agents_mutex_;
  std::vector<std::shared_ptr<const ValidationAccount>> accounts_;
  std::vector<JobRecord> records_;
  std::vector<std::size_t> active_;  ///< The jobs that have not finished.
  std::size_t update_;
};

}  // namespace

void train_group(Learner& learner, std::span<const Job> jobs, std::size_t start, const JobStore& store,
                 const Monitor& monitor, Progress& progress) {
  const std::unique_ptr<AgentGroup> agents = learner.start(jobs, start == 0, monitor);
  TrainingLoop(*agents, jobs, start, store).run(monitor, progress);
}

}  // namespace barq::scenarios
