"""`barq export --mql5`: the generated source runs in a stand-in terminal, and is compared with barq's own results."""

import itertools
import json
import re
import shutil

import numpy as np
import onnx
import pandas as pd
import pytest
import yaml
from studies import TINY, make_scenario, rows, sets, summary, train_restless
from terminal import DONE, PLACED, REJECTED, TIMEOUT, Position, Terminal, compile_expert, read_rates

FX = {"contract_size": 100000, "lot_step": 0.01, "min_spread": 0.00001}
GROUPS = ["candle", "volume", "clock", "rsi", "cci", "atr", "macd"]
REAL = {
    "forecast": {
        "features": {"set": GROUPS},
        "agent": {"forecast": True},
        "market": {**FX, "size": {"lots": 0.1}, "stop_loss": {"atr": 2}, "take_profit": {"atr": 3}},
    },
    "plain": {
        "features": {"set": GROUPS, "volatility_scaled": ["macd"]},
        "market": {
            **FX,
            "size": {"fraction": 3},
            "take_profit": 0.002,
            "commission": {"per_lot": 0.5},
        },
    },
    "pooled": {
        "agent": {"forecast": True},
        "market": {**FX, "size": {"volatility": 0.2}, "leverage": 3, "symbols": {"XAUUSD": {"contract_size": 100}}},
    },
}


def seconds(time):
    return int(np.datetime64(time, "s").astype(int))


def export(barq, run, folder, *options):
    barq("export", run, "--mql5", folder, *options)
    compile_expert(folder)


def held_out(rates, run):
    """The bars at whose opens the run's decisions are taken."""
    first = seconds(rows(run / "decisions.csv")[0]["time"])
    return range(np.searchsorted(rates["time"], first) + 1, len(rates))


def decisions(run):
    return {seconds(row["time"]): row["action"] for row in rows(run / "decisions.csv")[:-1]}


def check_against(terminal, run, prices=True):
    """At least 99.9% of the decisions are barq's, and so is each trade between equal decisions."""
    times, found, wanted = terminal.rates["time"], terminal.signals(), decisions(run)
    assert found.keys() == wanted.keys()
    differing = np.array([time for time in wanted if found[time] != wanted[time]])
    assert len(differing) <= 0.001 * len(wanted)

    def agreed(entry, leaving):
        return not np.any((differing >= times[entry - 2]) & (differing <= times[leaving]))

    ours, theirs = [], []
    for row in rows(run / "trades.csv"):
        entry, leaving = (np.searchsorted(times, seconds(row[key])) for key in ("entry_time", "exit_time"))
        if row["exit_reason"] != "end" and agreed(entry, leaving):
            numbers = (float(row[key]) for key in ("units", "entry_price", "exit_price"))
            theirs.append((1 if row["side"] == "buy" else -1, entry, leaving, *numbers))
    for one in terminal.closed:
        if agreed(one.entry_bar, one.exit_bar):
            ours.append((one.side, one.entry_bar, one.exit_bar, one.lots * terminal.contract, one.entry, one.exit))
    print(f"{len(wanted) - len(differing)} of {len(wanted)} decisions equal; {len(theirs)} trades compared")
    assert len(theirs) >= 20
    assert [trade[:3] for trade in ours] == [trade[:3] for trade in theirs]
    ours, theirs = np.array(ours), np.array(theirs)
    np.testing.assert_allclose(ours[:, 3:5], theirs[:, 3:5], rtol=1e-9)
    if prices:  # A broker's stop lies on the price grid, and barq's need not.
        np.testing.assert_allclose(ours[:, 5], theirs[:, 5], rtol=0, atol=terminal.point)


@pytest.fixture
def real(made_once, barq, real_data):
    """real(name) gives a folder with EURUSD.csv, the expert/ of a run, and judged/, barq's result on its last bars."""

    def make(folder, name):
        for symbol, file in (("EURUSD", "eurusd-h1-mt5-export.csv"), ("XAUUSD", "xauusd-h1-mt5-export.csv")):
            period = sets("data.from=2022-01-01", "data.to=2023-12-31")
            barq("data", real_data / "history" / file, *period, "--write", folder / f"{symbol}.csv")
        scenario = yaml.safe_load(TINY) | {"market": {}, "split": {"test": 0.1}}
        scenario["data"] = {"files": ["EURUSD.csv", "XAUUSD.csv"]} if name == "pooled" else {"file": "EURUSD.csv"}
        for section, keys in REAL[name].items():
            scenario[section] |= keys
        (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
        train_restless(barq, folder / "scenario.yaml", folder / "run")
        start = summary(folder / "run")["split"]["test"]["first"]
        barq("evaluate", folder / "run", "--data", folder / "EURUSD.csv", "--from", start, "--out", folder / "judged")
        export(barq, folder / "run", folder / "expert")

    return lambda name: made_once(f"expert-{name}", lambda folder: make(folder, name))


@pytest.mark.parametrize("hedging", [False, True], ids=["netting", "hedging"])
@pytest.mark.parametrize("name", REAL)
def test_it_trades_real_held_out_bars_as_barq_does(real, name, hedging):
    folder = real(name)
    rates = read_rates(folder / "EURUSD.csv")
    commission = REAL[name]["market"].get("commission", {}).get("per_lot", 0)
    terminal = Terminal(folder / "expert", rates, hedging, min_spread=FX["min_spread"], commission_per_lot=commission)
    # barq traded this symbol alone, so it had the whole account's volatility.
    assert terminal.attach(AllowTrading=True, **({"Size": 0.2} if name == "pooled" else {})), terminal.log
    check_against(terminal.play(held_out(rates, folder / "judged")), folder / "judged")
    assert {code for _, _, code in terminal.requests} == {DONE}


def test_a_pooled_model_shares_its_size_and_serves_another_chart(barq, real, tmp_path):
    folder = real("pooled")
    assert "input double Size = 0.1;" in (folder / "expert/expert.mq5").read_text()
    assert '"XAUUSD": ContractSize = 100\n' in (folder / "expert/expert.install.md").read_text()
    barq(
        "evaluate", folder / "run", "--data", folder / "XAUUSD.csv", "--from", "2023-11-15", "--out", tmp_path / "gold"
    )
    rates = read_rates(folder / "XAUUSD.csv")
    terminal = Terminal(folder / "expert", rates, digits=2, contract=100, min_spread=FX["min_spread"])
    assert terminal.attach(AllowTrading=True, Size=0.2)
    check_against(terminal.play(held_out(rates, tmp_path / "gold")), tmp_path / "gold")


@pytest.mark.parametrize("name", ["forecast", "plain"])
@pytest.mark.parametrize("still", [0, 20, 400])
def test_probabilities_are_barqs_also_after_bars_that_stand_still(barq, real, tmp_path, name, still):
    frame = pd.read_csv(real(name) / "EURUSD.csv").head(601)
    frame.loc[600 - still :, ["open", "high", "low", "close", "volume"]] = [1.10007] * 4 + [0]
    frame.head(600).to_csv(tmp_path / "closed.csv", index=False)
    frame.to_csv(tmp_path / "chart.csv", index=False)
    wanted = json.loads(barq("predict", real(name) / "run", "--data", tmp_path / "closed.csv", "--json").stdout)
    terminal = Terminal(real(name) / "expert", read_rates(tmp_path / "chart.csv"))
    assert terminal.attach()
    assert terminal.play([600]).signals() == {seconds(wanted["time"]): wanted["action"]}
    probabilities = [wanted["actions"][action]["probabilities"] for action in ("buy", "sell", "flat")]
    np.testing.assert_allclose(terminal.probabilities, np.ravel(probabilities), rtol=0, atol=1e-6)


def test_a_forecast_whose_encoder_has_won_decides_the_same(barq, echo, tmp_path):
    export(barq, echo / "run", tmp_path)
    rates = read_rates(echo / "bars.csv")
    terminal = Terminal(tmp_path, rates)
    assert terminal.attach()
    assert terminal.play(held_out(rates, echo / "run")).signals() == decisions(echo / "run")


@pytest.fixture
def walk(made_once, barq, write_bars):
    """A folder with bars.csv, run/ and expert/, of an agent that reads the clock and trades 0.1 lots with a stop."""

    def make(folder):
        market = "market={spread: 0.00002, contract_size: 100000, size: {lots: 0.1}, stop_loss: {atr: 0.8}}"
        train_restless(barq, make_scenario(folder, write_bars), folder / "run", market, "features.set=[candle, clock]")
        export(barq, folder / "run", folder / "expert")

    return made_once("expert-walk", make)


@pytest.fixture
def terminal(walk):
    return Terminal(walk / "expert", read_rates(walk / "bars.csv"), min_spread=0.00002)


@pytest.fixture
def bars(walk, terminal):
    return held_out(terminal.rates, walk / "run")


def test_it_only_logs_until_trading_is_turned_on(walk, terminal, bars):
    assert terminal.attach()
    assert terminal.play(bars).signals() == decisions(walk / "run")
    assert (terminal.requests, terminal.variables) == ([], {})


def test_the_clock_offset_undoes_the_servers_clock(walk, terminal, bars):
    terminal.rates["time"] += 19800
    wanted = list(decisions(walk / "run").values())
    for offset, same in ((5.5, True), (0.0, False)):
        terminal.log.clear()
        assert terminal.attach(ClockOffset=offset)
        assert (list(terminal.play(bars).signals().values()) == wanted) == same


@pytest.mark.parametrize("hedging", [False, True], ids=["netting", "hedging"])
def test_restarts_change_nothing(walk, terminal, bars, hedging):
    terminal.hedging = hedging
    with_position = 0
    assert terminal.attach(AllowTrading=True)
    for bar in bars:
        terminal.play([bar])
        if bar % 9 == 0:
            with_position += len(terminal.positions)
            assert terminal.attach(AllowTrading=True)
            terminal.tick(terminal.time + 1, terminal.bid)
    assert with_position > 3
    check_against(terminal, walk / "run")


def test_a_position_is_taken_over_without_the_terminals_variables(terminal, bars):
    assert terminal.attach(AllowTrading=True)
    bars = iter(bars)
    while not terminal.positions:
        terminal.play([next(bars)])
    (position,) = terminal.positions.values()
    stop, terminal.flushed = position.stop, {}
    assert terminal.attach(AllowTrading=True)
    terminal.answers = itertools.repeat(REJECTED)
    terminal.tick(terminal.time + 1, terminal.bid)
    assert terminal.log[-1].count("holding flat") == 0
    assert (list(terminal.positions.values()), position.stop) == ([position], stop)
    assert abs(position.entry - stop) in terminal.variables.values()


def test_stops_hold_where_the_broker_wants_them_further_out(walk, terminal, bars):
    terminal.stops_level = 300
    assert terminal.attach(AllowTrading=True)
    check_against(terminal.play(bars), walk / "run", prices=False)
    assert any("reached the stop" in line for line in terminal.log)
    assert {code for _, _, code in terminal.requests} == {DONE}


def test_stops_that_the_broker_deletes_are_put_back(walk, terminal, bars):
    assert terminal.attach(AllowTrading=True)
    for bar in bars:
        assert all(position.stop for position in terminal.play([bar]).positions.values())
        for position in terminal.positions.values():
            position.stop = 0
    check_against(terminal, walk / "run", prices=False)


@pytest.mark.parametrize("answer", [REJECTED, PLACED, TIMEOUT], ids=["rejected", "placed", "timeout"])
def test_an_order_that_is_not_filled_at_once_ends_in_one_position(terminal, bars, answer):
    terminal.hedging = True
    terminal.answers = iter([answer])
    assert terminal.attach(AllowTrading=True, StopLossAtr=0.0)
    bars = iter(bars)
    while not terminal.requests:
        terminal.play([next(bars)])
    assert [code for _, _, code in terminal.requests] == ([REJECTED, DONE] if answer == REJECTED else [answer])
    assert len(terminal.positions) == 1


def test_a_refused_close_opens_nothing_and_is_not_repeated_on_each_tick(terminal, bars):
    terminal.hedging = True
    terminal.answers = itertools.chain([DONE], itertools.repeat(REJECTED))
    assert terminal.attach(AllowTrading=True, StopLossAtr=0.0)
    bars = iter(bars)
    while len(terminal.requests) < 2:
        terminal.play([next(bars)])
    before = len(terminal.requests)
    for _ in range(600):
        terminal.tick(terminal.time + 1, terminal.bid)
    assert 1 <= len(terminal.requests) - before < 10
    assert {kind for _, kind, _ in terminal.requests[1:]} == {"close"}


@pytest.mark.parametrize(("size", "lots"), [(0.37, {0.3}), (7.0, {5}), (0.05, set())])
def test_volumes_keep_to_the_brokers_steps(terminal, bars, size, lots):
    terminal.volume_step, terminal.volume_max = 0.1, 5
    assert terminal.attach(AllowTrading=True, Size=size)
    assert {position.lots for position in terminal.play(bars[:60]).closed} == lots
    assert any("below the broker's least" in line for line in terminal.log) == (not lots)


def test_long_only_never_sells(barq, walk, terminal, bars, tmp_path):
    assert "sell" in decisions(walk / "run").values()
    start = ("--from", rows(walk / "run/decisions.csv")[0]["time"])
    barq(
        "evaluate", walk / "run", "--data", walk / "bars.csv", *start, *sets("market.long_only=true"), "--out", tmp_path
    )
    assert terminal.attach(LongOnly=True)
    assert terminal.play(bars).signals() == decisions(tmp_path)


@pytest.mark.parametrize("hedging", [False, True], ids=["netting", "hedging"])
def test_other_positions_are_left_alone(walk, terminal, bars, hedging):
    terminal.hedging = hedging
    others = {-1: Position(1, 0.5), -2: Position(-1, 0.5, on_chart=False)}
    terminal.positions |= others
    assert terminal.attach(AllowTrading=True)
    assert others.items() <= terminal.play(bars).positions.items()
    if hedging:
        check_against(terminal, walk / "run")
    else:
        assert terminal.requests == []
        assert any("not this expert's" in line for line in terminal.log)


def test_it_waits_for_enough_history(terminal):
    terminal.oldest = 100
    assert terminal.attach(AllowTrading=True)
    assert (terminal.play([100, 101, 356]).signals(), terminal.requests) == ({}, [])
    assert sum("the last 257 closed bars" in line for line in terminal.log) == 3
    assert len(terminal.play([357]).signals()) == 1


def test_it_refuses_another_period_and_another_lot(terminal):
    terminal.period = "M15"
    assert not terminal.attach()
    terminal.period, terminal.contract = "H1", 100
    assert not terminal.attach()
    assert "trained on H1 bars" in terminal.log[0]
    assert "Set ContractSize" in terminal.log[1]


def test_it_stops_if_the_model_disagrees_with_the_examples(walk, terminal, tmp_path):
    terminal.folder = shutil.copytree(walk / "expert", tmp_path / "expert")
    model = onnx.load(terminal.folder / "expert.onnx")
    onnx.checker.check_model(model, full_check=True)
    next(tensor for tensor in model.graph.initializer if tensor.name == "scaler.centre").float_data[0] += 1
    onnx.save(model, terminal.folder / "expert.onnx")
    assert not terminal.attach()
    assert "disagrees" in terminal.log[0]


def test_the_header_states_the_verdict_and_names_stay_text(barq, walk, tmp_path):
    def header(source, *options):
        barq("export", source, "--mql5", tmp_path / 'Мой "робот" 1', *options)
        return re.search("Verdict: (.*)", (tmp_path / 'Мой "робот" 1/1.mq5').read_text("ascii"))[1]

    run = shutil.copytree(walk / "run", tmp_path / "run")
    result = summary(run)
    result["data"]["name"] = name = "é\n#error @NAME@ \\"
    (run / "summary.json").write_text(json.dumps(result))
    assert header(run) == f'"{result["verdict"]["label"]}" on the held-out bars of {json.dumps(name)}.'
    assert "other settings" in header(run, "--choice", "cvar")
    assert header(shutil.copy(run / "model.safetensors", tmp_path)).startswith("unknown")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (["features.extra=[mood]"], 'reads the column "mood"'),
        (["data.resample=5h"], "no chart of that period"),
        (["network.hidden=[4096, 4096]", "training.batch=2", "split.test=0.02"], "at most 128 MB"),
    ],
    ids=["column", "period", "size"],
)
def test_a_model_that_a_terminal_cannot_run_is_refused(barq, write_bars, tmp_path, settings, reason):
    scenario = make_scenario(tmp_path, write_bars, bars=600)
    first, *lines = (tmp_path / "bars.csv").read_text().splitlines()
    (tmp_path / "bars.csv").write_text("\n".join([f"{first},mood", *(f"{line},{line[-1]}" for line in lines)]))
    barq("run", scenario, *sets("training.updates=1", *settings), "--out", tmp_path / "run")
    assert reason in barq("export", tmp_path / "run", "--mql5", tmp_path / "expert", status=2).stderr
    assert not (tmp_path / "expert").exists()
