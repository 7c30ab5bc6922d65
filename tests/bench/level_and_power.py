"""Measures the verdict's level and power: how often `barq replay` says `edge` of luck, and of a known Sharpe ratio.

Prices have fat tails, clustered volatility, busy and quiet hours, and jumps that stops cannot catch. Exits with status
1 if a row misses its target.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
STEPS = 6  # prices within a bar
YEARLY_VOLATILITY = 0.15
COMMISSION = 0.00001  # a side; higher costs would hide a false edge
SEARCH = {"space": {"agent.gamma": [0, 0.5, 0.9, 0.99], "agent.atoms": list(range(11, 27))}}
ONE_IN_100 = NormalDist().inv_cdf(0.99)


@dataclass(frozen=True)
class Session:
    hours: tuple[int, ...]
    variances: tuple[float, ...]  # of each bar of the day, relative
    night: float  # the share of a day's variance that falls between sessions
    hold: float  # bars for which a signal lasts, on average


SESSIONS = {
    "daily": Session((0,), (1,), 0.2, 5),
    "stock hours": Session(tuple(range(9, 16)), (4, 2, 1, 0.7, 0.8, 1, 2), 0.2, 14),
    "24 hours": Session(tuple(range(24)), (0.4,) * 7 + (1.4,) * 5 + (2.2,) * 4 + (0.9,) * 4 + (0.3,) * 4, 0, 24),
}


@dataclass(frozen=True)
class Row:
    name: str
    years: float
    sharpe: float = 0
    stops: bool = False
    rising: bool = False
    search: bool = False
    least_power: float = 0


ROWS = (
    Row("noise", 1.5),
    Row("noise, with stops", 1.5, stops=True),
    Row("long or flat without skill, in a rising market", 1.5, rising=True),
    Row("Sharpe 2, 1.5 years", 1.5, 2, least_power=0.4),
    Row("the same after a search of 64 trials", 1.5, 2, search=True, least_power=0.4),
    Row("Sharpe 2, 5 years", 5, 2, least_power=0.9),
    Row("Sharpe 2.67, which 1.5 years call detectable", 1.5, 2.67, least_power=0.7),
)


@cache
def bar_times(session: Session, years: float) -> list[str]:
    days = np.busday_offset("2015-01-05", np.arange(round(261 * years)))
    return [f"{day}T{hour:02}:00:00" for day in days for hour in session.hours]


def random_sides(random: np.random.Generator, count: int, hold: float) -> Floats:
    return np.where(np.cumsum(random.random(count) < 1 / hold) % 2 == random.integers(2), 1.0, -1.0)


def noise(random: np.random.Generator, session: Session, days: int) -> Floats:
    """[bar, the gap before it and then its steps], as returns with a mean of 0."""
    shocks = random.normal(0, 0.35 * np.sqrt(1 - 0.97**2), days + 200)
    level = np.exp(np.convolve(shocks, 0.97 ** np.arange(201), "valid"))
    level /= np.sqrt(np.mean(level**2))
    shares = np.zeros((len(session.hours), 1 + STEPS))
    shares[:, 1:] = np.array(session.variances)[:, None] / sum(session.variances) * (1 - session.night) / STEPS
    shares[0, 0] = session.night
    scale = (level[:, None, None] * np.sqrt(shares / 261) * YEARLY_VOLATILITY).reshape(-1, 1 + STEPS)
    return np.asarray(scale * random.standard_t(4, scale.shape) / np.sqrt(2))


def sides_without_skill(random: np.random.Generator, close: Floats, hold: float) -> Floats:
    """Coin flips, or following or fading the distance from a moving average."""
    if random.random() < 1 / 3:
        return random_sides(random, len(close), max(2, hold * random.uniform(0.2, 2)))
    length = round(hold * random.uniform(1, 8))
    average = np.convolve(np.r_[np.full(length - 1, close[0]), close], np.ones(length) / length, "valid")
    return np.where(close > average, 1.0, -1.0) * (1.0 if random.random() < 0.5 else -1.0)


def write_case(folder: Path, row: Row, session: Session, random: np.random.Generator) -> None:
    times = bar_times(session, row.years)
    year = 261 * len(session.hours)
    moves = noise(random, session, len(times) // len(session.hours))
    sides = random_sides(random, len(times), session.hold)
    deviation = YEARLY_VOLATILITY / np.sqrt(year)
    if row.sharpe:
        drift = row.sharpe / np.sqrt(year) * deviation + 2 * COMMISSION / session.hold
        moves[1:, 1:] += sides[:-1, None] * drift / STEPS
    if row.rising:
        moves[:, 1:] += 3 / np.sqrt(year) * deviation / STEPS
    prices = 100 * np.cumprod(1 + moves).reshape(moves.shape)
    if not row.sharpe:
        sides = sides_without_skill(random, prices[:, -1], session.hold)

    market: dict[str, Any] = {"commission": {"rate": COMMISSION}, "long_only": row.rising}
    if row.stops:
        market["stop_loss"] = {"atr": float(random.choice([0.1, 0.25, 0.5, 1, 2]))}
        if random.random() < 0.5:
            market["take_profit"] = {"atr": float(random.choice([0.25, 1, 4]))}
    scenario = {"data": {"file": "bars.csv"}, "market": market} | ({"tune": SEARCH} if row.search else {})
    (folder / "scenario.yaml").write_text(json.dumps(scenario))

    columns = (prices[:, 0], prices.max(axis=1), prices.min(axis=1), prices[:, -1])
    lines = map("{},{:.5f},{:.5f},{:.5f},{:.5f}\n".format, times, *(column.tolist() for column in columns))
    (folder / "bars.csv").write_text("time,open,high,low,close\n" + "".join(lines))
    lines = map("{},{}\n".format, times, np.where(sides > 0, "buy", "sell").tolist())
    (folder / "decisions.csv").write_text("time,action\n" + "".join(lines))


def judge(barq: str, row: Row, bars: str, seed: int) -> list[str]:
    """The label, `ideal` if a plain test of the Sharpe ratio at 1% passes, and then the tests that failed."""
    random = np.random.default_rng([seed, zlib.crc32(f"{row.name}, {bars}".encode())])
    with tempfile.TemporaryDirectory() as folder:
        write_case(Path(folder), row, SESSIONS[bars], random)
        line = [barq, "replay", "scenario.yaml", "--actions", "decisions.csv", "--out", "out"]
        done = subprocess.run(
            line, cwd=folder, env=os.environ | {"XDG_STATE_HOME": folder}, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{row.name}, {bars}, seed {seed}: status {done.returncode}\n{done.stderr}")
        summary = json.loads((Path(folder) / "out" / "summary.json").read_text())
    words = [summary["verdict"]["label"]]
    if (summary["test"]["sharpe"] or 0) * np.sqrt(row.years) > ONE_IN_100:
        words += ["ideal", *(f"failed {test['name']}" for test in summary["verdict"]["tests"] if not test["passed"])]
    return words


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--barq", default="build/barq")
    parser.add_argument("--noise-cases", type=int, default=1000)
    parser.add_argument("--edge-cases", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--rows", type=int, nargs="+", default=range(len(ROWS)), help="numbers, from 0")
    parser.add_argument("--jobs", type=int, help="processes at a time")
    parser.add_argument("--failures", action="store_true", help="count the tests that failed where a plain one passed")
    args = parser.parse_args()

    print("Percent of cases: `edge` / `fragile` (a plain test of the Sharpe ratio at 1%)\n")
    print(f"| decisions | cases | {' | '.join(SESSIONS)} |\n|{' --- |' * (len(SESSIONS) + 2)}")
    missed = False
    with ProcessPoolExecutor(args.jobs) as pool:
        for row in (ROWS[number] for number in args.rows):
            cases = args.edge_cases if row.sharpe else args.noise_cases
            cells = []
            for bars in SESSIONS:
                seeds = range(args.first_seed, args.first_seed + cases)
                judged = pool.map(partial(judge, str(Path(args.barq).resolve()), row, bars), seeds, chunksize=10)
                counts = Counter(word for words in judged for word in words)
                edge, fragile, ideal = (counts[word] / cases for word in ("edge", "fragile", "ideal"))
                missed |= edge < row.least_power if row.sharpe else max(edge, fragile) > 0.015
                cells.append(f"{100 * edge:.1f} / {100 * fragile:.1f} ({100 * ideal:.1f})")
                if args.failures:
                    print(f"{row.name}, {bars}: {dict(counts.most_common())}", file=sys.stderr)
            print(f"| {row.name} | {cases} | {' | '.join(cells)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
