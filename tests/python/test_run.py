"""barq run, and the commands that use what it wrote."""

import json
import math
import os
import shutil
from itertools import pairwise

import pytest
from studies import (
    assert_same_files,
    codes,
    contents,
    make_scenario,
    rewrite_from,
    rows,
    sets,
    summary,
    weights,
)


@pytest.fixture(scope="module")
def scenario(tmp_path_factory, write_bars):
    return make_scenario(tmp_path_factory.mktemp("run"), write_bars)


@pytest.fixture(scope="module")
def bars(scenario):
    return scenario.parent / "bars.csv"


@pytest.fixture(scope="module")
def run(barq, scenario):
    barq("run", scenario, "--out", scenario.parent / "run")
    return scenario.parent / "run"


def cut(bars, target, last_time, count):
    header, *lines = bars.read_text().splitlines()
    target.write_text("\n".join([header, *[line for line in lines if line[:19] <= last_time][-count:]]) + "\n")
    return target


def test_the_files_agree_with_the_summary(run):
    found = summary(run)
    split, test = found["split"], found["test"]
    assert found["format"] == 1
    assert split["train"]["last"] < split["validation"]["first"] < split["validation"]["last"] < split["test"]["first"]
    assert set(found["baselines"]) == {"flat", "buy_and_hold", "short", "random", "trend"}
    decisions, equity, trades = (rows(run / f"{name}.csv") for name in ("decisions", "equity", "trades"))
    assert len(decisions) == len(equity) == split["test"]["bars"] == 300
    assert (decisions[0]["time"], decisions[-1]["time"]) == (split["test"]["first"], split["test"]["last"])
    assert len(trades) == test["trades"] > 0
    assert sum(float(trade["profit"]) for trade in trades) == pytest.approx(test["net_profit"])
    assert sum(float(trade["costs"]) for trade in trades) == pytest.approx(test["costs"])
    assert float(equity[-1]["equity"]) - 10000 == pytest.approx(test["net_profit"])
    assert [row["position"] for row in equity[1:]] == [row["action"] for row in decisions[:-1]]


def test_the_saved_weights_are_those_that_validated_best(barq, scenario, bars, tmp_path):
    for seed in range(1, 10):
        barq("run", scenario, "--out", tmp_path / "run", "--force", *sets("seeds=1", f"seed={seed}"))
        curve = rows(tmp_path / "run" / "training.csv")
        profits = [float(point["validation_profit"]) for point in curve]
        if profits[-1] < max(profits):
            break
    assert [int(point["update"]) for point in curve] == [20, 40, 60, 80, 100, 120]
    assert [float(point["validation_profit"]) for point in curve if point["chosen"] == "1"] == [max(profits)]
    assert profits[-1] < max(profits), "the test needs a run whose last weights are not its best"
    part = summary(tmp_path / "run")["split"]["validation"]
    limits = ("--from", part["first"], "--to", part["last"])
    barq("evaluate", tmp_path / "run", "--data", bars, "--out", tmp_path / "again", *limits)
    assert summary(tmp_path / "again")["test"]["net_profit"] == pytest.approx(max(profits))


def test_the_resolved_scenario_repeats_the_run_byte_for_byte(barq, run, tmp_path):
    barq("run", run / "scenario.yaml", "--out", tmp_path / "again")
    assert_same_files(tmp_path / "again", run)


def test_agents_that_train_in_turns_give_the_same_model(barq, scenario, run, tmp_path):
    refusal = barq("run", scenario, "--out", tmp_path / "out", "--memory", 1e-5, status=2).stderr
    assert "Lower training.batch" in refusal
    assert not (tmp_path / "out").exists()
    one_agent = float(refusal.split("needs ")[1].split(" MB")[0]) / 1000
    barq("run", scenario, "--out", tmp_path / "out", "--memory", one_agent * 1.02)
    assert_same_files(tmp_path / "out", run)


def test_held_out_bars_change_no_weight_and_no_earlier_decision(barq, scenario, bars, run, tmp_path):
    before = rows(run / "decisions.csv")
    for kept in (0, 100):
        changed = rewrite_from(bars, tmp_path / f"{kept}.csv", before[kept]["time"])
        out = tmp_path / str(kept)
        barq("run", scenario, "--data", changed, "--out", out)
        assert (out / "model.safetensors").read_bytes() == (run / "model.safetensors").read_bytes()
        after = rows(out / "decisions.csv")
        assert after[:kept] == before[:kept]
        assert after != before


def test_early_stopping_ends_each_agent_by_its_own_scores(barq, scenario, run, tmp_path):
    barq("run", scenario, "--out", tmp_path, *sets("training.patience=1"))
    agents = summary(tmp_path)["training"]["agents"]
    assert any(agent["stopped_early"] for agent in agents)
    for agent in agents:
        full = [
            float(row["validation_score"]) for row in rows(run / "training.csv") if row["seed"] == str(agent["seed"])
        ]
        first_fall = next((index for index in range(1, 6) if full[index] <= full[index - 1]), 5)
        assert agent["updates"] == 20 * (first_fall + 1)


def test_a_plateau_schedule_hears_the_validation_scores(barq, scenario, tmp_path):
    barq("run", scenario, "--out", tmp_path, *sets("training.schedule={kind: plateau, patience: 0}"))
    rates = [float(point["learning_rate"]) for point in rows(tmp_path / "training.csv")]
    assert min(rates) < 0.6 * max(rates)


def test_identical_bars_give_a_finite_loss(barq, scenario, bars, tmp_path):
    header, *lines = bars.read_text().splitlines()
    (tmp_path / "still.csv").write_text("\n".join([header, *(line[:20] + "1.2,1.2,1.2,1.2,0" for line in lines[:200])]))
    barq("run", scenario, "--data", tmp_path / "still.csv", "--out", tmp_path / "out")
    losses = [float(row["loss"]) for row in rows(tmp_path / "out" / "training.csv")]
    assert losses
    assert all(map(math.isfinite, losses))


def test_no_model_is_saved_when_every_seed_diverges(barq, scenario, tmp_path):
    wild = sets("training.optimizer=sgd", "training.learning_rate=1000", "training.clip_norm=0")
    wild += sets("training.weight_decay=0.01")  # multiplies every weight by -9 at each step
    assert "diverged" in barq("run", scenario, "--out", tmp_path, *wild, status=1).stderr
    assert not (tmp_path / "model.safetensors").exists()


def test_starting_from_a_model_keeps_its_weights_and_its_past(barq, scenario, run, tmp_path):
    still = sets(f"training.start_from={run}", "training.learning_rate=1e-30", "split.test=0.5")
    barq("run", scenario, "--out", tmp_path / "out", *still)
    assert weights(tmp_path / "out") == weights(run)
    assert "overlap" in codes(tmp_path / "out")
    other = sets(f"training.start_from={run}", "features.window=5")
    assert "window" in barq("run", scenario, "--out", tmp_path / "other", *other, status=2).stderr


def test_refit_adds_a_model_without_a_verdict(barq, scenario, bars, run, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    assert "no verdict" in barq("run", scenario, "--out", out, "--resume", "--refit").stdout
    assert contents(out)["summary.json"] == contents(run)["summary.json"]
    refit = summary(out / "refit")
    assert refit["verdict"] is None
    assert refit["split"]["train"]["last"] == summary(run)["split"]["test"]["last"]
    assert refit["updates"] == summary(run)["training"]["chosen_updates"]
    assert weights(out / "refit") != weights(run)
    assert "no verdict" in barq("predict", out / "refit", "--data", bars).stderr
    barq("run", scenario, "--out", out, "--force")
    assert_same_files(out, run)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("data.file=absent.csv", ["absent.csv"]),
        ("agent.gama=0.5", ["agent.gama", "gamma"]),
        ("agent.gamma=1.5", ["agent.gamma", "1.5"]),
        ("features.window=1024", ["too few bars", "features.window"]),
        ("split.test=0", ["split.test", "--refit"]),
    ],
)
def test_bad_input_is_named_and_replaces_nothing(barq, scenario, run, tmp_path, setting, words):
    out = shutil.copytree(run, tmp_path / "run")
    message = barq("run", scenario, "--out", out, "--force", *sets(setting), status=2).stderr
    assert all(word in message for word in words), message
    assert_same_files(out, run)


def test_a_bad_row_is_named_by_its_line(barq, scenario, bars, tmp_path):
    lines = bars.read_text().splitlines()
    lines[700] = lines[700][:20] + "1.2,oops,1.2,1.2,5"
    (tmp_path / "bad.csv").write_text("\n".join(lines))
    options = ("--data", tmp_path / "bad.csv", "--out", tmp_path / "out", *sets("data.strict=true"))
    message = barq("run", scenario, *options, status=2).stderr
    assert "bad.csv" in message
    assert "701" in message


def test_without_opencl_run_explains_and_replay_gives_the_same_verdict(barq, scenario, run, tmp_path):
    (tmp_path / "vendors").mkdir()
    bare = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}
    assert "OpenCL" in barq("run", scenario, "--out", tmp_path / "run", env=bare, status=1).stderr
    barq("replay", run / "scenario.yaml", "--actions", run / "decisions.csv", "--out", tmp_path / "out", env=bare)
    found, expected = summary(tmp_path / "out"), summary(run)
    assert found["split"]["test"] == expected["split"]["test"]
    for part in ("verdict", "test", "baselines", "statistics", "stress"):
        assert found[part] == expected[part]
    assert rows(tmp_path / "out" / "trades.csv") == rows(run / "trades.csv")


def test_replay_holds_the_position_between_rows(barq, scenario, bars, tmp_path):
    prices = rows(bars)
    text = f'\ufeffTime;Action\r\n"{prices[20]["time"]}";flat\r\n\r\n{prices[10]["time"]};BUY'
    (tmp_path / "actions.csv").write_text(text)
    barq(
        "replay",
        scenario,
        "--actions",
        tmp_path / "actions.csv",
        "--out",
        tmp_path / "out",
        *sets("market.size={units: 1}"),
    )
    profit = float(prices[21]["open"]) - float(prices[11]["open"]) - 0.000001
    assert [float(trade["profit"]) for trade in rows(tmp_path / "out" / "trades.csv")] == [pytest.approx(profit)]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("2020-01-06T05:30:00,buy", "no bar opens at"),
        ("2020-01-06T05:00:00,hold", "'hold' is not an action"),
        ("yesterday,buy", "not a time"),
        ("2020-01-06T01:00:00,sell", "already has a decision"),
        ("x" * 5000, "longer than"),
    ],
    ids=range(5),
)
def test_replay_names_the_line_of_a_bad_decision(barq, scenario, tmp_path, row, words):
    (tmp_path / "actions.csv").write_text(f"time,action\n2020-01-06T01:00:00,buy\n{row}\n")
    message = barq(
        "replay", scenario, "--actions", tmp_path / "actions.csv", "--out", tmp_path / "out", status=2
    ).stderr
    assert "actions.csv, line 3" in message
    assert words in message


def test_evaluate_repeats_the_held_out_result_and_warns_of_overlap(barq, bars, run, tmp_path):
    first = summary(run)["split"]["test"]["first"]
    barq("evaluate", run, "--data", bars, "--from", first, "--out", tmp_path / "test")
    assert summary(tmp_path / "test")["test"] == summary(run)["test"]
    assert "overlap" not in codes(tmp_path / "test")
    done = barq("evaluate", run, "--data", bars, "--to", "2020-02-01", "--choice", "cvar", "--out", tmp_path / "seen")
    assert "overlap" in done.stderr
    assert summary(tmp_path / "seen")["split"]["test"]["last"] == "2020-02-01T23:00:00"
    assert summary(tmp_path / "seen")["policy"]["choice"] == "cvar"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (sets("features.window=5"), "window"),
        (sets("agent.gamma=0.5"), "agent.gamma"),
        (["--from", "2031-01-01"], "--from"),
        (["--to", "soon"], "not a time"),
    ],
)
def test_evaluate_refuses_what_the_model_cannot_do(barq, bars, run, tmp_path, options, words):
    assert words in barq("evaluate", run, "--data", bars, "--out", tmp_path, *options, status=2).stderr


def test_evaluate_never_replaces_the_run_that_it_reads(barq, bars, run, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    assert "would remove" in barq("evaluate", out, "--data", bars, "--out", out, "--force", status=2).stderr
    assert_same_files(out, run)


def test_predict_gives_the_action_of_evaluation_from_the_fewest_bars(barq, bars, run, tmp_path):
    shutil.copy(run / "model.safetensors", tmp_path)
    needed = json.loads(barq("predict", tmp_path, "--data", bars, "--json").stdout)["bars_needed"]
    decisions = rows(run / "decisions.csv")
    changes = {(old["action"], new["action"]): new["time"] for old, new in pairwise(decisions)}
    assert len(changes) > 2
    for (position, action), when in list(changes.items())[:5]:
        live = cut(bars, tmp_path / "live.csv", when, needed)
        found = json.loads(barq("predict", tmp_path, "--data", live, "--position", position, "--json").stdout)
        assert (found["time"], found["action"]) == (when, action)
        for outlook in found["actions"].values():
            assert sum(outlook["probabilities"]) == pytest.approx(1, abs=1e-5)
            mean = sum(p * atom for p, atom in zip(outlook["probabilities"], found["atoms"], strict=True))
            assert outlook["cvar"] <= outlook["mean"] == pytest.approx(mean, abs=1e-4)
    short = cut(bars, tmp_path / "live.csv", decisions[-1]["time"], needed - 1)
    assert f"needs {needed} bars" in barq("predict", tmp_path, "--data", short, status=2).stderr


def test_predict_with_stops_reads_the_entry_price(barq, scenario, bars, tmp_path):
    run = tmp_path / "run"
    barq("run", scenario, "--out", run, *sets("market.stop_loss={atr: 2}"))
    assert "--entry-price" in barq("predict", run, "--data", bars, "--position", "buy", status=2).stderr
    actions = {row["time"]: row["action"] for row in rows(run / "decisions.csv")}
    times = list(actions)
    closed = [trade for trade in rows(run / "trades.csv") if trade["exit_reason"] == "decision"]
    assert closed
    for trade in closed[:3]:
        when = times[times.index(trade["exit_time"]) - 1]
        held = ("--position", trade["side"], "--entry-price", trade["entry_price"])
        found = barq("predict", run, "--data", cut(bars, tmp_path / "live.csv", when, 500), *held, "--json")
        assert json.loads(found.stdout)["action"] == actions[when] != trade["side"]


def test_a_damaged_model_is_refused(barq, bars, run, tmp_path):
    whole = (run / "model.safetensors").read_bytes()
    for damaged in (whole[:-1], whole[:-9] + bytes([whole[-9] ^ 4]) + whole[-8:]):
        (tmp_path / "model.safetensors").write_bytes(damaged)
        assert "model.safetensors" in barq("predict", tmp_path, "--data", bars, status=2).stderr
