"""Scores barq's default agent and its peers on faint edges planted in a real file's noise.

A score is the share of the informed trader's expected profit. At Sharpe 0 nothing is planted, and it is what trading
costs, as an annual Sharpe ratio. Needs pandas and scikit-learn. Exits with status 1 if a target is missed.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import faint_peers
import numpy as np
import pandas as pd
from faint_markets import COST, KNOWN_RULES, RULES, UNSEEN_RULES, Market, plant, years_of
from threadpoolctl import threadpool_limits

SIDE = {"buy": 1, "flat": 0, "sell": -1}
MARGIN = 0.05  # below the best peer, and the most that trading may cost on noise


def call(args: argparse.Namespace, folder: str, *words: str) -> None:
    environment = os.environ | {"XDG_STATE_HOME": folder}
    done = subprocess.run([args.barq, *words], cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())


def read_bars(args: argparse.Namespace) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        call(args, folder, "data", args.bars, "--write", "clean.csv")
        bars = pd.read_csv(Path(folder, "clean.csv"), parse_dates=["time"])
    return bars[["time", "open", "high", "low", "close", "volume"]]


def barq_positions(args: argparse.Namespace, markets: list[Market]) -> list[np.ndarray]:
    names = [f"m{index}" for index in range(len(markets))]
    with tempfile.TemporaryDirectory() as folder:
        for name, market in zip(names, markets, strict=True):
            market.bars.to_csv(Path(folder, f"{name}.csv"), index=False)
        scenario = {"data": {"files": [f"{name}.csv" for name in names]}, "market": {"commission": {"rate": COST}}}
        Path(folder, "s.yaml").write_text(json.dumps(scenario))
        options = [word for setting in args.set for word in ("--set", setting)]
        call(args, folder, "run", "s.yaml", "--out", "out", "--quiet", *options)
        decisions = pd.read_csv(Path(folder, "out/decisions.csv"), parse_dates=["time"], index_col="time")
    parts = [decisions[decisions["symbol"] == name] for name in names] if len(names) > 1 else [decisions]
    return [part["action"].map(SIDE).reindex(markets[0].bars["time"]).fillna(0).to_numpy() for part in parts]


def score(markets: list[Market], positions: list[np.ndarray]) -> float:
    first = int(0.8 * len(markets[0].bars))
    earned = sum(market.expected_profit(held, first) for market, held in zip(markets, positions, strict=True))
    if markets[0].drift.any():
        return earned / sum(market.informed_profit(first) for market in markets)
    bars = markets[0].bars[first:]
    return earned / len(markets) / (np.log(bars["close"]).diff().std() * (len(bars) * years_of(bars)) ** 0.5)


def trial(args: argparse.Namespace, real: pd.DataFrame, case: tuple[float, str, int]) -> dict[str, float | str]:
    sharpe, rule, seed = case
    seeds = [1000 * seed + 100 * index + list(RULES).index(rule) for index in range(args.symbols)]
    markets = [plant(real, RULES[rule], sharpe, own) for own in seeds]
    with threadpool_limits(1):
        held = {peer: faint_peers.positions(peer, [market.bars for market in markets]) for peer in faint_peers.PEERS}
    held["barq"] = barq_positions(args, markets)
    return {"sharpe": sharpe, "rule": rule} | {name: score(markets, positions) for name, positions in held.items()}


def meets_target(sharpe: float, scores: pd.Series) -> bool:
    if sharpe == 0:
        return scores["barq"] > -MARGIN
    return scores["barq"] > scores[["ridge", "lasso", "trees"]].max() and scores["barq"] > scores["robust"] - MARGIN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bars", type=os.path.abspath, help="a file of hourly bars with volumes")
    parser.add_argument("--barq", type=os.path.abspath, default="build/barq")
    parser.add_argument("--sharpe", type=float, nargs="+", default=[0, 1.5, 3])
    parser.add_argument("--rules", nargs="+", choices=list(RULES), default=list(KNOWN_RULES))
    parser.add_argument("--unseen", dest="rules", action="store_const", const=list(UNSEEN_RULES), help="those rules")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--symbols", type=int, default=1, help="markets with the same rule and their own noise")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1), help="processes at a time")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed on to barq")
    args = parser.parse_args()

    seeds = range(args.first_seed, args.first_seed + args.seeds)
    cases = [(sharpe, rule, seed) for sharpe in args.sharpe for rule in args.rules for seed in seeds]
    with multiprocessing.get_context("fork").Pool(args.jobs) as pool:
        table = pd.DataFrame(pool.map(partial(trial, args, read_bars(args)), cases, 1)).set_index(["sharpe", "rule"])
    means = table.groupby("sharpe").mean()
    print(table.groupby(["sharpe", "rule"]).mean().round(2).to_string(), means.round(3).to_string(), sep="\n\n")
    return 0 if all(meets_target(sharpe, scores) for sharpe, scores in means.iterrows()) else 1


if __name__ == "__main__":
    sys.exit(main())
