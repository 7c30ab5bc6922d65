"""The verdict through `barq replay`: real bars that once fooled it, the judged range, and the record of looks."""

import json
import os
import tarfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from studies import assert_same_files, codes, rows, sets, summary

COSTS = {"commission": {"rate": 0.00005}}


@pytest.fixture
def replay(barq, tmp_path):
    """replay(file, times, sides, *options, out=, market=, data=, ...) gives the run folder and stderr."""

    def run(file, times, sides, *options, out="out", market=COSTS, data=None, **how):
        scenario = {"data": {"file": str(file), **(data or {})}, "market": market}
        (tmp_path / "s.yaml").write_text(json.dumps(scenario))
        sides = np.nan_to_num(np.asarray(sides, float))
        actions = np.select([sides > 0, sides < 0], ["buy", "sell"], "flat")
        pd.DataFrame({"time": list(times), "action": actions}).to_csv(tmp_path / "a.csv", index=False)
        line = ["replay", tmp_path / "s.yaml", "--actions", tmp_path / "a.csv", "--out", tmp_path / out, "--force"]
        return tmp_path / out, barq(*line, *options, **how)

    return run


@pytest.fixture
def walk(write_bars, tmp_path):
    file = write_bars(tmp_path / "bars.csv", 400)
    return file, pd.read_csv(file).time


@pytest.fixture
def real_set(real_data, made_once):
    def unpack(name):
        def make(folder):
            with tarfile.open(real_data / "sets" / f"{name}.tar.xz") as archive:
                for member in archive:
                    if member.isfile():
                        (folder / os.path.basename(member.name)).write_bytes(archive.extractfile(member).read())

        return made_once(f"verdict-{name}", make)

    return unpack


@pytest.fixture
def as_read(barq, tmp_path):
    def read(file, *settings):
        barq("data", file, "--write", tmp_path / "read.csv", "--force", *sets(*settings))
        return pd.read_csv(tmp_path / "read.csv")

    return read


def flips(count, seed):
    return np.random.default_rng(seed).choice([-1, 1], count)


def label(folder):
    return summary(folder)["verdict"]["label"]


def failed(folder):
    return [test["name"] for test in summary(folder)["verdict"]["tests"] if not test["passed"]]


def looks(folder):
    messages = [each["message"] for each in summary(folder)["warnings"] if each["code"] == "repeated_looks"]
    return int(messages[0].split()[0]) if messages else 1


def test_every_test_shows_in_the_terminal_and_the_summary(barq, tmp_path):
    times = pd.date_range("2020-01-01", periods=1461).astype(str)
    random = np.random.default_rng(3)
    sides = np.repeat(flips(487, 3), 3)
    close = 100 * np.cumprod(1 + 0.01 * (random.normal(size=1461) + 0.1 * np.r_[0, sides[:-1]]))
    opening = np.r_[100, close[:-1]]
    prices = {"open": opening, "high": np.maximum(opening, close), "low": np.minimum(opening, close), "close": close}
    pd.DataFrame({"time": times, **prices}).round(4).to_csv(tmp_path / "bars.csv", index=False)
    pd.DataFrame({"time": times, "action": np.where(sides > 0, "buy", "sell")}).to_csv(tmp_path / "a.csv", index=False)
    search = {"space": {"agent.atoms": list(range(11, 75))}}
    (tmp_path / "s.yaml").write_text(json.dumps({"data": {"file": "bars.csv"}, "market": COSTS, "tune": search}))

    def judge(*settings):
        line = ["replay", tmp_path / "s.yaml", "--actions", tmp_path / "a.csv", "--out", tmp_path / "out", "--force"]
        shown = " ".join(barq(*line, *sets(*settings)).stdout.split())
        found = summary(tmp_path / "out")
        for test in found["verdict"]["tests"]:
            assert f"{'passed' if test['passed'] else 'failed'} {test['name'].replace('_', ' ')} " in shown
        assert f"true Sharpe ratio of {found['verdict']['detectable_sharpe']:.2f}" in shown
        return found

    alone = judge()
    assert (alone["verdict"]["label"], alone["statistics"]["trials"]) == ("edge", 1)
    assert all(test["passed"] and test["value"] >= test["needed"] for test in alone["verdict"]["tests"])
    assert alone["verdict"]["detectable_sharpe"] == pytest.approx(1.63, abs=0.01)
    doubted = judge("verdict.prior_trials=1000000000")["verdict"]
    assert (doubted["label"], failed(tmp_path / "out")) == ("inconclusive", ["sharpe", "timing"])
    assert f"about {doubted['more_years']:.1f} more years" in " ".join(doubted["reasons"])


def test_replay_judges_from_the_first_decision_or_the_given_times(replay, walk):
    file, times = walk

    def judged(*options):
        out, _ = replay(file, times[[100, 300]], [1, -1], *options)
        part = summary(out)["split"]["test"]
        return part["first"], part["last"], [(trade["side"], trade["entry_time"]) for trade in rows(out / "trades.csv")]

    both = [("buy", times[101]), ("sell", times[301])]
    assert judged() == (times[100], times[399], both)
    assert judged("--from", times[10]) == (times[10], times[399], both)
    assert judged("--from", times[200], "--to", "2020-01-16") == (times[200], times[263], [("buy", times[201])])
    for options in (["--to", times[50]], ["--from", "2031-01-01"], ["--from", "soon"]):
        assert options[0] in replay(file, times[[100]], [1], *options, status=2)[1].stderr


def test_given_times_go_to_the_bars_clock(replay, walk):
    file, times = walk
    limits = ["--from", "2020-01-07T09:00:00+09:00", "--to", "2020-01-08T00:00:00Z"]
    zones = {"time_zone": "UTC", "to_time_zone": "Europe/Athens"}
    out, _ = replay(file, times[:1] + "Z", [1], *limits, data=zones)
    part = summary(out)["split"]["test"]
    assert (part["first"], part["last"]) == ("2020-01-07T02:00:00", "2020-01-08T02:00:00")
    assert rows(out / "trades.csv")[0]["entry_time"] == "2020-01-07T03:00:00"
    refusal = replay(file, times[:1], [1], *limits, status=2)[1].stderr
    assert "--from" in refusal
    assert "data.time_zone" in refusal


def test_different_decisions_on_the_same_bars_are_counted(replay, walk, write_bars, tmp_path):
    file, times = walk
    state = tmp_path / "state"

    def look(seed, *options, on=file, part=slice(None), **how):
        return replay(on, times[part], flips(400, seed)[part], *options, state=state, **how)

    first, _ = look(1, out="first")
    assert [looks(first), looks(look(1)[0]), looks(look(2)[0]), looks(look(2)[0])] == [1, 1, 2, 2]
    assert looks(look(2, market={"spread": 0.0002, "size": {"units": 5}})[0]) == 2
    assert looks(look(2, market={"stop_loss": {"atr": 1}})[0]) == 3
    longer = tmp_path / "longer.csv"
    longer.write_text(file.read_text() + "2021-01-01T00:00:00,1.2,1.3,1.1,1.2,5\n")
    assert looks(look(2, on=longer, part=slice(200, None))[0]) == 4
    assert looks(look(3, on=write_bars(tmp_path / "other.csv", 400, seed=2))[0]) == 1

    again, done = look(1, out="again")
    assert_same_files(again, first)
    assert "4 different sets of decisions" in " ".join(done.stderr.split())
    assert "repeated_looks" not in codes(look(5, *sets("verdict.prior_trials=4"))[0])


def test_the_warning_gives_the_label_at_that_count_and_leaves_the_label_alone(replay, walk, tmp_path):
    file, times = walk
    prices = pd.read_csv(file)
    ahead = prices.close.shift(-6).rolling(4).mean() - prices.close
    state = tmp_path / "state"
    for seed in range(7):
        replay(file, times, flips(400, seed), state=state)
    # Enough foresight to pass once, and not after eight tries.
    for noise in np.arange(0.001, 0.01, 0.0002):
        sides = (ahead + noise * np.repeat(np.random.default_rng(1).normal(size=100), 4))[::4]
        plain = label(replay(file, times[::4], sides)[0])
        counted = label(replay(file, times[::4], sides, *sets("verdict.prior_trials=7"))[0])
        if plain != counted:
            break
    assert (plain != counted, counted) == (True, "inconclusive")
    out, _ = replay(file, times[::4], sides, state=state)
    assert label(out) == plain
    assert "verdict.prior_trials=7, which counts the others, the label is inconclusive" in str(summary(out)["warnings"])


@pytest.mark.parametrize("damage", ["noise", "cut", "folder", "pipe", "no folder"])
def test_a_damaged_record_fails_no_run(replay, walk, tmp_path, damage):
    file, times = walk
    state, record = tmp_path / "state", tmp_path / "state" / "barq" / "looks"
    for seed in (1, 2):
        replay(file, times, flips(400, seed), state=state)
    whole = record.read_bytes()
    record.unlink()
    if damage == "noise":
        record.write_bytes(np.random.default_rng(1).bytes(50_000) + b"0" * 5000 + whole)
    elif damage == "cut":
        record.write_bytes(whole[:-100])
    elif damage == "folder":
        record.mkdir()
    elif damage == "pipe":
        os.mkfifo(record)
    else:
        state = file
    counts = [looks(replay(file, times, flips(400, seed), state=state, timeout=100)[0]) for seed in (3, 4)]
    assert counts == {"noise": [3, 4], "cut": [2, 3]}.get(damage, [1, 1])


def test_coin_flips_with_a_tight_stop_have_no_edge_in_real_futures(replay, real_set, as_read):
    believed, convincing = Counter(), Counter()
    for seed, file in enumerate(sorted(real_set("futures-d1").iterdir())):
        times = as_read(file).time
        for stop in (0.1, 0.25, 0.5):
            out, _ = replay(file, times, flips(len(times), seed), market={**COSTS, "stop_loss": {"atr": stop}})
            believed[stop] += label(out) in ("edge", "fragile")
            convincing[stop] += "sharpe" not in failed(out)
    assert min(convincing.values()) >= 8
    assert max(believed.values()) <= 3


def test_shorting_real_dividends_on_raw_prices_is_no_edge(replay, real_set):
    doubted = 0
    for file in sorted(real_set("stocks-d1").iterdir()):
        prices = pd.read_csv(file)
        pays = (prices["Adj Close"] / prices.Close).pct_change() > 0.001
        out, _ = replay(file, prices.Date, -pays.shift(-2, fill_value=False).astype(int))
        assert label(out) in ("inconclusive", "no_edge")
        doubted += "adjusted_prices" in failed(out)
    assert doubted >= 5


def test_buying_a_price_that_crosses_zero_is_no_edge(replay, tmp_path):
    blocked = 0
    for seed in range(10):
        close = 10 + np.cumsum(np.random.default_rng(seed).normal(0, 1, 3000))
        opening = np.r_[10, close[:-1]]
        prices = {"open": opening, "high": np.maximum(opening, close), "low": np.minimum(opening, close)}
        bars = pd.DataFrame(
            {"time": pd.date_range("2000-01-01", periods=3000).astype(str), **prices, "close": close}
        ).round(4)
        bars.to_csv(tmp_path / "bars.csv", index=False)
        kept = bars[bars.low > 0]
        out, _ = replay(tmp_path / "bars.csv", kept.time, kept.close < 3, market={**COSTS, "size": {"units": 10}})
        assert label(out) in ("inconclusive", "no_edge")
        blocked += "dropped_prices" in failed(out)
    assert blocked >= 3


def test_fading_real_coins_is_no_edge(replay, real_data, real_set, as_read):
    file = real_data / "history" / "btcusdt-h1-cryptodatadownload.csv"
    bars = as_read(file)
    out, _ = replay(file, bars.time, bars.open - bars.close, market={})
    assert (label(out), "costs" in failed(out)) == ("fragile", True)

    (file,) = real_set("crypto-h4").glob("DOGE*")
    bars = as_read(file)
    out, _ = replay(file, bars.time, -bars.close.diff(), "--from", "2019-01-01", "--to", "2019-12-31")
    assert summary(out)["test"]["sharpe"] > 4
    assert (label(out), "price_step" in failed(out)) == ("fragile", True)


@pytest.mark.parametrize("name", ["F_CL", "F_ES", "F_W"])
def test_signals_that_know_the_week_or_a_centred_average_are_no_edge(replay, real_set, name):
    file = real_set("futures-d1") / f"{name}.csv"
    bars = pd.read_csv(file, dtype={"date": str})
    week = pd.to_datetime(bars.date).dt.to_period("W")
    weekly = bars.close.groupby(week).last()
    trend = weekly - weekly.rolling(10).mean()
    for sides in (week.map(trend), bars.close.rolling(21, center=True).mean() - bars.close):
        out, _ = replay(file, bars.date, sides)
        assert (label(out), failed(out)) == ("inconclusive", ["look_ahead"])


def test_buying_the_real_sunday_open_is_no_edge_on_daily_bars(replay, real_set, as_read):
    demoted = 0
    for file in sorted(real_set("fx-h4").iterdir()):
        times = as_read(file, "data.resample=1d").time
        out, _ = replay(file, times, pd.to_datetime(times).dt.day_of_week == 4, data={"resample": "1d"})
        assert label(out) != "edge", file.name
        demoted += "sundays" in failed(out)
    assert demoted >= 10
