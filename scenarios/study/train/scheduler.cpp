#include "study/train/scheduler.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/parallel.hpp"
#include "study/train/training_loop.hpp"

namespace barq::scenarios {
namespace {

/// What the agents of one group must share.
struct Timetable {
  std::size_t start = 0;
  std::size_t until = 0;
  std::size_t interval = 0;
  bool chooses = false;
  bool validates = false;
  std::optional<std::size_t> checkpoint_every;

  bool operator==(const Timetable&) const = default;
};

struct JobGroup {
  Timetable timetable;
  std::vector<Job> jobs;
};

std::vector<JobGroup> group_unfinished(const Learner& learner, std::span<const Job> jobs, const JobStore& store) {
  std::vector<std::optional<std::size_t>> starts(jobs.size());
  base::parallel_for(jobs.size(), [&](std::size_t index) {
    const JobRecord record = store.load(jobs[index]).record;
    if (!record.finished && record.updates < jobs[index].until) starts[index] = record.updates;
  });
  std::vector<JobGroup> groups;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (!starts[index]) continue;
    const Job& job = jobs[index];
    const Timetable timetable{.start = starts[index].value_or(0),
                              .until = job.until,
                              .interval = point_interval(job.scenario()),
                              .chooses = job.scenario().run.validate_every > 0,
                              .validates = job.validates(),
                              .checkpoint_every = job.scenario().run.checkpoint_every};
    auto group = std::find_if(groups.begin(), groups.end(), [&](auto& one) {
      return one.timetable == timetable && learner.compatible(one.jobs.front(), job);
    });
    if (group == groups.end()) group = groups.insert(group, {timetable});
    group->jobs.push_back(job);
  }
  return groups;
}

/// Assigns the jobs round-robin, so that every rank gets an even share of each group.
void keep_own_share(std::vector<JobGroup>& groups, const Ranks& ranks) {
  std::size_t assigned = 0;
  for (JobGroup& group : groups) {
    std::vector<Job> own;
    for (const Job& job : group.jobs) {
      if (assigned++ % ranks.size() == ranks.rank()) own.push_back(job);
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

void Scheduler::train(std::span<const Job> jobs, const std::string& stage) const {
  store.refresh();
  std::vector<JobGroup> groups = group_unfinished(learner, jobs, store);
  // No rank may write before all have read, or they would divide the jobs differently.
  ranks.meet(monitor);

  Progress progress{.stage = stage};
  for (const Job& job : jobs) progress.total += job.until;
  progress.done = (progress.total - updates_left(groups)) / ranks.size();
  keep_own_share(groups, ranks);
  progress.total = progress.done + updates_left(groups);

  for (const JobGroup& group : groups) {
    for (std::span<const Job> waiting = group.jobs; !waiting.empty();) {
      monitor.throw_if_stopped();
      const std::size_t count = learner.jobs_that_fit(waiting);
      train_group(learner, waiting.first(count), group.timetable.start, store, monitor, progress);
      waiting = waiting.subspan(count);
    }
  }
  ranks.meet(monitor);
  store.refresh();
}

void require_memory(Learner& learner, const Design& design) {
  std::vector<Job> checked;
  for (const Trial& trial : design.trials) {
    if (trial.skipped()) continue;
    const Job job = jobs_like({.trial = &trial, .fold = design.folds - 1}).front();
    if (std::any_of(checked.begin(), checked.end(), [&](const Job& one) { return learner.compatible(one, job); }))
      continue;
    learner.jobs_that_fit({&job, 1});
    checked.push_back(job);
  }
}

}  // namespace barq::scenarios
