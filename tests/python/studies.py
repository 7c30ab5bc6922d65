"""What the tests of run, tune, evaluate, replay and predict share. One tiny network keeps the kernel builds few."""

import csv
import json
import subprocess
import time

import numpy as np
from safetensors.numpy import load_file

TINY = """
data: {file: bars.csv}
seeds: 2
features: {window: 4, set: [candle]}
market: {spread: 0.000001}  # so low that an agent trades on noise
agent: {forecast: false, atoms: 11, replay: {capacity: 512, warmup: 64}, exploration: {updates: 50}}
network: {encoder: mlp, hidden: [16], width: 16, head_width: 16}
training:
  {updates: 120, batch: 16, envs: 4, validate_every: 20, learning_rate: 0.01, schedule: {kind: constant, warmup: 0}}
"""
FORECASTING = TINY.replace("forecast: false, ", "")


def make_scenario(folder, write_bars, more="", bars=1500):
    """Writes a bar file and the tiny scenario with `more` lines, and gives the scenario's path."""
    write_bars(folder / "bars.csv", bars)
    (folder / "tiny.yaml").write_text(TINY + more)
    return folder / "tiny.yaml"


def write_echo(path, count=3000, seed=1, scale=1):
    """Hourly bars whose bodies lean the way of the third before. `scale` multiplies the moves."""
    bodies = list(np.random.default_rng(seed).normal(0, 6, count))
    for bar in range(3, count):
        bodies[bar] += 5 * np.sign(bodies[bar - 3])
    close = 1.2 * np.exp(1e-4 * scale * np.cumsum(bodies))
    opening = np.r_[1.2, close[:-1]]
    times = (np.datetime64("2020-01-06T00:00:00") + np.arange(count) * np.timedelta64(1, "h")).astype(str)
    shadow = 2e-4 * scale
    lines = (
        f"{time},{o:.5f},{max(o, c) + shadow:.5f},{min(o, c) - shadow:.5f},{c:.5f},{100 + bar % 7}\n"
        for bar, (time, o, c) in enumerate(zip(times, opening, close, strict=True))
    )
    path.write_text("time,open,high,low,close,volume\n" + "".join(lines))
    return path


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def codes(folder):
    return {warning["code"] for warning in summary(folder)["warnings"]}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def train_restless(barq, scenario, run, *settings):
    """An untrained network, so that every input moves its decisions: the first seed that often buys and sells."""
    untrained = sets("training.updates=1", "training.validate_every=0", "training.learning_rate=1e-6", *settings)
    for seed in range(1, 40, 2):
        barq("run", scenario, *untrained, *sets(f"seed={seed}"), "--out", run, "--force")
        sides = [row["side"] for row in rows(run / "trades.csv")]
        if min(sides.count("buy"), sides.count("sell")) >= 30:
            return
    raise AssertionError("no seed trades often")


def weights(folder):
    return {name: tensor.tobytes() for name, tensor in load_file(folder / "model.safetensors").items()}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_files(found, expected):
    found, expected = contents(found), contents(expected)
    assert sorted(found) == sorted(expected)
    assert [name for name in expected if found[name] != expected[name]] == []


def checkpoints(folder):
    return sorted((folder / "barq-state").glob("*.safetensors"))


def start(*command):
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, f"it ended too soon: {process.stderr.read()}"
        assert time.monotonic() < deadline
        time.sleep(0.002)


def rewrite_from(source, target, first_time):
    """Copies a bar file with the bars from `first_time` on in reverse order and at ten times the price."""
    header, *lines = source.read_text().splitlines()
    kept = [line for line in lines if line < first_time]
    later = [line.split(",") for line in lines[len(kept) :]]
    for (when, *_), (_, *prices, volume) in zip(later, reversed(later), strict=True):
        kept.append(",".join([when, *(f"{float(price) * 10:.5f}" for price in prices), volume]))
    target.write_text("\n".join([header, *kept]) + "\n")
    return target
