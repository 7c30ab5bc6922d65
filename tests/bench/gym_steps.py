"""Steps a second of barq.MarketEnv from Python, under random play. Run `pip install .` first.

Exits with 1 when the environment, as gymnasium.make wraps it, is slower than the target.
"""

import argparse
import statistics
import sys
import time

import barq
import gymnasium
import numpy as np

TARGET = 100_000


def random_walk(count: int) -> barq.Bars:
    random = np.random.default_rng(1)
    close = 1.2 * np.exp(np.cumsum(random.normal(0, 6e-4, count)))
    opening = np.r_[1.2, close[:-1]]
    shadows = random.exponential(3e-4, (2, count))
    high, low = np.maximum(opening, close) + shadows[0], np.minimum(opening, close) - shadows[1]
    return barq.Bars(np.datetime64("2015-01-05T00") + np.arange(count), opening, high, low, close, 1e6 * shadows[0])


def steps_a_second(env: gymnasium.Env, steps: int) -> float:
    actions = np.random.default_rng(2).integers(3, size=steps).tolist()
    env.reset(seed=0)
    start = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return steps / (time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    env = gymnasium.make("barq/Market-v0", bars=random_walk(50_000), market={"spread": 1e-4}, episode_steps=1000)
    rates = {}
    for name, measured in (("bare", env.unwrapped), ("gymnasium.make", env)):
        rates[name] = statistics.median(steps_a_second(measured, args.steps) for _ in range(args.repeats))
        print(f"{name:<16}{rates[name]:>12,.0f} steps/s, {env.observation_space.shape[0]} numbers an observation")
    return 0 if rates["gymnasium.make"] >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
