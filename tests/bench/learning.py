"""Checks what the default agent learns on the synthetic markets, and tabulates what each option does there.

A share is the held-out net profit over that of the informed trader. Exits with status 1 if a target is missed.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

WANTED_SHARE = 0.9
MARKETS = ("toll", "echo", "recall")

# Each must earn the wanted share on toll.
OPTIONS: list[dict[str, Any]] = [
    {},
    {"network.encoder": "mlp"},
    {"network.encoder": "conv"},
    {"network.encoder": "resnet"},
    {"agent.all_actions": True},
    {"agent.first_stage": 500},
    {"agent.n_step": 3},
    {"agent.replay.prioritised": True},
    {"agent.dueling": True},
    {"agent.double_q": False},
    {"agent.target": {"tau": 0.01}},
    {"agent.algorithm": "dqn"},
    {"agent.algorithm": "quantile"},
    {"training.pretrain.updates": 1000},
    {"training.optimizer": "adam"},
    {"training.optimizer": "sgd"},
    {"training.schedule.kind": "constant"},
]

# These do not aim at the mean, so they have no target.
CHOICES: list[dict[str, Any]] = [{"agent.choice": choice} for choice in ("cvar", "probability", "mode")]

Target = tuple[str, float, float, float]  # what, the measured value, and its least and greatest allowed


class Barq:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args = args
        self.folder = folder

    def call(self, *words: object) -> str:
        line = [self.args.barq, *map(str, words)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(line)} gave status {done.returncode}:\n{done.stderr}")
        return done.stdout

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def device(self) -> list[str]:
        return ["--device", self.args.device] if self.args.device else []

    def run(self, data: dict[str, Any], settings: dict[str, Any]) -> Path:
        folder = self.new_folder()
        (folder / "scenario.yaml").write_text(json.dumps({"data": data, "features": {"window": 16}}))
        texts = [*self.args.set, *(f"{key}={json.dumps(value)}" for key, value in settings.items())]
        flags = [word for text in texts for word in ("--set", text)]
        self.call("run", folder / "scenario.yaml", "--out", folder / "run", "--quiet", *flags, *self.device())
        return folder / "run"


def summary_of(run: Path) -> dict[str, Any]:
    return dict(json.loads((run / "summary.json").read_text()))


def share_of(run: Path) -> float:
    summary = summary_of(run)
    return float(summary["test"]["net_profit"] / summary["informed"]["net_profit"])


def decisions_of(run: Path) -> list[dict[str, str]]:
    with (run / "decisions.csv").open() as file:
        return list(csv.DictReader(file))


def write_market(path: Path, kind: str, drift: float, lag: int) -> dict[str, str]:
    """Writes 30,000 bars, made apart from barq's own generator, and gives the informed decision at each time."""
    draw = random.Random(lag)
    price, regime, informed = 50.0, 1, {}
    signs = [1] * lag
    rows = ["time,open,high,low,close,volume"]
    for bar in range(30_000):
        mean = {"toll": regime * drift, "echo": signs[-lag] * drift}.get(kind)
        if mean is None:
            mean = -40 if draw.random() < 0.04 else drift
        close = round(price * (1 + 1e-4 * draw.gauss(mean, 6)), 5)
        signs.append(1 if close >= price else -1)
        regime = -regime if draw.random() < 1 / 40 else regime
        upper, lower = abs(draw.gauss(0, 2)), abs(draw.gauss(0, 2))
        if kind == "toll":
            upper, lower = upper + 8 * (regime > 0), lower + 8 * (regime < 0)
        high, low = max(price, close) * (1 + 1e-4 * upper), min(price, close) * (1 - 1e-4 * lower)
        time = (datetime(2019, 1, 1) + timedelta(hours=bar)).isoformat()
        rows.append(f"{time},{price:.5f},{high:.5f},{low:.5f},{close:.5f},{draw.randint(100, 999)}")
        informed[time] = "buy" if (regime if kind == "toll" else signs[-lag]) > 0 else "sell"
        price = close
    path.write_text("\n".join(rows) + "\n")
    return informed


def synthetic_target(barq: Barq, kind: str, seed: int) -> Target:
    share = share_of(barq.run({"synthetic": {"kind": kind}}, {"seed": seed}))
    return f"share on {kind}, seed {seed}", share, WANTED_SHARE, float("inf")


def gamma_zero_target(barq: Barq) -> Target:
    share = share_of(barq.run({"synthetic": {"kind": "toll"}}, {"agent.gamma": 0}))
    return "share on toll at gamma 0", share, -float("inf"), 0.3


def file_target(barq: Barq, kind: str, drift: float, lag: int) -> Target:
    folder = barq.new_folder()
    informed = write_market(folder / "bars.csv", kind, drift, lag)
    run = barq.run({"file": str(folder / "bars.csv")}, {"market.commission.rate": 0.0005 if kind == "toll" else 0})
    lines = [f"{row['time']},{informed[row['time']]}\n" for row in decisions_of(run)]
    (folder / "informed.csv").write_text("time,action\n" + "".join(lines))
    barq.call("replay", run / "scenario.yaml", "--actions", folder / "informed.csv", "--out", folder / "informed")
    share = summary_of(run)["test"]["net_profit"] / summary_of(folder / "informed")["test"]["net_profit"]
    what = f"share on a CSV file of {kind}, drift {drift} bp" + (f", lag {lag}" if kind == "echo" else "")
    return what, share, WANTED_SHARE, float("inf")


def crash_target(barq: Barq, choice: str, action: str, gamma: float) -> Target:
    rows = decisions_of(barq.run({"synthetic": {"kind": "crash"}}, {"agent.choice": choice, "agent.gamma": gamma}))
    share = sum(row["action"] == action for row in rows) / len(rows)
    return f"bars on which {choice} says {action} on crash, gamma {gamma}", share, 0.9, 1


def crash_chance_target(barq: Barq) -> Target:
    bars = barq.new_folder() / "bars.csv"
    write_market(bars, "crash", 4, 1)
    run = barq.run({"file": str(bars)}, {"agent.gamma": 0})
    answer = json.loads(barq.call("predict", run, "--data", bars, "--position", "buy", "--json", *barq.device()))
    masses = zip(answer["atoms"], answer["actions"]["buy"]["probabilities"], strict=True)
    return "learned chance of a crash at gamma 0", sum(mass for atom, mass in masses if atom < -20), 0.02, 0.07


def target_jobs(barq: Barq) -> Iterator[Callable[[], Target]]:
    for seed in range(1, barq.args.markets + 1):
        for kind in MARKETS:
            yield partial(synthetic_target, barq, kind, seed)
    yield partial(gamma_zero_target, barq)
    for kind, drift, lag in (("toll", 2, 1), ("toll", 3.5, 2), ("echo", 4, 2), ("echo", 3, 9), ("echo", 2.5, 14)):
        yield partial(file_target, barq, kind, drift, lag)
    for gamma in (0, 0.9):
        yield partial(crash_target, barq, "mean", "buy", gamma)
        yield partial(crash_target, barq, "cvar", "flat", gamma)
    yield partial(crash_chance_target, barq)


def shares_of_option(barq: Barq, option: dict[str, Any], kind: str) -> tuple[float, float, float]:
    """The policy's share, the median seed's and the worst seed's."""
    run = barq.run({"synthetic": {"kind": kind}}, {"seeds": 8, **option})
    summary = summary_of(run)
    seeds = [seed["test"]["net_profit"] / summary["informed"]["net_profit"] for seed in summary["seeds"]["each"]]
    return share_of(run), statistics.median(seeds), min(seeds)


def print_options(barq: Barq, pool: ThreadPoolExecutor) -> list[Target]:
    rows = [(each, [pool.submit(shares_of_option, barq, each, kind) for kind in MARKETS]) for each in OPTIONS + CHOICES]
    print("Percent of the informed profit: 8 seeds averaged / the median seed / the worst seed\n")
    print(f"| option | {' | '.join(MARKETS)} |\n|{' --- |' * (len(MARKETS) + 1)}")
    targets = []
    for option, cells in rows:
        name = ", ".join(f"`{key}: {json.dumps(value)}`".replace('"', "") for key, value in option.items())
        texts = [" / ".join(f"{100 * share:.0f}" for share in cell.result()) for cell in cells]
        print(f"| {name or 'defaults'} | {' | '.join(texts)} |", flush=True)
        if option and option in OPTIONS:
            targets.append(
                (f"median seed's share on toll with {name}", cells[0].result()[1], WANTED_SHARE, float("inf"))
            )
    print()
    return targets


def print_targets(targets: list[Target]) -> bool:
    print("| target | measured | met |\n| --- | --- | --- |")
    for what, value, least, most in targets:
        print(f"| {what} | {value:.1%} | {'yes' if least <= value <= most else 'NO'} |")
    print(flush=True)
    return all(least <= value <= most for _, value, least, most in targets)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--barq", default="build/barq")
    parser.add_argument("--device")
    parser.add_argument("--parts", nargs="+", choices=["targets", "options"], default=["targets", "options"])
    parser.add_argument("--markets", type=int, default=3, help="histories of each kind for the targets")
    parser.add_argument("--jobs", type=int, default=8, help="processes at a time")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed on to barq")
    args = parser.parse_args()

    met = True
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        barq = Barq(args, Path(folder))
        barq.run({"synthetic": {"kind": "toll"}}, {"training.updates": 1})  # fills the driver's kernel cache
        if "targets" in args.parts:
            met &= print_targets(list(pool.map(lambda job: job(), target_jobs(barq))))
        if "options" in args.parts:
            met &= print_targets(print_options(barq, pool))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
