#include <atomic>

#include "config/load.hpp"
#include "study/judge/judging.hpp"
#include "study/store/tables.hpp"
#include "study/train/c51_learner.hpp"
#include "study/train/ensemble.hpp"
#include "study/train/selection.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/files.hpp"

namespace barq::scenarios {
namespace {

/// Two seeds of a tiny network, and a folder for their checkpoints.
struct TinyStudy {
  Design design = design_study(parse_scenario(R"(
data: {synthetic: {kind: toll, bars: 1000}}
seeds: 2
features: {window: 4, set: [candle]}
agent: {forecast: false, atoms: 11, replay: {capacity: 512, warmup: 64}}
network: {encoder: mlp, hidden: [16], width: 16, head_width: 16}
training: {updates: 2000, batch: 16, envs: 4, validate_every: 300, checkpoint_every: 700}
)"));
  std::vector<Job> jobs = jobs_of(design, 0, 0, 0);
  test::TempDir folder;
  C51Learner learner{test::device(), MemoryBudget::of(test::device()), JobStore(folder.path())};
  Scheduler scheduler{learner, JobStore(folder.path())};

  std::size_t saved_updates() const { return scheduler.store.load(jobs.back()).record.updates; }
  Ensemble ensemble() const { return gather_ensemble(jobs, scheduler); }
};

TEST_CASE("Bars that the model has seen are inconclusive at best", "[study]") {
  using enum env::Label;
  for (const env::Label label : {edge, fragile, inconclusive, no_edge}) {
    Result result;
    result.assessment.label = label;
    result.assessment.reasons = {"Another reason."};
    add_overlap(result, {"overlap", "Seen."});
    CHECK(result.assessment.label == (label == no_edge ? no_edge : inconclusive));
    CHECK_THAT(result.assessment.reasons.front(), test::has(label == no_edge ? "Another" : "learned from"));
    CHECK_FALSE(result.assessment.tests.at(0).passed);
    CHECK(result.warnings.at(0).message == "Seen.");
  }
}

TEST_CASE("Training that a failure and then a stop broke off ends with the same model", "[study]") {
  TinyStudy unbroken;
  unbroken.scheduler.train(unbroken.jobs, "training");

  TinyStudy study;
  study.scheduler.monitor.show = [](const Progress& progress) {
    if (progress.done == 2 * 900) throw Error("the device was lost");
  };
  CHECK_THROWS_WITH(study.scheduler.train(study.jobs, "training"), test::has("lost"));
  CHECK(study.saved_updates() == 700);

  std::atomic<bool> stop = false;
  study.scheduler.monitor = {[&](const Progress& progress) { stop = progress.done == 2 * 1000; }, &stop};
  CHECK_THROWS_AS(study.scheduler.train(study.jobs, "training"), Interrupted);
  CHECK(study.saved_updates() == 1000);

  study.scheduler.monitor = {};
  study.scheduler.train(study.jobs, "training");
  CHECK(study.ensemble().model == unbroken.ensemble().model);

  study.scheduler.monitor.show = [](const Progress&) { FAIL("a finished job trained again"); };
  study.scheduler.train(study.jobs, "training");
}

TEST_CASE("A seed that diverged is no part of the model, whatever it scored before", "[study]") {
  TinyStudy study;
  for (Job& job : study.jobs) job.until = 300;
  study.scheduler.train(study.jobs, "training");
  const Ensemble both = study.ensemble();

  SavedJob first = study.scheduler.store.load(study.jobs.front());
  first.record.diverged = true;
  study.scheduler.store.save(study.jobs.front(), first);
  const Ensemble rest = study.ensemble();
  REQUIRE(rest.seeds == std::vector<std::size_t>{1});
  CHECK(rest.model.weights == std::vector<std::vector<float>>{both.model.weights[1]});
  CHECK(rest.warnings.back().code == "diverged");
}

TEST_CASE("The typical seed is the lower median, and a diverged one counts as the worst", "[study]") {
  CHECK(typical_seed({5.0}) == 0);
  CHECK(typical_seed({900.0, -1.0, 2.0}) == 2);
  CHECK(typical_seed({900.0, -1.0, 2.0, 3.0}) == 2);
  CHECK(typical_seed({900.0, std::nullopt, -7.0}) == 2);
  CHECK(typical_seed({900.0, std::nullopt}) == 1);
}

TEST_CASE("The cvar rule scores a checkpoint by its tail and the others by profit", "[study]") {
  const env::Ledger ledger{.range = {0, 5}, .equity = {100, 110, 99, 120, 150}};
  Scenario scenario;
  CHECK(validation_score(scenario, ledger) == 50);
  scenario.agent.choice = agent::Choice::cvar;
  scenario.agent.cvar_alpha = 0.25;
  CHECK(validation_score(scenario, ledger) == Approx(-0.1));
}

TEST_CASE("A user's text stays one cell of text", "[study]") {
  CHECK(csv_text("-0.5") == "-0.5");
  CHECK(csv_text("[candle, rsi]") == "\"[candle, rsi]\"");
  CHECK(csv_text("=1+1") == "'=1+1");
  CHECK(csv_text("-1+A1") == "'-1+A1");
  CHECK(csv_text("@SUM(\"a\")\n") == "\"'@SUM(\"\"a\"\")\n\"");
}

}  // namespace
}  // namespace barq::scenarios
