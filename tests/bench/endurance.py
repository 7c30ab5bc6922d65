"""Measures what long runs promise: flat host memory, the time spent on checkpoints, and how soon a signal stops one.

Exits with status 1 if memory grows by more than 10 MB after the first tenth of a run, if checkpoints take more than 5%
of the time, or if stopping takes more than 2 s.
"""

import argparse
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TINY = """\
data: {synthetic: {kind: toll, bars: 3000}}
seeds: 1
features: {window: 4, set: [candle]}
agent: {atoms: 11, replay: {capacity: 4096}}
network: {encoder: mlp, hidden: [16], width: 16, head_width: 16}
training: {batch: 16, envs: 4}
"""


def start(args: argparse.Namespace, folder: Path, *words: str) -> "subprocess.Popen[str]":
    line = [args.barq, *words, "--out", str(folder / "out"), "--force"]
    line += ["--device", args.device] if args.device else []
    return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def resident_megabytes(pid: int) -> float | None:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else None


def long_run_is_steady(args: argparse.Namespace, folder: Path) -> bool:
    (folder / "tiny.yaml").write_text(TINY)
    start(args, folder, "run", str(folder / "tiny.yaml"), "--set", "training.updates=500").communicate()
    began = time.monotonic()
    process = start(args, folder, "run", str(folder / "tiny.yaml"), "--set", f"training.updates={args.updates}")
    samples: list[float] = []
    while process.poll() is None:
        samples += filter(None, [resident_megabytes(process.pid)])
        time.sleep(0.25)
    seconds = time.monotonic() - began
    messages = process.communicate()[1]
    saving = re.search(r"checkpoints took ([\d.]+)%", messages)
    if process.returncode != 0 or not saving:
        raise RuntimeError(messages)
    # The ends hold the start-up and the report.
    training = samples[len(samples) // 10 : -len(samples) // 50]
    print(
        f"{args.updates:,} updates in {seconds:.0f} s: {training[0]:.1f} MB early, at most {max(training):.1f} MB later"
    )
    print(f"checkpoints took {saving[1]}% of the time")
    return max(training) - training[0] <= 10 and float(saving[1]) <= 5


def stops_soon(args: argparse.Namespace, folder: Path) -> bool:
    process = start(args, folder, "run", "demo", "--set", f"seeds={args.seeds}", "--set", "training.updates=100000000")
    time.sleep(args.wait)
    began = time.monotonic()
    process.send_signal(signal.SIGINT)
    process.communicate()
    seconds = time.monotonic() - began
    saved = len(list((folder / "out" / "barq-state").glob("*.safetensors")))
    print(f"Ctrl-C: status {process.returncode} after {seconds:.2f} s, with {saved} of {args.seeds} agents saved")
    return process.returncode == 130 and seconds <= 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--barq", default="build/barq")
    parser.add_argument("--device")
    parser.add_argument("--updates", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=4, help="agents in the run that is interrupted")
    parser.add_argument("--wait", type=float, default=8, help="seconds before the interruption")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if all([long_run_is_steady(args, Path(folder)), stops_soon(args, Path(folder))]) else 1


if __name__ == "__main__":
    sys.exit(main())
