#include "study/trainer.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "study/parallel.hpp"
#include "study/turn.hpp"

namespace barq::scenarios {
namespace {

/// What the agents of one population must share.
struct Timetable {
  agent::PopulationShape shape;
  std::size_t start = 0;
  std::size_t until = 0;
  std::size_t interval = 0;
  bool chooses = false;
  bool validates = false;
  std::optional<std::size_t> checkpoint_every;
  agent::PretrainSettings pretraining;

  bool operator==(const Timetable&) const = default;
};

struct JobGroup {
  Timetable timetable;
  std::vector<Job> jobs;
};

std::vector<JobGroup> group_unfinished(std::span<const Job> jobs, const JobStore& store) {
  std::vector<std::optional<std::size_t>> starts(jobs.size());
  parallel_for(jobs.size(), [&](std::size_t index) {
    const JobRecord record = store.load(jobs[index]).record;
    if (!record.finished && record.updates < jobs[index].until) starts[index] = record.updates;
  });
  std::vector<JobGroup> groups;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (!starts[index]) continue;
    const Job& job = jobs[index];
    const Timetable timetable{.shape = agent::shape_of(agent_spec(job)),
                              .start = starts[index].value_or(0),
                              .until = job.until,
                              .interval = point_interval(job.scenario()),
                              .chooses = job.scenario().run.validate_every > 0,
                              .validates = !job.split().validation.empty(),
                              .checkpoint_every = job.scenario().run.checkpoint_every,
                              .pretraining = job.scenario().pretrain};
    auto group = std::find_if(groups.begin(), groups.end(), [&](auto& one) { return one.timetable == timetable; });
    if (group == groups.end()) group = groups.insert(group, {timetable});
    group->jobs.push_back(job);
  }
  return groups;
}

/// Deals the jobs out like cards, so that every rank gets an even share of each shape.
void keep_own_share(std::vector<JobGroup>& groups, const Ranks& ranks) {
  std::size_t dealt = 0;
  for (JobGroup& group : groups) {
    std::vector<Job> own;
    for (const Job& job : group.jobs) {
      if (dealt++ % ranks.size() == ranks.rank()) own.push_back(job);
    }
    group.jobs = std::move(own);
  }
}

std::size_t updates_left(const std::vector<JobGroup>& groups) {
  std::size_t updates = 0;
  for (const JobGroup& group : groups) updates += group.jobs.size() * (group.timetable.until - group.timetable.start);
  return updates;
}

}  // namespace

void Trainer::train(std::span<const Job> jobs, const std::string& stage) const {
  std::vector<JobGroup> groups = group_unfinished(jobs, store);
  // No rank may write before all have read, or they would deal different hands.
  ranks.meet(monitor);

  Progress progress{.stage = stage};
  for (const Job& job : jobs) progress.total += job.until;
  progress.done = (progress.total - updates_left(groups)) / ranks.size();
  keep_own_share(groups, ranks);
  progress.total = progress.done + updates_left(groups);

  for (const JobGroup& group : groups) {
    for (std::span<const Job> waiting = group.jobs; !waiting.empty();) {
      monitor.throw_if_stopped();
      const std::size_t count = jobs_that_fit(place, waiting);
      train_turn(place.device, waiting.first(count), group.timetable.start, store, monitor, progress);
      waiting = waiting.subspan(count);
    }
  }
  ranks.meet(monitor);
  store.refresh();
}

void require_memory(const Workplace& place, const Design& design) {
  std::vector<agent::PopulationShape> checked;
  for (const Trial& trial : design.trials) {
    if (trial.skipped()) continue;
    const Job job{.trial = &trial, .fold = design.folds - 1};
    const agent::PopulationShape shape = agent::shape_of(agent_spec(job));
    if (std::find(checked.begin(), checked.end(), shape) != checked.end()) continue;
    jobs_that_fit(place, {&job, 1});
    checked.push_back(shape);
  }
}

}  // namespace barq::scenarios
