"""What the Python module costs beside the command line. Run `pip install .` first, on an idle machine.

Exits with 1 when a run takes over 5% longer than the program's, or 1,000,000 bars take over 1 s to go in.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import barq
import numpy as np
import pandas as pd


def random_walk(count: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    close = 1.2 * np.exp(np.cumsum(random.normal(0, 2e-4, count)))
    opening = np.r_[1.2, close[:-1]]
    shadows = random.exponential(1e-4, (2, count))
    high, low = np.maximum(opening, close) + shadows[0], np.minimum(opening, close) - shadows[1]
    columns = {"open": opening, "high": high, "low": low, "close": close, "volume": random.integers(1, 999, count)}
    return pd.DataFrame(columns, index=pd.date_range("2015-01-05", periods=count, freq="5min", name="time")).round(5)


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """On the wall, and of this process and its children on the CPU."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def medians(name: str, times: list[tuple[float, float]]) -> tuple[float, float]:
    wall, cpu = map(statistics.median, zip(*times, strict=True))
    print(f"{name:<28}{wall:8.2f} s, and {cpu:.2f} s of CPU time")
    return wall, cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--barq", default="barq", help="the program, built as the module was")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore", barq.DataWarning)

    large = random_walk(1_000_000)
    intake, _ = medians("1,000,000 bars in", [seconds(lambda: barq.read_bars(large)) for _ in range(args.repeats)])

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_STATE_HOME"] = name
        frame = large[:30_000]
        frame.to_csv(folder / "bars.csv")
        command = [args.barq, "run", "demo", "--data", folder / "bars.csv", "--out", folder / "cli", "--force"]

        def program() -> None:
            subprocess.run(command, check=True, capture_output=True)

        def module() -> None:
            barq.run("demo", frame, folder / "py", force=True, progress=False)

        program()  # fills the driver's cache of kernels
        pairs = [(seconds(program), seconds(module)) for _ in range(args.repeats)]
    base = medians("barq run", [pair[0] for pair in pairs])
    ours = medians("barq.run", [pair[1] for pair in pairs])
    print(f"Python takes {ours[0] / base[0]:.1%} of the program's time, and {ours[1] / base[1]:.1%} of its CPU time")
    return 0 if intake <= 1 and ours[0] <= 1.05 * base[0] else 1


if __name__ == "__main__":
    sys.exit(main())
