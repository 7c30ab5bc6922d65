"""Measures studies of many symbols, with default settings. Exits with status 1 where a target is missed.

real     the held-out results and the time on fx-h4, futures-d1 and stocks-d1
scale    time and host memory for 50 and 500 symbols of 5,000 bars
noise    the verdicts on baskets of correlated random walks
folds    host memory for 10 and 95 folds of 500,000 bars
"""

import argparse
import os
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timed_run import add_options, run

ROOT = Path(__file__).resolve().parents[2]
WALKS = {"data": {"files": "."}, "market": {"size": {"volatility": 0.1}, "commission": {"rate": 0.00005}}}
STOCKS = {
    "data": {"files": "stocks-d1", "adjusted": True},
    "market": WALKS["market"] | {"commission": {"rate": 0.0002}},
}


def write_walks(folder: Path, symbols: int, bars: int, seed: int) -> None:
    """Daily walks with heavy tails, at several scales, whose moves correlate at 0.6."""
    random = np.random.default_rng(seed)
    common = random.standard_t(5, (bars, 4))
    days = pd.bdate_range("2000-01-03", periods=bars)
    for symbol in range(symbols):
        steps = (0.6**0.5 * common + 0.4**0.5 * random.standard_t(5, (bars, 4))) * random.uniform(0.001, 0.006)
        path = 100 * np.cumprod(1 + steps.ravel()).reshape(bars, 4)
        prices = {"open": path[:, 0], "high": path.max(1), "low": path.min(1), "close": path[:, -1]}
        pd.DataFrame(prices, days).round(5).to_csv(folder / f"S{symbol:03}.csv", index_label="date")


def real(args: argparse.Namespace, folder: Path) -> bool:
    print("| set | held out | Sharpe | holding | `trend` | trades | verdict | seconds | CPU seconds |")
    print("|" + " --- |" * 9)
    scenarios = ROOT / "scenarios"
    sets: dict[str, Path | dict[str, Any]] = {
        "fx-h4": scenarios / "fx-basket.yaml",
        "futures-d1": scenarios / "futures-basket.yaml",
        "stocks-d1": STOCKS,
    }
    met = True
    for name in args.sets:
        with tarfile.open(args.data / f"sets/{name}.tar.xz") as archive:
            archive.extractall(folder)
        done = run(args, folder, sets[name], "--data", str(folder / name))
        found, test = done.summary, done.summary["split"]["test"]
        traders = [found["test"], found["baselines"]["buy_and_hold"], found["baselines"]["trend"]]
        ratios = " | ".join("none" if one["sharpe"] is None else f"{one['sharpe']:.2f}" for one in traders)
        print(
            f"| {name} | {test['first'][:10]} to {test['last'][:10]} | {ratios} | {found['test']['trades']:,} "
            f"| `{found['verdict']['label']}` | {done.seconds:.1f} | {done.cpu_seconds:.1f} |",
            flush=True,
        )
        met &= name != "futures-d1" or done.seconds < (10 if found["device"]["type"] == "gpu" else 300)
    return met


def scale(args: argparse.Namespace, folder: Path) -> bool:
    print("| symbols | seconds | CPU seconds | host MB | report MB |\n|" + " --- |" * 5)
    runs = []
    for symbols in (50, 500):
        write_walks(folder, symbols, 5000, seed=1)
        runs.append(done := run(args, folder, WALKS))
        print(
            f"| {symbols} | {done.seconds:.1f} | {done.cpu_seconds:.1f} | {done.megabytes:.0f} "
            f"| {done.report_megabytes:.1f} |",
            flush=True,
        )
    few, many = runs
    return many.megabytes < 2000 and many.report_megabytes < 5 and many.seconds < 12 * few.seconds


def noise(args: argparse.Namespace, folder: Path) -> bool:
    def label(seed: int) -> str:
        own = folder / str(seed)
        own.mkdir()
        write_walks(own, 8, 2500, seed)
        return str(run(args, own, WALKS).summary["verdict"]["label"])

    with ThreadPoolExecutor(args.jobs) as pool:
        labels = Counter(pool.map(label, range(args.baskets)))
    print(f"{args.baskets} baskets of 8 symbols and 2,500 bars: {dict(labels)}")
    return labels["edge"] <= 0.03 * args.baskets


def folds(args: argparse.Namespace, folder: Path) -> bool:
    megabytes = []
    for test in ("94mo", "10mo"):
        split = {"walk_forward": {"train": "1y", "validation": "1mo", "test": test}}
        scenario = {"data": {"synthetic": {"kind": "noise", "bars": 500_000}}, "split": split, "seeds": 1}
        done = run(args, folder, scenario | {"network": {"encoder": "mlp"}, "training": {"updates": 10}})
        print(f"{len(done.summary['split']['folds'])} folds: {done.megabytes:.0f} MB, {done.cpu_seconds:.0f} CPU s")
        megabytes.append(done.megabytes)
    return megabytes[1] < 1.5 * megabytes[0]


def main() -> int:
    parts: dict[str, Callable[[argparse.Namespace, Path], bool]] = {
        part.__name__: part for part in (real, scale, noise, folds)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, default=os.environ.get("BARQ_TEST_DATA", ROOT.parent / "shared/data"))
    parser.add_argument("--sets", nargs="+", default=["fx-h4", "futures-d1", "stocks-d1"])
    parser.add_argument("--baskets", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1, help="baskets of noise at a time")
    add_options(parser)
    args = parser.parse_args()
    met = True
    for name in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            met &= parts[name](args, Path(folder))
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
