"""barq tune, walk-forward and MPI."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from studies import (
    assert_same_files,
    checkpoints,
    codes,
    make_scenario,
    rewrite_from,
    rows,
    sets,
    start,
    summary,
    wait_until,
    weights,
)

GRID = """
tune:
  space:
    agent.vmin: [-60, 40]
    agent.vmax: [30, 60]
    agent.gamma: [0, 0.9]
"""
KEYS = ("agent.vmin", "agent.vmax", "agent.gamma")
WALK = sets("split.walk_forward={train: 3w, validation: 1w, test: 2w}")


@pytest.fixture(scope="module")
def scenario(tmp_path_factory, write_bars):
    return make_scenario(tmp_path_factory.mktemp("tune"), write_bars, GRID)


@pytest.fixture(scope="module")
def tuned(barq, scenario):
    barq("tune", scenario, "--out", scenario.parent / "tuned")
    return scenario.parent / "tuned"


@pytest.fixture(scope="module")
def mpirun(barq_path):
    if not shutil.which("mpirun") or b"MPI_Init" not in barq_path.read_bytes():
        pytest.skip("barq was built without MPI")
    local = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    return ["mpirun", *local, "-n", "2", "--bind-to", "none", barq_path]


def best_of(trials):
    return max((row for row in trials if row["status"] == "done"), key=lambda row: float(row["validation_score"]))


def test_a_search_of_costs_or_size_is_called_unfair(barq, write_bars, tuned, tmp_path):
    space = "{market.commission.rate: [0, 0.001], market.cash: [1000, 2000], market.long_only: [true, false]}"
    barq("tune", make_scenario(tmp_path, write_bars, f"tune: {{space: {space}}}"), "--out", tmp_path / "out")
    assert "unfair_search" in codes(tmp_path / "out")
    assert "varied market.commission.rate, market.cash, so" in str(summary(tmp_path / "out")["warnings"])
    assert "unfair_search" not in codes(tuned)


def test_a_grid_skips_invalid_combinations_and_takes_the_best_on_validation(tuned):
    trials, search = rows(tuned / "trials.csv"), summary(tuned)["tune"]
    assert len({tuple(row[key] for key in KEYS) for row in trials}) == 8
    assert [(row["agent.vmin"], row["agent.vmax"]) for row in trials if row["status"] == "skipped"] == [
        ("40", "30")
    ] * 2
    assert (search["trials"], search["skipped"]) == (6, 2)
    assert [row for row in trials if row["winner"] == "1"] == [best_of(trials)]
    assert search["best"] == {key: float(best_of(trials)[key]) for key in KEYS}
    assert 0 <= search["pbo"] <= 1
    assert summary(tuned)["statistics"]["trials"] == 1


def test_a_trial_scores_as_its_typical_seed(barq, scenario, tmp_path):
    barq("tune", scenario, "--out", tmp_path, *sets("seeds=3"))
    seeds = sorted(float(row["validation_score"]) for row in rows(tmp_path / "training.csv") if row["chosen"] == "1")
    winner = best_of(rows(tmp_path / "trials.csv"))
    assert seeds[1] < seeds[2]
    assert [float(winner[f"validation_{name}"]) for name in ("worst_score", "score", "best_score")] == seeds
    assert float(winner["validation_net_profit"]) == seeds[1]


def test_the_resolved_scenario_repeats_the_search_and_the_winner(barq, tuned, tmp_path):
    barq("tune", tuned / "scenario.yaml", "--out", tmp_path / "search")
    assert (tmp_path / "search" / "summary.json").read_text() == (tuned / "summary.json").read_text()
    assert "finished" in barq("tune", tuned / "scenario.yaml", "--out", tuned, "--resume").stderr
    barq("run", tuned / "scenario.yaml", "--out", tmp_path / "winner")
    assert weights(tmp_path / "winner") == weights(tuned)
    barq("replay", tuned / "scenario.yaml", "--actions", tuned / "decisions.csv", "--out", tmp_path / "replay")
    assert summary(tmp_path / "replay")["statistics"] == summary(tuned)["statistics"]


def test_held_out_bars_have_no_say_in_the_search(barq, scenario, tuned, tmp_path):
    first = summary(tuned)["split"]["test"]["first"]
    changed = rewrite_from(scenario.parent / "bars.csv", tmp_path / "bars.csv", first)
    barq("tune", scenario, "--data", changed, "--out", tmp_path / "out")
    assert rows(tmp_path / "out" / "trials.csv") == rows(tuned / "trials.csv")
    assert weights(tmp_path / "out") == weights(tuned)


def test_halving_trains_only_the_best_in_full_and_as_a_grid_would(barq, scenario, tuned, tmp_path):
    barq("tune", scenario, "--out", tmp_path, *sets("tune={method: halving, factor: 2, rounds: 3}"))
    trials = [row for row in rows(tmp_path / "trials.csv") if row["status"] != "skipped"]
    assert sorted((int(row["updates"]), row["status"]) for row in trials) == [
        *[(40, "dropped")] * 3,
        (60, "dropped"),
        *[(120, "done")] * 2,
    ]
    grid = rows(tuned / "trials.csv")
    for row in trials:
        assert row["status"] == "dropped" or row["validation_score"] == grid[int(row["trial"])]["validation_score"]


def test_random_search_draws_from_ranges_and_mixes_shapes(barq, tmp_path, write_bars):
    search = """
tune:
  method: random
  trials: 5
  space:
    training.learning_rate: {min: 0.001, max: 0.01, log: true}
    training.updates: {min: 20, max: 40}
    features.window: [4, 6]
"""
    barq("tune", make_scenario(tmp_path, write_bars, search), "--out", tmp_path / "out")
    trials = rows(tmp_path / "out" / "trials.csv")
    rates = {float(row["training.learning_rate"]) for row in trials}
    assert len(rates) == 5
    assert all(0.001 <= rate <= 0.01 for rate in rates)
    assert all(row["updates"] == row["training.updates"] for row in trials)
    assert {row["features.window"] for row in trials} == {"4", "6"}
    assert "embargo: 6" in (tmp_path / "out" / "scenario.yaml").read_text()


def test_a_diverged_trial_is_marked_and_the_rest_go_on(barq, tmp_path, write_bars):
    scenario = make_scenario(tmp_path, write_bars, "tune: {space: {training.learning_rate: [1000, 0.01]}}")
    barq("tune", scenario, "--out", tmp_path / "out", *sets("training.optimizer=sgd", "training.clip_norm=0"))
    assert [(row["status"], row["winner"]) for row in rows(tmp_path / "out" / "trials.csv")] == [
        ("diverged", "0"),
        ("done", "1"),
    ]
    assert "diverged" in codes(tmp_path / "out")


@pytest.mark.parametrize(
    ("space", "words"),
    [
        ("{}", "nothing to search"),
        ("{split.test: [0.1, 0.2]}", "hold out the same bars"),
        ("{agent.vmin: [5, 6], agent.vmax: [1]}", "No combination"),
        ("{seeds: [4096], agent.gamma: {min: 0, max: 0.9, steps: 300}}", "the limit is"),
    ],
)
def test_a_search_that_cannot_work_is_refused(barq, tmp_path, write_bars, space, words):
    scenario = make_scenario(tmp_path, write_bars, f"tune: {{space: {space}}}")
    assert words in barq("tune", scenario, "--out", tmp_path / "out", status=2).stderr


def test_walk_forward_chooses_per_fold_and_joins_one_account(barq, scenario, tmp_path):
    out = tmp_path / "out"
    barq("tune", scenario, "--out", out, *WALK)
    found, trials, decisions = summary(out), rows(out / "trials.csv"), rows(out / "decisions.csv")
    folds = found["split"]["folds"]
    assert len(folds) == 3
    assert len(decisions) == sum(fold["test"]["bars"] for fold in folds) == found["split"]["test"]["bars"]
    assert sum(fold["net_profit"] for fold in folds) == pytest.approx(found["test"]["net_profit"])
    for index, fold in enumerate(folds):
        best = best_of(row for row in trials if row["fold"] == str(index))
        assert fold["best"] == {key: float(best[key]) for key in KEYS}
        assert fold["train"]["last"] < fold["validation"]["first"] < fold["validation"]["last"] < fold["test"]["first"]

    # Bars from the second fold's stretch on: its own choice and the first fold's trading must not notice.
    changed = rewrite_from(scenario.parent / "bars.csv", tmp_path / "bars.csv", folds[1]["test"]["first"])
    barq("tune", scenario, "--data", changed, "--out", tmp_path / "changed", *WALK)
    after = rows(tmp_path / "changed" / "trials.csv")
    assert after[:16] == trials[:16]
    assert after[16:] != trials[16:]
    kept = folds[0]["test"]["bars"]
    assert rows(tmp_path / "changed" / "decisions.csv")[:kept] == decisions[:kept]


def test_two_ranks_write_the_same_files_as_one(barq, mpirun, scenario, tmp_path):
    command = ["tune", scenario, "--refit", *WALK, *sets("tune.method=halving"), "--out"]
    barq(*command, tmp_path / "one")
    done = subprocess.run([*mpirun, *command, tmp_path / "two"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "Rank 1 of 2" in done.stderr
    assert done.stdout.count("Report:") == 1
    assert_same_files(tmp_path / "two", tmp_path / "one")


def test_an_mpi_without_threads_is_refused(mpirun, scenario, tmp_path):
    source, library = tmp_path / "single.c", tmp_path / "single.so"
    source.write_text(
        "#include <mpi.h>\n"
        "int MPI_Init_thread(int* count, char*** words, int wanted, int* given) {\n"
        "  return PMPI_Init_thread(count, words, MPI_THREAD_SINGLE, given);\n"
        "}\n"
    )
    subprocess.run(["mpicc", "-shared", "-fPIC", source, "-o", library], check=True)
    command = [*mpirun[:-1], "-x", f"LD_PRELOAD={library}", mpirun[-1], "tune", scenario, "--out", tmp_path / "run"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "allows a process no threads" in done.stderr
    assert not (tmp_path / "run").exists()


def test_finished_trials_outlive_a_dead_rank(barq, mpirun, scenario, tmp_path):
    # The short trials are a group of their own, and finish long before the others.
    options = sets("tune.space.training.updates=[20, 6000]", "training.validate_every=500")
    options += sets("tune.space.agent.vmin=[-60]", "tune.space.agent.vmax=[60]")
    out = tmp_path / "out"
    process = start(*mpirun, "tune", scenario, "--out", out, *options)
    wait_until(lambda: len(checkpoints(out)) >= 4, process)
    finished = {
        path: path.stat().st_mtime_ns for path in checkpoints(out) if path.name.startswith(("trial-0", "trial-2"))
    }
    children = "".join(path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/children")).split()
    os.kill(int(children[-1]), signal.SIGKILL)
    process.communicate()
    assert process.returncode != 0
    assert not (out / "summary.json").exists()

    assert finished
    resumed = start(mpirun[-1], "tune", scenario, "--out", out, "--resume", *options)
    while resumed.poll() is None:
        time.sleep(0.002)
        for path, written in finished.items():
            try:
                assert path.stat().st_mtime_ns == written
            except FileNotFoundError:
                assert (out / "summary.json").exists()
    assert resumed.returncode == 0, resumed.communicate()
    barq("tune", scenario, "--out", tmp_path / "whole", *options)
    assert_same_files(out, tmp_path / "whole")
