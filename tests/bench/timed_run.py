"""Times a default run on a file of about 46,000 bars, and checks its forecast's quantiles on the held-out moves.

Exits with status 1 above 3 s on a GPU, above 90 s or 1 GB on a CPU, or if the 5% or 95% quantile is 3 points off.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Run:
    summary: dict[str, Any]
    seconds: float
    cpu_seconds: float
    megabytes: float
    report_megabytes: float


def run(args: argparse.Namespace, folder: Path, scenario: Path | dict[str, Any], *more: str) -> Run:
    if isinstance(scenario, dict):
        (folder / "scenario.yaml").write_text(json.dumps(scenario))
        scenario = folder / "scenario.yaml"
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        out = Path(scratch, "out")
        line = [args.barq, "run", str(scenario), "--out", str(out), "--quiet", *more]
        line += [word for setting in args.set for word in ("--set", setting)]
        line += ["--device", args.device] if args.device else []
        start = time.perf_counter()
        environment = os.environ | {"XDG_STATE_HOME": scratch}
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(line)} failed:\n{errors.read()}")
        summary = json.loads((out / "summary.json").read_text())
        report = (out / "report.html").stat().st_size / 1e6
    return Run(summary, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, report)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--barq", default="build/barq")
    parser.add_argument("--device")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed on to barq")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bars", type=os.path.abspath)
    add_options(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        first, done = (run(args, Path(folder), {"data": {"file": args.bars}}) for _ in range(2))
    device, calibration = done.summary["device"], done.summary["forecast"]["calibration"]
    print(f"{device['name']}: {first.seconds:.1f} s at first, then {done.seconds:.1f} s")
    print(f"{done.cpu_seconds:.1f} s of CPU time, {done.megabytes:.0f} MB on the host")
    coverage = dict(zip(calibration["levels"], calibration["coverage"], strict=True))
    print(f"The 5% and 95% quantiles cover {coverage[0.05]:.1%} and {coverage[0.95]:.1%}")
    fast = done.seconds < 3 if device["type"] == "gpu" else done.seconds < 90 and done.megabytes < 1000
    return 0 if fast and all(abs(coverage[level] - level) < 0.03 for level in (0.05, 0.95)) else 1


if __name__ == "__main__":
    sys.exit(main())
