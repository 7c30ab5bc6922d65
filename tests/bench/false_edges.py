"""Counts the verdicts of agents trained on random walks with consecutive seeds, with and without tuning.

No such market has an edge, so every `edge` is false. Exits with status 1 if more than 3 in 100 get it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

LABELS = ("edge", "fragile", "inconclusive", "no_edge")
SCENARIO = """\
data: {synthetic: {kind: noise, bars: 30000}}
features: {window: 16}
"""
SEARCH = """\
tune: {method: grid, space: {agent.gamma: [0, 0.9, 0.99], training.learning_rate: [0.0003, 0.001]}}
"""


def verdict_of(args: argparse.Namespace, command: str, scenario: Path, seed: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        line = [args.barq, command, str(scenario), "--out", f"{folder}/out", "--quiet", "--set", f"seed={seed}"]
        line += [word for setting in args.set for word in ("--set", setting)]
        line += ["--device", args.device] if args.device else []
        done = subprocess.run(
            line, env=os.environ | {"XDG_STATE_HOME": folder}, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(line)} gave status {done.returncode}:\n{done.stderr}")
        return str(json.loads((Path(folder) / "out" / "summary.json").read_text())["verdict"]["label"])


def count_verdicts(args: argparse.Namespace, command: str) -> Counter[str]:
    seeds = range(args.first_seed, args.first_seed + args.markets)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        scenario = Path(folder) / "noise.yaml"
        scenario.write_text(SCENARIO + (SEARCH if command == "tune" else ""))
        judge = partial(verdict_of, args, command, scenario)
        # The first run fills the driver's kernel cache for the others.
        return Counter([judge(seeds[0]), *pool.map(judge, seeds[1:])])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--barq", default="build/barq")
    parser.add_argument("--device")
    parser.add_argument("--markets", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=12, help="processes at a time")
    parser.add_argument("--commands", nargs="+", choices=["run", "tune"], default=["run", "tune"])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed on to barq")
    args = parser.parse_args()

    print(f"| command | markets | {' | '.join(LABELS)} | seconds |\n|{' --- |' * (len(LABELS) + 3)}")
    too_many = False
    for command in args.commands:
        start = time.perf_counter()
        counts = count_verdicts(args, command)
        cells = " | ".join(str(counts[label]) for label in LABELS)
        print(f"| `barq {command}` | {args.markets} | {cells} | {time.perf_counter() - start:.0f} |", flush=True)
        too_many |= counts["edge"] > 0.03 * args.markets
    return int(too_many)


if __name__ == "__main__":
    sys.exit(main())
