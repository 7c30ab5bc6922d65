"""The first stage, end to end: what it learns, what it says, and the commands that must work with it."""

import json
import signal

import numpy as np
import pandas as pd
import pytest
from studies import (
    FORECASTING,
    assert_same_files,
    codes,
    rewrite_from,
    rows,
    sets,
    start,
    summary,
    wait_until,
    weights,
    write_echo,
)


def write_marked_bars(path, count, days=False):
    """After a long lower shadow a bar makes +3 bp, but -120 bp one time in 25. Gives the marked bars' times."""
    random = np.random.default_rng(3)
    marked = random.random(count) < 0.15
    planted = np.where(random.random(count) < 0.04, -120, 3)
    close = 100 * np.exp(1e-4 * np.cumsum(random.normal(0, 3, count) + np.roll(marked, 1) * planted))
    opening = np.r_[100, close[:-1]]
    high = np.maximum(opening, close) * (1 + 2e-4 * random.random(count))
    low = np.minimum(opening, close) * (1 - 2e-4 * random.random(count) - 40e-4 * marked)
    times = (np.datetime64("2000-01-03T00:00:00") + np.arange(count) * np.timedelta64(24 if days else 1, "h")).astype(
        str
    )
    lines = (
        f"{t},{o:.5f},{h:.5f},{w:.5f},{c:.5f}\n" for t, o, h, w, c in zip(times, opening, high, low, close, strict=True)
    )
    path.write_text("time,open,high,low,close\n" + "".join(lines))
    return set(times[marked])


def test_the_summary_says_what_the_agent_uses(echo):
    found = summary(echo / "run")
    forecast = found["forecast"]
    assert forecast["beats_zero"]
    assert max(forecast["models"], key=lambda model: model["weight"])["name"] == "encoder"
    assert sum(model["weight"] for model in forecast["models"]) == pytest.approx(1)
    assert sum(feature["share"] for feature in forecast["features"]) == pytest.approx(1)
    assert forecast["features"][0]["name"] == "body"
    assert forecast["calibration"]["coverage"] == pytest.approx(forecast["calibration"]["levels"], abs=0.06)
    assert found["features"]["count"] == 5
    assert found["training"]["chosen_updates"] == 1200
    assert found["test"]["sharpe"] > 20
    assert forecast["note"].startswith("The main features are body")


def test_evaluate_and_predict_decide_as_the_run_did(barq, echo, tmp_path):
    decisions = rows(echo / "run" / "decisions.csv")
    barq(
        "evaluate", echo / "run", "--data", echo / "bars.csv", "--from", decisions[0]["time"], "--out", tmp_path / "out"
    )
    assert rows(tmp_path / "out" / "decisions.csv") == decisions
    assert summary(tmp_path / "out")["forecast"] == summary(echo / "run")["forecast"]

    header, *lines = (echo / "bars.csv").read_text().splitlines()
    for back in (2, 3, 9):
        (tmp_path / "recent.csv").write_text("\n".join([header, *lines[-500 : 1 - back]]))
        options = ["--data", tmp_path / "recent.csv", "--position", decisions[-back - 1]["action"], "--json"]
        answer = json.loads(barq("predict", echo / "run", *options).stdout)
        assert {"time": answer["time"], "action": answer["action"]}.items() <= decisions[-back].items()


def test_rewriting_held_out_bars_changes_no_weight_and_no_earlier_decision(barq, echo, tmp_path):
    decisions = rows(echo / "run" / "decisions.csv")
    for kept in (0, 200):
        bars = rewrite_from(echo / "bars.csv", tmp_path / "bars.csv", decisions[kept]["time"])
        barq("run", echo / "tiny.yaml", "--data", bars, "--out", tmp_path / "out", "--force")
        assert weights(tmp_path / "out") == weights(echo / "run")
        for part in ("models", "features"):
            assert summary(tmp_path / "out")["forecast"][part] == summary(echo / "run")["forecast"][part]
        changed = rows(tmp_path / "out" / "decisions.csv")
        assert [row["action"] for row in changed[:kept]] == [row["action"] for row in decisions[:kept]]
        assert changed != decisions


def test_a_stopped_run_resumes_with_its_stored_forecast(barq, barq_path, echo, tmp_path):
    out = tmp_path / "run"
    process = start(barq_path, "run", echo / "tiny.yaml", "--out", out)
    wait_until(lambda: list(out.glob("barq-state/forecast-*.safetensors")), process)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    (stored,) = out.glob("barq-state/forecast-*.safetensors")
    whole = stored.read_bytes()
    stored.write_bytes(whole[:-9])
    assert stored.name in barq("run", echo / "tiny.yaml", "--out", out, "--resume", status=2).stderr
    stored.write_bytes(whole)
    barq("run", echo / "tiny.yaml", "--out", out, "--resume")
    assert_same_files(out, echo / "run")


def test_tuning_walks_forward_and_refits_with_it(barq, echo, tmp_path):
    options = sets(
        "tune.space={agent.gamma: [0, 0.9], agent.forecast: [true, false]}",
        "split.walk_forward={train: 60d, validation: 10d, test: 30d}",
        "training.updates=600",
    )
    barq("tune", echo / "tiny.yaml", "--out", tmp_path, "--refit", *options)
    assert len(summary(tmp_path)["split"]["folds"]) == 2
    assert {row["status"] for row in rows(tmp_path / "trials.csv")} == {"done"}
    assert summary(tmp_path)["test"]["sharpe"] > 10
    barq("run", echo / "tiny.yaml", "--out", tmp_path / "plain", "--refit")
    assert weights(tmp_path / "plain" / "refit").keys() == weights(echo / "run").keys()
    assert weights(tmp_path / "plain" / "refit") != weights(echo / "run")


@pytest.mark.parametrize("pooled", ["true", "false"])
def test_a_basket_forecasts_across_scales_reads_no_held_out_bar_and_resumes(barq, barq_path, tmp_path, pooled):
    (tmp_path / "bars").mkdir()
    for seed, name in enumerate("AB"):
        write_echo(tmp_path / "bars" / f"{name}.csv", 2000, seed, scale=5**seed)
    (tmp_path / "tiny.yaml").write_text(FORECASTING.replace("{file: bars.csv}", "{files: [bars]}"))
    run = ["run", tmp_path / "tiny.yaml", *sets("training.updates=800", f"agent.pooled={pooled}"), "--out"]
    barq(*run, tmp_path / "whole")
    assert all(symbol["sharpe"] > 15 for symbol in summary(tmp_path / "whole")["symbols"].values())

    process = start(barq_path, *run, tmp_path / "killed")
    wait_until(lambda: list(tmp_path.glob("killed/barq-state/forecast-*.safetensors")), process)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    barq(*run, tmp_path / "killed", "--resume")
    assert_same_files(tmp_path / "killed", tmp_path / "whole")

    held_out = summary(tmp_path / "whole")["split"]["test"]["first"]
    rewrite_from(tmp_path / "bars/B.csv", tmp_path / "bars/B.csv", held_out)
    barq(*run, tmp_path / "rewritten")
    assert weights(tmp_path / "rewritten") == weights(tmp_path / "whole")
    assert rows(tmp_path / "rewritten/decisions.csv") != rows(tmp_path / "whole/decisions.csv")


def test_python_trains_and_predicts_with_it(module, echo, tmp_path):
    result = module.run(echo / "tiny.yaml", out=tmp_path, progress=False)
    assert weights(tmp_path) == weights(echo / "run")
    assert result.summary["forecast"] == summary(echo / "run")["forecast"]
    frame = pd.read_csv(echo / "bars.csv", index_col="time", parse_dates=True)
    before, last = rows(echo / "run" / "decisions.csv")[-2:]
    assert result.agent.predict(frame[: last["time"]], position=before["action"]).action == last["action"]


def test_training_starts_from_a_model_with_a_forecast(barq, echo, tmp_path):
    begin = ["run", echo / "tiny.yaml", "--out", tmp_path, *sets(f"training.start_from={echo / 'run'}")]
    assert "network.encoder.width" in barq(*begin, *sets("network.width=8"), status=2).stderr
    assert "has a forecast" in barq(*begin, *sets("agent.forecast=false"), status=2).stderr
    barq(*begin, *sets("training.updates=2", "training.learning_rate=1e-9"))
    assert summary(tmp_path)["test"]["net_profit"] == pytest.approx(
        summary(echo / "run")["test"]["net_profit"], rel=0.02
    )


@pytest.mark.parametrize("setting", ["agent.algorithm=dqn", "reward.kind=candle"])
def test_auto_turns_it_off_and_says_so(barq, echo, tmp_path, setting):
    run = ["run", echo / "tiny.yaml", "--out", tmp_path, *sets(setting, "training.updates=2")]
    assert setting.split("=")[0] in barq(*run, *sets("agent.forecast=true"), status=2).stderr
    assert setting.split("=")[0] in barq(*run).stderr
    assert "forecast_off" in codes(tmp_path)
    assert "forecast" not in summary(tmp_path)


def test_noise_is_called_noise_and_a_search_of_it_hardly_trades(barq, write_bars, tmp_path):
    write_bars(tmp_path / "bars.csv", 3000, seed=2)
    (tmp_path / "tiny.yaml").write_text(FORECASTING + "tune: {space: {agent.gamma: [0.5, 0.9]}}")
    done = barq(
        "tune", tmp_path / "tiny.yaml", "--out", tmp_path / "out", *sets("market.spread=0.0003", "training.updates=600")
    )
    assert max(model["gain"] for model in summary(tmp_path / "out")["forecast"]["models"]) < 1
    assert "Nothing beat a forecast of zero" in done.stdout
    assert "hardly_traded" in codes(tmp_path / "out")


def test_the_mean_rule_sells_where_the_median_rises_and_the_mean_falls(barq, tmp_path):
    marked = write_marked_bars(tmp_path / "bars.csv", 30000)
    (tmp_path / "tiny.yaml").write_text(FORECASTING)
    options = sets("training.updates=1500", "training.schedule.kind=cosine", "agent.replay.capacity=20000")
    barq("run", tmp_path / "tiny.yaml", "--out", tmp_path / "out", *options)
    after_marks = [row["action"] for row in rows(tmp_path / "out" / "decisions.csv") if row["time"] in marked]
    assert after_marks.count("sell") > 0.9 * len(after_marks) > 500


def test_300_daily_bars_train_with_the_horizons_that_fit(barq, tmp_path):
    write_marked_bars(tmp_path / "bars.csv", 300, days=True)
    (tmp_path / "tiny.yaml").write_text(FORECASTING)
    barq("run", tmp_path / "tiny.yaml", "--out", tmp_path / "out")
    assert summary(tmp_path / "out")["forecast"]["bars"] > 150
    answer = json.loads(barq("predict", tmp_path / "out", "--data", tmp_path / "bars.csv", "--json").stdout)
    assert answer["bars_needed"] == 35
