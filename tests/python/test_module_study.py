"""run, tune, replay and load from Python, beside the command line."""

import dataclasses
import html
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import TINY, assert_same_files, checkpoints, make_scenario, sets, start, summary, wait_until, weights

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SETTINGS = {key: value for key, value in yaml.safe_load(TINY).items() if key != "data"}
QUIET = {"progress": False}


@pytest.fixture(scope="module")
def folder(made_once, barq, write_bars):
    """Holds bars.csv, tiny.yaml and the command line's run of it."""
    return made_once("module-study", lambda new: barq("run", make_scenario(new, write_bars), "--out", new / "run"))


@pytest.fixture
def frame(folder):
    return pd.read_csv(folder / "bars.csv", index_col="time", parse_dates=True)


@pytest.fixture
def python(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", site)
    return sys.executable


def same_bars(one, other):
    names = ("time", "open", "high", "low", "close", "volume", "point")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)


def test_a_scenarios_path_gives_the_command_lines_folder(module, folder, tmp_path):
    result = module.run(folder / "tiny.yaml", out=tmp_path, **QUIET)
    assert_same_files(tmp_path, folder / "run")
    assert result.summary == summary(tmp_path)
    with pytest.raises(module.InputError, match=r"not empty.* force=True.* resume=True"):
        module.run(folder / "tiny.yaml", out=tmp_path)
    again = module.run(folder / "tiny.yaml", out=tmp_path, resume=True, refit=True, **QUIET)
    assert again.trades.equals(result.trades)
    assert again.agent.predict(folder / "bars.csv") == result.agent.predict(folder / "bars.csv")
    assert again.refit.predict(folder / "bars.csv") != result.agent.predict(folder / "bars.csv")


@pytest.mark.parametrize("form", ["frame", "Bars", "path", "dictionary"])
def test_each_form_of_bars_gives_the_command_lines_weights(module, folder, frame, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    path = folder / "bars.csv"
    bars = {"frame": frame, "Bars": module.read_bars(path), "path": path, "dictionary": {"bars": frame}}[form]
    result = module.run(SETTINGS, bars=bars, **QUIET)
    assert list(tmp_path.iterdir()) == []
    result.agent.save("model.safetensors")
    assert weights(tmp_path) == weights(folder / "run")
    assert result.summary["test"] == summary(folder / "run")["test"]
    assert result.trades.profit.sum() == pytest.approx(result.summary["test"]["net_profit"])
    assert result.decisions.action.tolist() == pd.read_csv(folder / "run/decisions.csv").action.tolist()
    assert result.equity.index[-1] == result.equity.time.iloc[-1] == frame.index[-1]
    assert result.trials.empty
    assert result.verdict in repr(result)
    assert html.escape("<title>barq report") in result._repr_html_()


def test_tune_and_an_extra_column_match_the_command_line(module, barq, folder, frame, tmp_path):
    frame["mood"] = np.where(np.arange(len(frame)) % 50, np.arange(len(frame)) % 7, np.nan)
    frame.to_csv(tmp_path / "bars.csv")
    options = sets("features.extra=[mood]", "tune.space.agent.gamma=[0, 0.5]")
    barq("tune", folder / "tiny.yaml", "--data", tmp_path / "bars.csv", "--out", tmp_path / "cli", *options)
    settings = {**SETTINGS, "tune": {"space": {"agent.gamma": np.array([0, 0.5])}}}
    result = module.tune(settings, frame, tmp_path / "py", overrides={"features.extra": ["mood"]}, **QUIET)
    assert weights(tmp_path / "py") == weights(tmp_path / "cli")
    assert result.trials["agent.gamma"].tolist() == [0, 0.5]
    assert list(json.loads(barq("compare", tmp_path / "py", tmp_path / "cli", "--json").stdout)["settings"]) == [
        "data.file"
    ]
    with pytest.raises(module.InputError, match=r"tune\.space is empty"):
        module.tune(SETTINGS, frame)


def test_a_loaded_agent_predicts_and_evaluates_as_the_commands_do(module, barq, folder, frame, tmp_path):
    agent, data = module.load(folder / "run"), ("--data", folder / "bars.csv")
    printed = json.loads(barq("predict", folder / "run", *data, "--position", "sell", "--json").stdout)
    for position in ("sell", module.Action.SELL, -1):
        found = agent.predict(frame, position=position)
        assert (found.action, found.actions, found.time) == (printed["action"], printed["actions"], frame.index[-1])
    barq("evaluate", folder / "run", *data, "--from", "2020-03-01", "--to", "2020-03-06", "--out", tmp_path)
    result = agent.evaluate(frame, start=pd.Timestamp("2020-03-01"), end="2020-03-06")
    assert result.summary["test"] == summary(tmp_path)["test"]
    with pytest.raises(module.InputError, match=r"needs \d+ bars"):
        agent.predict(frame[:2])


def test_replay_takes_actions_in_each_form(module, folder, frame):
    table = pd.read_csv(folder / "run/decisions.csv", parse_dates=["time"])
    series = table.set_index("time").action.rename_axis(None)
    members = pd.Series([module.Action[word.upper()] for word in series], series.index, dtype=object)
    result = module.replay(SETTINGS, folder / "run/decisions.csv", bars=frame)
    assert result.summary["test"] == summary(folder / "run")["test"]
    positions = series.map({"buy": 1.0, "sell": -1.0, "flat": 0.0})
    for actions in (table, series, series.to_frame(), result.decisions, members, positions):
        assert module.replay(SETTINGS, actions, bars=frame).trades.equals(result.trades)
    with pytest.raises(module.InputError, match="hold"):
        module.replay(SETTINGS, series.replace("buy", "hold"), bars=frame)


def test_symbols_come_as_a_dictionary_or_in_one_frame(module, barq, folder, frame, write_bars, tmp_path):
    frames = {"NA": frame, "ZZ": pd.read_csv(write_bars(tmp_path / "ZZ.csv", 1400, 2), index_col=0, parse_dates=True)}
    frame.to_csv(tmp_path / "NA.csv")
    barq("run", folder / "tiny.yaml", *sets(f"data.files=[{tmp_path}/*.csv]"), "--out", tmp_path / "cli")
    result = module.run(SETTINGS, frames, tmp_path / "py", **QUIET)
    assert weights(tmp_path / "py") == weights(tmp_path / "cli")
    assert set(result.decisions.symbol) == set(result.summary["symbols"]) == {"NA", "ZZ"}
    found = result.agent.predict(frames, position={"ZZ": "sell"})
    assert found["ZZ"] == result.agent.predict({"ZZ": frames["ZZ"]}, "sell")["ZZ"]
    assert found["NA"].position == "flat"
    long, wide = pd.concat(frames, names=["ticker"]), pd.concat(frames, axis=1, sort=True)
    for bars in (long, wide, wide.swaplevel(axis=1)):
        assert module.replay(SETTINGS, result.decisions, bars=bars).trades.equals(result.trades)
    env = module.MarketEnv.from_scenario(SETTINGS, "test", bars=frames, symbol="ZZ")
    assert (len(env.bars), str(env.bars.time[env.bar_range[0]])) == (1400, result.summary["split"]["test"]["first"])
    with pytest.raises(module.InputError, match="NA, ZZ"):
        module.MarketEnv.from_scenario(SETTINGS, bars=frames)


@pytest.mark.parametrize(
    "reshape",
    [
        lambda frame: frame.reset_index(),
        lambda frame: frame.rename_axis(None).rename(columns=str.title).iloc[::-1],
        lambda frame: frame.reset_index().astype({"time": str}).assign(note="text"),
        lambda frame: frame.assign(time=frame.index),
        lambda frame: frame.convert_dtypes().to_period("h"),
        lambda frame: frame.tz_localize("UTC").tz_convert("America/New_York"),
        lambda frame: pd.concat({"EURUSD": frame}, axis=1).swaplevel(axis=1),
        lambda frame: frame.reset_index(drop=True).assign(
            **{"<DATE>": frame.index.strftime("%Y.%m.%d"), "<TIME>": frame.index.strftime("%H:%M:%S")}
        ),
    ],
)
def test_a_frame_in_any_usual_shape_reads_as_its_file(module, folder, frame, reshape):
    assert same_bars(module.read_bars(reshape(frame)), module.read_bars(folder / "bars.csv"))


def test_a_frame_is_cleaned_and_prepared_as_its_file(module, frame, tmp_path):
    frame = pd.concat([frame, frame[5:6]]).rename(columns={"close": "c2"})
    frame.to_csv(tmp_path / "bars.csv")
    options = {"resample": "4h", "start": "2020-01-06", "columns": {"close": 5}, "time_zone": "Asia/Tokyo"}
    with pytest.warns(module.DataWarning, match="out_of_order") as caught:
        bars = module.read_bars(frame, **options)
    assert caught[0].filename == __file__
    assert same_bars(bars, module.read_bars(tmp_path / "bars.csv", **options))
    assert len(module.MarketEnv(dataclasses.replace(bars, volume=None)).bars) == len(bars)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.assign(low=frame.low.mask(frame.index == frame.index[17])), r"'low' is NaN.*iloc 17"),
        (lambda frame: frame.drop(columns="high"), "high"),
        (lambda frame: frame.astype({"close": str}), "column 'close'"),
        (lambda frame: frame.assign(open=[1.2, "n/a"] * 750), r"'open' has 'n/a'.*iloc 1"),
        (lambda frame: frame.reset_index(drop=True), "no time"),
        (lambda frame: frame.set_axis(frame.index.strftime("%d/%m/%Y %H:%M")), r"'time'.*iloc 0.*to_datetime"),
        (lambda frame: frame.set_axis(frame.index.where(frame.index != frame.index[3])), r"NaT.*iloc 3"),
        (lambda frame: frame[:0], "no rows"),
        (lambda frame: frame.to_numpy(), "bars is of the type ndarray"),
        (lambda frame: {"A": frame.close}, r"bars\['A'\] is of the type Series"),
        (lambda frame: None, "no bars"),
    ],
)
def test_wrong_bars_are_named(module, frame, spoil, message):
    with pytest.raises(module.InputError, match=message):
        module.run(SETTINGS, spoil(frame))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": 3}, "settings is of the type int"),
        ({"settings": {"agent": {"gama": 1}}}, "agent.gama.*agent.gamma"),
        ({"settings": {"agent": {"gamma": object()}}}, "agent.gamma is of the type object"),
        ({"settings": {"features": {"extra": ["mood"]}}}, "mood"),
        ({"overrides": {"seeds": float("nan")}}, "seeds"),
        ({"resume": True}, "Give out"),
        ({"memory": "8"}, "memory"),
        ({"device": "no such card"}, "no such card"),
    ],
)
def test_wrong_arguments_are_named(module, frame, options, message):
    with pytest.raises(module.InputError, match=message):
        module.run(**{"settings": SETTINGS, "bars": frame, **options})


def test_from_scenario_honours_the_data_section(module, folder, frame):
    settings = {**SETTINGS, "data": {"file": folder / "bars.csv", "resample": "2h", "from": "2020-01-10"}}
    sections = {name: SETTINGS[name] for name in ("features", "market")}
    expected = module.MarketEnv(module.read_bars(frame, resample="2h", start="2020-01-10"), "test", **sections)
    for bars in (None, frame, module.read_bars(frame)):
        env = pickle.loads(pickle.dumps(module.MarketEnv.from_scenario(settings, "test", bars=bars)))
        assert same_bars(env.bars, expected.bars)
        assert np.array_equal(env.reset()[0], expected.reset()[0])
    assert len(module.MarketEnv.from_scenario("demo", overrides={"data.synthetic.bars": 900}).bars) == 900


def test_reading_playing_and_replaying_need_no_device(python, folder, tmp_path):
    script = """import barq, sys
env = barq.MarketEnv.from_scenario(sys.argv[1], render_mode="ansi")
env.reset(), env.step(0)
env.write_decisions("played.csv")
print(env.render(), barq.replay(sys.argv[1], "played.csv").summary["test"]["trades"], "trade")
barq.run(sys.argv[1])"""
    without = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path)}
    command = [python, "-c", script, folder / "tiny.yaml"]
    done = subprocess.run(command, cwd=tmp_path, env=without, capture_output=True, text=True, check=False)
    assert "buy  equity" in done.stdout and "1 trade" in done.stdout, done.stderr
    assert "OpenCL" in done.stderr.splitlines()[-1]


def test_ctrl_c_raises_and_the_run_resumes(module, python, barq, folder, tmp_path):
    longer = {"training.updates": 4000, "training.checkpoint_every": 200, "training.validate_every": 500}
    script = f"import barq, sys; barq.run(sys.argv[1], out=sys.argv[2], overrides={longer})"
    with start(python, "-c", script, folder / "tiny.yaml", tmp_path / "py") as process:
        wait_until(lambda: checkpoints(tmp_path / "py"), process)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].splitlines()[-1] == "KeyboardInterrupt"
    assert not (tmp_path / "py/summary.json").exists()
    module.run(folder / "tiny.yaml", out=tmp_path / "py", overrides=longer, resume=True, **QUIET)
    barq("run", folder / "tiny.yaml", "--out", tmp_path / "cli", *sets(*(f"{k}={v}" for k, v in longer.items())))
    assert_same_files(tmp_path / "py", tmp_path / "cli")


def test_other_threads_run_while_the_study_works(module, frame, tmp_path):
    """The study reads its bars from a pipe that only another Python thread fills."""
    os.mkfifo(tmp_path / "bars.csv")
    writer = threading.Thread(target=lambda: (time.sleep(0.3), (tmp_path / "bars.csv").write_text(frame.to_csv())))
    writer.start()
    assert module.run(SETTINGS, tmp_path / "bars.csv", **QUIET).summary["data"]["bars"] == len(frame)
    writer.join()


@pytest.mark.parametrize("place", ["terminal", "notebook", "log"])
def test_progress_suits_the_place(module, frame, capsys, monkeypatch, place):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    module.run(SETTINGS, frame)
    shown = capsys.readouterr().err
    assert "100%" in shown and shown.endswith("\n")
    assert ("\r" in shown, "\x1b" in shown) == (place != "log", place == "terminal")


@pytest.mark.slow
def test_the_example_finds_its_edge(python, source_dir, tmp_path):
    example = (source_dir / "scenarios/python/example.py").read_text()
    command = [python, "-c", example + "assert result.verdict == 'edge', result"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_float32_prices_keep_their_decimals(module):
    close = (1.1 + np.arange(200) * 7e-5).round(5)
    times = pd.date_range("2024-01-01", periods=200, freq="h")
    bars = module.read_bars(pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], close), times, dtype="f4"))
    assert np.array_equal(bars.close, close)
