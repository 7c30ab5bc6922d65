"""Many symbols in one account: reading, pooling, the ledger and the verdict."""

import json
import shutil
import signal
import tarfile

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import (
    TINY,
    assert_same_files,
    checkpoints,
    codes,
    rewrite_from,
    rows,
    sets,
    start,
    summary,
    wait_until,
    weights,
)

NAMES = ["AAA", "BBB", "LATE"]


def make_basket(folder, write_bars):
    """Three symbols that differ in calendar and length, and the tiny scenario on them."""
    (folder / "bars").mkdir(parents=True)
    for seed, name in enumerate(NAMES):
        path = write_bars(folder / "bars" / f"{name}.csv", 1500, seed)
        header, *lines = path.read_text().splitlines(keepends=True)
        kept = {"AAA": lines, "BBB": [line for i, line in enumerate(lines) if i % 7], "LATE": lines[600:]}[name]
        path.write_text(header + "".join(kept))
    (folder / "bars/README.md").write_text("Not bars.\n")
    (folder / "basket.yaml").write_text(TINY.replace("{file: bars.csv}", "{files: [bars/*.csv]}"))
    return folder / "basket.yaml"


@pytest.fixture(scope="module")
def basket(made_once, barq, write_bars):
    def make(folder):
        scenario = make_basket(folder, write_bars)
        barq("run", scenario, "--out", folder / "pooled")
        barq("run", scenario, "--out", folder / "apart", "--refit", *sets("agent.pooled=false"))

    return made_once("basket", make)


@pytest.mark.parametrize("run", ["pooled", "apart"])
def test_a_basket_is_one_account_with_one_verdict(barq, basket, tmp_path, run):
    result = summary(basket / run)
    assert list(result["symbols"]) == NAMES
    assert sum(one["net_profit"] for one in result["symbols"].values()) == pytest.approx(result["test"]["net_profit"])
    assert all(one.keys() == result["test"].keys() for one in result["symbols"].values())
    assert len(result["training"]["agents"]) == (2 if run == "pooled" else 6)
    decisions = pd.read_csv(basket / run / "decisions.csv")
    assert list(decisions) == ["time", "symbol", "action"]
    assert decisions.groupby("symbol").size().to_dict() == {"AAA": 300, "BBB": 257, "LATE": 300}
    assert {trade["symbol"] for trade in rows(basket / run / "trades.csv")} == set(NAMES)

    barq("replay", basket / run / "scenario.yaml", "--actions", basket / run / "decisions.csv", "--out", tmp_path / "r")
    first = result["split"]["test"]["first"]
    barq("evaluate", basket / run, "--data", basket / "bars", "--from", first, "--out", tmp_path / "e")
    for again in (summary(tmp_path / "r"), summary(tmp_path / "e")):
        assert [again[part] for part in ("test", "symbols", "baselines")] == [
            result[part] for part in ("test", "symbols", "baselines")
        ]

    last = decisions.groupby("symbol")["action"]
    held = [word for name, actions in last for word in ("--position", f"{name}={actions.iloc[-2]}")]
    done = barq("predict", basket / run, "--data", basket / "bars", "--json", *held)
    assert {name: one["action"] for name, one in json.loads(done.stdout)["symbols"].items()} == last.last().to_dict()
    assert "other_instrument" not in done.stderr


def test_the_report_shows_the_currency_the_exposure_and_each_symbol(barq, browser, basket, tmp_path):
    shutil.copytree(basket / "bars", tmp_path / "bars")
    marked = "<b id=marked>"
    (tmp_path / "bars/AAA.csv").rename(tmp_path / f"bars/{marked}.csv")
    settings = sets("market.currency=EUR", "agent.pooled=false")
    barq("run", basket / "basket.yaml", "--data", tmp_path / "bars", "--out", tmp_path / "run", *settings)
    page = browser.new_page()
    page.goto((tmp_path / "run/report.html").as_uri())
    assert page.get_attribute("body", "data-drawn") == "yes"
    assert "Money is in EUR" in page.inner_text("#period")
    assert [page.is_visible(part) for part in ("#exposure .chart", "#contributions .chart", "#price")] == [1, 1, 0]
    shown = page.locator("#symbol-list tbody tr").evaluate_all("all => all.map(row => row.innerText.split('\\t'))")
    symbols = summary(tmp_path / "run")["symbols"]
    assert {row[0]: row[1] for row in shown} == {name: f"{one['net_profit']:,.2f}" for name, one in symbols.items()}
    for chart in ("#contributions", "#loss"):
        page.hover(f"{chart} .chart")
        assert marked in page.inner_text(f"{chart} .tip")
    assert page.locator("#marked").count() == 0
    page.close()


def test_lists_folders_and_a_long_file_give_the_same_run(barq, basket, tmp_path):
    frames = [pd.read_csv(basket / f"bars/{name}.csv", dtype=str).assign(ticker=name) for name in reversed(NAMES)]
    pd.concat(frames).to_csv(tmp_path / "long.csv", index=False)
    listed = [word for name in reversed(NAMES) for word in ("--data", basket / f"bars/{name}.csv")]
    for index, data in enumerate([["--data", tmp_path / "long.csv"], ["--data", basket / "bars"], listed]):
        barq("run", basket / "basket.yaml", "--out", tmp_path / str(index), *data)
        for name in ("model.safetensors", "decisions.csv", "summary.json"):
            assert (tmp_path / str(index) / name).read_bytes() == (basket / "pooled" / name).read_bytes()
    assert list(json.loads(barq("data", tmp_path / "long.csv", "--json").stdout)["symbols"]) == NAMES
    assert "LATE" in barq("data", basket / "bars/AAA.csv", basket / "bars/LATE.csv").stdout


def test_a_starter_scenario_for_a_folder_runs(barq, write_bars, tmp_path):
    for seed, name in enumerate(["EURJPY", "USDJPY"]):
        write_bars(tmp_path / f"{name}.csv", 1500, seed)
    (tmp_path / "s.yaml").write_text(barq("init", tmp_path).stdout)
    market = yaml.safe_load((tmp_path / "s.yaml").read_text())["market"]
    assert (market["currency"], market["size"]) == ("USD", {"volatility": 0.1})
    tiny = {key: value for key, value in yaml.safe_load(TINY).items() if key not in ("data", "market")}
    settings = sets(*(f"{key}={json.dumps(value)}" for key, value in tiny.items()))
    for index, scenario in enumerate([tmp_path / "s.yaml", "fx-basket", "futures-basket"]):
        barq("run", scenario, "--data", tmp_path, "--out", tmp_path / str(index), *settings)
        assert list(summary(tmp_path / str(index))["symbols"]) == ["EURJPY", "USDJPY"]


def test_only_a_pooled_model_trades_a_symbol_that_it_never_saw(barq, basket, write_bars, tmp_path):
    unseen = write_bars(tmp_path / "NEW.csv", 400, 9)
    barq("evaluate", basket / "pooled", "--data", unseen, "--out", tmp_path / "e")
    assert summary(tmp_path / "e")["test"]["trades"] > 0
    assert "NEW" in barq("evaluate", basket / "apart", "--data", unseen, "--out", tmp_path / "f", status=2).stderr
    for run in ("pooled", "apart"):
        barq("export", basket / run, "--data", basket / "bars/BBB.csv", "--onnx", tmp_path / f"{run}.onnx")


def test_predict_warns_when_a_model_of_one_symbol_meets_another(barq, basket, tmp_path):
    barq("run", basket / "basket.yaml", "--data", basket / "bars/AAA.csv", "--out", tmp_path / "run")
    for source, name, warns in [
        ("AAA", "latest", False),
        ("AAA", "AAA_2020", False),
        ("BBB", "latest", True),
        ("AAA", "CCC", True),
    ]:
        file = shutil.copy(basket / f"bars/{source}.csv", tmp_path / f"{name}.csv")
        assert ("other_instrument" in barq("predict", tmp_path / "run", "--data", file).stderr) == warns


@pytest.mark.parametrize("run", ["pooled", "apart"])
def test_rewriting_a_symbols_held_out_bars_changes_no_weight_and_no_other_decision(barq, basket, tmp_path, run):
    shutil.copytree(basket / "bars", tmp_path / "bars")
    first = summary(basket / run)["split"]["test"]["first"]
    rewrite_from(basket / "bars/BBB.csv", tmp_path / "bars/BBB.csv", first)
    barq("run", basket / run / "scenario.yaml", "--data", tmp_path / "bars", "--out", tmp_path / "run")
    assert weights(tmp_path / "run") == weights(basket / run)
    before, after = (pd.read_csv(folder / "decisions.csv") for folder in (basket / run, tmp_path / "run"))
    assert set(before["symbol"][before["action"] != after["action"]]) == {"BBB"}


def test_a_killed_basket_run_resumes_to_the_same_bytes(barq, barq_path, basket, tmp_path):
    shutil.copytree(basket / "bars", tmp_path / "bars")
    settings = sets("training.updates=1500", "training.validate_every=300", "training.checkpoint_every=100")
    command = ["run", basket / "basket.yaml", "--data", tmp_path / "bars", *settings]
    barq(*command, "--out", tmp_path / "whole")
    process = start(barq_path, *command, "--out", tmp_path / "killed")
    wait_until(lambda: checkpoints(tmp_path / "killed"), process)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    barq(*command, "--out", tmp_path / "killed", "--resume")
    assert_same_files(tmp_path / "killed", tmp_path / "whole")

    rewrite_from(basket / "bars/BBB.csv", tmp_path / "bars/BBB.csv", "2020-03-01")
    assert "data in BBB" in barq(*command, "--out", tmp_path / "killed", "--resume", status=2).stderr


@pytest.mark.parametrize("pooled", ["true", "false"])
def test_a_search_walks_forward_past_a_symbol_that_starts_late(barq, basket, tmp_path, pooled):
    settings = sets(
        f"agent.pooled={pooled}",
        "split.walk_forward={train: 15d, validation: 5d, test: 14d}",
        "tune.space={agent.gamma: [0, 0.5]}",
        "market.symbols.BBB.stop_loss={atr: 2}",
    )
    barq("tune", basket / "basket.yaml", "--out", tmp_path, *settings)
    result = summary(tmp_path)
    assert len(result["split"]["folds"]) >= 3
    assert result["symbols"]["LATE"]["trades"] > 0
    assert {row["symbol"] for row in rows(tmp_path / "trades.csv") if row["exit_reason"] == "stop_loss"} == {"BBB"}
    assert ("idle_symbols" in codes(tmp_path)) == (pooled == "false")


def test_a_pooled_agent_learns_across_scales_and_minds_each_symbols_costs(barq, tmp_path):
    """Each bar repeats a third of the last one's move. That pays, unless a side costs a bar's volatility."""
    random = np.random.default_rng(1)
    for name, (price, volatility) in {"CALM": (1, 1e-4), "WILD": (5000, 1e-2), "DEAR": (50, 1e-3)}.items():
        moves = random.normal(0, volatility, 4000)
        for bar in range(1, len(moves)):
            moves[bar] += moves[bar - 1] / 3
        close = price * np.exp(np.cumsum(moves))
        bars = pd.DataFrame({"time": pd.date_range("2020", periods=4000, freq="h"), "open": np.r_[price, close[:-1]]})
        bars = bars.assign(high=np.maximum(bars["open"], close), low=np.minimum(bars["open"], close), close=close)
        bars.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "s.yaml").write_text(TINY.replace("{file: bars.csv}", "{files: .}"))
    settings = sets(
        "market.symbols.DEAR.commission.rate=0.001",
        "agent={gamma: 0.5, all_actions: true, replay: {capacity: 16000, warmup: 16000}}",
        "training={updates: 1500, validate_every: 0, learning_rate: 0.003, episode: 32}",
    )
    barq("run", tmp_path / "s.yaml", "--out", tmp_path / "run", *settings)
    symbols = summary(tmp_path / "run")["symbols"]
    assert min(symbols["CALM"]["sharpe"], symbols["WILD"]["sharpe"]) > 10
    assert symbols["DEAR"]["trades"] < symbols["CALM"]["trades"] / 4


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (["EURUSD", "BAD"], [], "BAD.csv"),
        (["EURUSD", "GBPCHF"], ["market.currency=USD"], "USDCHF"),
        (["EURUSD", "USDJPY"], ["market.size={lots: 1}"], "market.currency"),
        (["EURUSD", "USDJPY"], ["market.symbols.USDJYP.spread=0"], "nearest symbol is USDJPY"),
        (["EURUSD", "USDJPY"], ["market.symbols.USDJPY.cash=5"], "market.symbols.USDJPY"),
        (["EURUSD", "USDJPY"], ["market.symbols.USDJPY.spread=20"], "USDJPY: market.spread"),
        (["EURUSD", "old/EURUSD"], ["data.files=[., old]"], "named EURUSD"),
        (["EURUSD"], ["data.files=[none*.csv]"], "No file matches"),
    ],
)
def test_a_fault_among_many_is_named_and_nothing_trains(barq, write_bars, tmp_path, names, settings, message):
    (tmp_path / "old").mkdir()
    for name in names:
        write_bars(tmp_path / f"{name}.csv", 600)
    if "BAD" in names:
        (tmp_path / "BAD.csv").write_text("time,open\nsoon,high\n")
    (tmp_path / "s.yaml").write_text(TINY.replace("{file: bars.csv}", "{files: .}"))
    assert message in barq("run", "s.yaml", "--out", "run", *sets(*settings), status=2, cwd=tmp_path).stderr
    assert not (tmp_path / "run").exists()


def test_symbols_on_other_clocks_or_periods_are_warned_of(barq, write_bars, tmp_path):
    def warnings(offsets, *settings, minutes=(60, 60)):
        for name, offset, period in zip(("AAA", "BBB"), offsets, minutes, strict=True):
            bars = pd.read_csv(write_bars(tmp_path / f"{name}.csv", 1500, minutes=period))
            bars.assign(time=bars.time + offset).to_csv(tmp_path / f"{name}.csv", index=False)
        barq("run", "s.yaml", "--out", "run", "--force", *sets(*settings), cwd=tmp_path)
        return {code for code in codes(tmp_path / "run") if code.startswith("mixed_")}

    (tmp_path / "s.yaml").write_text(TINY.replace("{file: bars.csv}", "{files: .}"))
    assert warnings(("+09:00", "")) == {"mixed_clock"}
    assert warnings(("+09:00", ""), "data.time_zone=UTC") == set()
    assert warnings(("+09:00", ""), minutes=(1440, 1440)) == set()
    assert warnings(("", ""), minutes=(60, 120)) == {"mixed_period"}

    # Both are in UTC, though only one was converted, so a time with an offset has a meaning.
    assert warnings(("+09:00", "Z"), "split.test=2020-02-20T09:00+09:00") == set()
    assert rows(tmp_path / "run/decisions.csv")[0]["time"].startswith("2020-02-20T00:00")


def test_yen_are_not_taken_for_dollars_unnoticed(barq, write_bars, tmp_path):
    bars = pd.read_csv(write_bars(tmp_path / "USDJPY.csv", 1500))
    bars[["open", "high", "low", "close"]] *= 100
    bars.round(3).to_csv(tmp_path / "USDJPY.csv", index=False)
    (tmp_path / "s.yaml").write_text(TINY.replace("bars.csv", "USDJPY.csv"))
    lots = sets("market={size: {lots: 0.1}, contract_size: 100000}")
    told = barq("run", tmp_path / "s.yaml", "--out", tmp_path / "yen", *lots).stderr
    assert "120 times market.cash" in told
    assert told.index("suspect_size") < told.index("Took")
    barq("run", tmp_path / "s.yaml", "--out", tmp_path / "usd", *lots, *sets("market.currency=usd"))
    assert "suspect_size" not in codes(tmp_path / "usd")
    assert [summary(tmp_path / run)["data"]["currency"] for run in ("yen", "usd")] == ["JPY", "USD"]


def test_rates_come_from_further_files_and_stay_with_the_run(barq, write_bars, tmp_path):
    write_bars(tmp_path / "EURJPY.csv", 1500)
    write_bars(tmp_path / "USDJPY.csv", 63, seed=2, minutes=1440)
    (tmp_path / "s.yaml").write_text(TINY.replace("bars.csv", "EURJPY.csv"))
    settings = sets(f"market={{currency: USD, rates: {tmp_path / 'USDJPY.csv'}}}")
    barq("run", tmp_path / "s.yaml", "--out", tmp_path / "run", *settings)
    first = summary(tmp_path / "run")["split"]["test"]["first"]
    barq("evaluate", tmp_path / "run", "--data", tmp_path / "EURJPY.csv", "--from", first, "--out", tmp_path / "e")
    assert summary(tmp_path / "e")["test"] == summary(tmp_path / "run")["test"]


def plain_ledger(bars, sides, cash, fraction, spread, per_lot, swap_points):
    """The equity at each time of a USD account, from aligned tables of prices and of the sides wanted."""
    times = sorted(set().union(*(frame.index for frame in bars.values())))
    prices = {name: frame.to_dict("index") for name, frame in bars.items()}
    last, order, held, equities = {}, {}, {}, []

    def dollars(name):
        quote = name[3:6]
        return 1 if quote == "USD" else last[f"{quote}USD"] if f"{quote}USD" in bars else 1 / last[f"USD{quote}"]

    def gain(name):
        side, units, entry = held[name]
        return side * units * (last[name] + (spread[name] if side < 0 else 0) - entry) * dollars(name)

    def close(name):
        return gain(name) - per_lot * held.pop(name)[1] / 1e5

    seen = {}
    for time in times:
        present = [name for name in bars if time in prices[name]]
        last |= {name: prices[name][time]["Open"] for name in present}
        for name in (name for name in present if name in held):
            nights = (time.normalize() - seen[name].normalize()).days
            cash += nights * swap_points * spread[name] / 10 * held[name][1] * dollars(name)
            if order[name] != held[name][0]:
                cash += close(name)
        funds = cash + sum(map(gain, held))
        for name in (name for name in present if order.get(name) and name not in held):
            entry = last[name] + (spread[name] if order[name] > 0 else 0)
            held[name] = (order[name], fraction * funds / (entry * dollars(name)) // 1000 * 1000, entry)
            cash -= per_lot * held[name][1] / 1e5
        for name in present:
            last[name], order[name], seen[name] = prices[name][time]["Close"], sides[name][time], time
        equities.append(cash + sum(map(gain, held)))
    return [*equities[:-1], cash + sum(map(close, list(held)))]


def test_an_independent_ledger_agrees_on_random_play_over_a_real_basket(barq, real_data, tmp_path):
    """These months hold a week without EURJPY and USDJPY, in which GBPJPY trades on."""
    names = ["EURUSD", "USDJPY", "EURJPY", "GBPJPY", "GBPUSD", "EURGBP", "USDCHF", "GBPCHF"]
    random = np.random.default_rng(1)
    bars, sides = {}, {}
    with tarfile.open(real_data / "sets/fx-h4.tar.xz") as archive:
        for member in archive:
            if (name := member.name[6:12]) in names:
                frame = pd.read_csv(archive.extractfile(member), sep="\t", index_col="Time", parse_dates=True)
                bars[name] = frame["2009-04":"2009-09"]
                bars[name].to_csv(tmp_path / f"{name}.csv")
                sides[name] = pd.Series(random.integers(-1, 2, 400).repeat(4)[: len(bars[name])], bars[name].index)
    assert len({len(frame) for frame in bars.values()}) > 1
    actions = pd.concat(sides, names=["symbol", "time"]).map({1: "buy", -1: "sell", 0: "flat"}).rename("action")
    actions.reset_index()[["time", "symbol", "action"]].to_csv(tmp_path / "actions.txt", index=False)
    spread = {name: 0.01 if name.endswith("JPY") else 0.0001 for name in names}
    market = {
        "currency": "USD",
        "cash": 100_000,
        "size": {"fraction": 0.5},
        "contract_size": 100_000,
        "lot_step": 0.01,
        "commission": {"per_lot": 3.5},
        "swap": {"long": -5, "short": -5, "unit": "points", "triple": None},
        "symbols": {name: {"spread": spread[name], "point": spread[name] / 10} for name in names},
    }
    (tmp_path / "s.yaml").write_text(yaml.safe_dump({"data": {"files": ["*.csv"]}, "market": market}))
    barq("replay", tmp_path / "s.yaml", "--actions", tmp_path / "actions.txt", "--out", tmp_path / "out")
    assert summary(tmp_path / "out")["test"]["trades"] > 500
    expected = plain_ledger(bars, sides, 100_000, 0.5, spread, 3.5, -5)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/equity.csv")["equity"], expected, rtol=1e-9)


def test_a_model_keeps_its_quote_under_another_file_name(barq, write_bars, tmp_path):
    write_bars(tmp_path / "USDJPY.csv", 1500, 1)
    (tmp_path / "yen.yaml").write_text(TINY.replace("bars.csv", "USDJPY.csv"))
    account = sets("market.currency=USD", "market.size={units: 10}")
    barq("run", tmp_path / "yen.yaml", "--out", tmp_path / "run", *account)
    latest = shutil.copy(tmp_path / "USDJPY.csv", tmp_path / "latest.csv")
    first = summary(tmp_path / "run")["split"]["test"]["first"]
    barq("evaluate", tmp_path / "run", "--data", latest, "--from", first, "--out", tmp_path / "again")
    assert summary(tmp_path / "again")["baselines"] == summary(tmp_path / "run")["baselines"]
    assert "assumed_quote" not in codes(tmp_path / "again")


@pytest.mark.parametrize(
    ("name", "setting", "code"),
    [
        ("latest", "market.currency=USD", "assumed_quote"),
        ("EURUSD", "market.size={lots: 0.1}", "suspect_size"),
        ("EURUSD", "market.swap={long: -7, unit: points}", "point_uncertain"),
    ],
)
def test_a_unit_that_is_guessed_is_warned_of(barq, tmp_path, name, setting, code):
    close = 1.1 + np.cumsum(np.random.default_rng(1).normal(0, 1e-3, 300))
    times = pd.date_range("2024-01-01", periods=300, freq="h", name="time")
    pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], close), times).to_csv(tmp_path / f"{name}.csv")
    (tmp_path / "s.yaml").write_text(f"data: {{file: {name}.csv}}")
    (tmp_path / "a.csv").write_text(f"time,action\n{times[100]},buy\n")
    for out, options in (("plain", []), ("guessed", sets(setting))):
        barq("replay", tmp_path / "s.yaml", "--actions", tmp_path / "a.csv", "--out", tmp_path / out, *options)
    assert code in set(codes(tmp_path / "guessed")) - set(codes(tmp_path / "plain"))


def test_predict_warns_of_a_symbol_whose_bars_end_early(barq, basket, tmp_path):
    bars = shutil.copytree(basket / "bars", tmp_path / "bars")
    assert "stale_bars" not in barq("predict", basket / "pooled", "--data", bars).stderr
    (bars / "AAA.csv").write_text("".join((bars / "AAA.csv").read_text().splitlines(keepends=True)[:1000]))
    assert "stale_bars" in barq("predict", basket / "pooled", "--data", bars).stderr


def test_a_pooled_runs_scenario_makes_an_environment(module, basket):
    market = module.MarketEnv.from_scenario(basket / "pooled/scenario.yaml", "test", symbol="AAA")
    assert market.feature_names[-1] == "market.cost"
    assert np.isfinite(market.reset()[0]).all()
