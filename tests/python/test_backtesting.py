"""barq replay against backtesting.py, where their rules agree: no spread, whole units, fills at the next open."""

import json

import numpy as np
import pandas as pd
import pytest
from backtesting import Backtest, Strategy

BARS = 4000
CASH = 1_000_000
COMMISSION = 0.0002
SIDES = {"buy": 1, "sell": -1, "flat": 0}
COLUMNS = ["Open", "High", "Low", "Close"]


@pytest.fixture(params=["eurusd-h1-mt5-export.csv", "xauusd-h1-mt5-export.csv", "random walk"])
def bars(request, tmp_path, write_bars):
    if request.param == "random walk":
        table = pd.read_csv(write_bars(tmp_path / "walk.csv", BARS))
        times, prices = table["time"], table[[name.lower() for name in COLUMNS]]
    else:
        table = pd.read_csv(request.getfixturevalue("real_data") / "history" / request.param, sep="\t").tail(BARS)
        times, prices = table["<DATE>"] + " " + table["<TIME>"], table[[f"<{name.upper()}>" for name in COLUMNS]]
    return pd.DataFrame(prices.to_numpy(), index=pd.to_datetime(times.to_numpy()), columns=COLUMNS)


def random_decisions(bars):
    """Actions by bar. backtesting.py skips the first bar and closes out at another price, so both ends stay flat."""
    random = np.random.default_rng(1)
    # It also refuses an order whose levels do not enclose the last close. Held positions still cross the wide gaps.
    gaps = (bars["Open"].shift(-1) - bars["Close"]).abs().to_numpy() / bars["Close"].iloc[0]
    chosen = (bar for bar in range(1, BARS - 5) if random.random() < 0.15 and gaps[bar] < 0.005)
    decisions = {bar: random.choice(list(SIDES)) for bar in chosen}
    return decisions | {BARS - 5: "flat"}


def run_backtesting(bars, decisions, units, stop, target):
    opens = bars["Open"].to_numpy()

    class Replay(Strategy):
        def init(self):
            pass

        def next(self):
            bar = len(self.data) - 1
            held = np.sign(self.position.size)
            side = SIDES[decisions[bar]] if bar in decisions else held
            if side == held:
                return
            self.position.close()
            if side != 0:
                # Its levels are prices and barq's are distances from the fill.
                fill = opens[bar + 1]
                levels = {"sl": fill - side * stop, "tp": fill + side * target} if stop else {}
                (self.buy if side > 0 else self.sell)(size=units, **levels)

    return Backtest(bars, Replay, cash=CASH, commission=COMMISSION).run()


def run_replay(barq, folder, bars, decisions, market):
    time_format = "%Y-%m-%dT%H:%M:%S"
    bars.to_csv(folder / "bars.csv", index_label="time", date_format=time_format)
    rows = (f"{bars.index[bar].strftime(time_format)},{action}\n" for bar, action in decisions.items())
    (folder / "actions.csv").write_text("time,action\n" + "".join(rows))
    (folder / "scenario.yaml").write_text(json.dumps({"data": {"file": "bars.csv"}, "market": market}))
    barq("replay", folder / "scenario.yaml", "--actions", folder / "actions.csv", "--out", folder / "out")
    trades = pd.read_csv(folder / "out" / "trades.csv", parse_dates=["entry_time", "exit_time"])
    return trades, json.loads((folder / "out" / "summary.json").read_text())["test"]


@pytest.mark.parametrize("with_stops", [False, True])
def test_trades_and_equity_match_backtesting(barq, tmp_path, bars, with_stops):
    price = float(bars["Close"].iloc[0])
    units = round(100_000 / price)
    # Off the price grid, so that rounding never decides whether a level is touched.
    stop, target = (price * 0.0051234567, price * 0.0061234567) if with_stops else (None, None)
    market = {"cash": CASH, "size": {"units": units}, "commission": {"rate": COMMISSION}}
    decisions = random_decisions(bars)

    expected = run_backtesting(bars, decisions, units, stop, target)
    trades, figures = run_replay(barq, tmp_path, bars, decisions, market | {"stop_loss": stop, "take_profit": target})

    theirs = expected["_trades"]
    assert len(trades) == len(theirs) > 200
    assert list(trades["entry_time"]) == list(theirs["EntryTime"])
    assert list(trades["exit_time"]) == list(theirs["ExitTime"])
    assert list(trades["side"].map(SIDES) * trades["units"]) == list(theirs["Size"])
    np.testing.assert_allclose(trades["entry_price"], theirs["EntryPrice"], rtol=1e-9)
    np.testing.assert_allclose(trades["exit_price"], theirs["ExitPrice"], rtol=1e-9)
    np.testing.assert_allclose(trades["profit"], theirs["PnL"], rtol=1e-8, atol=1e-6)
    assert CASH + figures["net_profit"] == pytest.approx(expected["Equity Final [$]"], rel=1e-12)
    assert figures["max_drawdown"] == pytest.approx(-expected["Max. Drawdown [%]"] / 100, rel=1e-6)
    if with_stops:
        assert {"stop_loss", "take_profit", "decision"} <= set(trades["exit_reason"])
