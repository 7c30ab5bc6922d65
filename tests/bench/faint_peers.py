"""What a quant would try before reinforcement learning: forecast the next bars, then trade with a no-trade band.

ridge, lasso and trees fit on the first 70% of the bars of all markets together, and take their settings from the next
10%. robust fits on all 80% with a fixed penalty.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from faint_markets import COST, banded, busyness
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, Lasso, Ridge

HORIZON = 4  # bars in the target


def features(bars: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Moves and shadows at doubling horizons, in trailing standard deviations; the next move; that deviation."""
    opening, high, low, close = (np.log(bars[name]) for name in ("open", "high", "low", "close"))
    step = close.diff().fillna(0)
    sigma = np.sqrt((step**2).ewm(span=100).mean()).clip(lower=1e-6)
    shadow = ((np.minimum(opening, close) - low) - (high - np.maximum(opening, close))) / sigma
    turn = 2 * np.pi * bars["time"].dt.hour / 24
    columns = [(step / sigma).rolling(2**k, min_periods=1).sum() / 2 ** (k / 2) for k in range(9)]
    columns += [shadow.rolling(2**k, min_periods=1).sum() / 2 ** (k / 2) for k in range(5)]
    columns += [np.sin(turn), np.cos(turn), busyness(bars), np.log(sigma / sigma.rolling(500, min_periods=1).mean())]
    return np.clip(np.stack(columns, 1), -4, 4), (step.shift(-1).fillna(0) / sigma).to_numpy(), sigma.to_numpy()


def volatility_features(bars: pd.DataFrame) -> np.ndarray:
    """What foretells the size of the next bar: recent ranges over the usual one, and the hour."""
    span, turn = np.log(bars["high"] / bars["low"]) + 1e-6, 2 * np.pi * bars["time"].dt.hour / 24
    recent = [np.log(span.ewm(span=length).mean() / span.ewm(span=100).mean()).clip(-2, 2) for length in (1, 4, 16)]
    return np.stack(recent + [wave(k * turn) for k in (1, 2, 3, 4) for wave in (np.sin, np.cos)], 1)


def robust(histories: list[pd.DataFrame]) -> list[np.ndarray]:
    """The centre of the next bar's Student t, with a learned scale, by a lasso on the features and their pairs."""
    x, step, sigma = zip(*map(features, histories), strict=True)

    def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([array[: int(0.8 * len(array)) - 1] for array in arrays])

    y, context = joined(step), joined([volatility_features(bars) for bars in histories])
    scale = 0.93 * GammaRegressor(alpha=0).fit(context, np.abs(y) + 1e-3).predict(context)
    weight = 5 / (4 * scale**2 + y**2)  # one reweighting for 4 degrees of freedom
    unit, pairs = joined(x).std(0) + 1e-9, np.triu_indices(x[0].shape[1], 1)

    def widened(rows: np.ndarray) -> np.ndarray:
        rows = rows / unit
        return np.hstack([rows, 0.45 * rows[:, pairs[0]] * rows[:, pairs[1]]]).astype("f4")

    root, deviation = np.sqrt(weight).astype("f4"), np.sqrt(((weight * y) ** 2).sum())
    # The penalty is 1.1 standard errors of a feature's score, and 2.4 of a pair's.
    model = Lasso(1.1 * deviation / len(y), fit_intercept=False, precompute=True)
    model.fit(widened(joined(x)) * root[:, None], y * root)
    # One reweighting shrinks by 1.4.
    return [1.4 * model.predict(widened(rows)) * size for rows, size in zip(x, sigma, strict=True)]


def least_squares(candidates: Callable[[], list], histories: list[pd.DataFrame]) -> list[np.ndarray]:
    x, step, sigma = (np.stack(part) for part in zip(*map(features, histories), strict=True))
    ahead = [pd.Series(row[::-1]).rolling(HORIZON, min_periods=1).mean().to_numpy()[::-1] for row in step.clip(-5, 5)]
    target = np.stack(ahead)
    train, test = int(0.7 * x.shape[1]), int(0.8 * x.shape[1])

    def flat(values: np.ndarray, part: slice) -> np.ndarray:
        return values[:, part].reshape(-1, *values.shape[2:])

    fit, check = slice(0, train - HORIZON), slice(train, test - HORIZON)
    models = [model.fit(flat(x, fit), flat(target, fit)) for model in candidates()]
    best = min(models, key=lambda model: np.mean((model.predict(flat(x, check)) - flat(target, check)) ** 2))
    return [best.predict(rows) * scale for rows, scale in zip(x, sigma, strict=True)]


def ridges() -> list[Ridge]:
    return [Ridge(alpha, fit_intercept=False) for alpha in (1e3, 1e4, 1e5, 1e6)]


def lassos() -> list[Lasso]:
    return [Lasso(alpha, fit_intercept=False) for alpha in (0.001, 0.002, 0.004, 0.008, 0.016)]


def forests() -> list[HistGradientBoostingRegressor]:
    settings = {"learning_rate": 0.03, "max_depth": 3, "min_samples_leaf": 1000, "early_stopping": False}
    return [HistGradientBoostingRegressor(max_iter=rounds, random_state=0, **settings) for rounds in (20, 60, 180)]


# Each gives the expected return of the next bar, for every bar of every market.
PEERS = {
    "ridge": partial(least_squares, ridges),
    "lasso": partial(least_squares, lassos),
    "trees": partial(least_squares, forests),
    "robust": robust,
}


def positions(peer: str, histories: list[pd.DataFrame]) -> list[np.ndarray]:
    """A side is worth taking when its forecast repays the cost within the horizon."""
    return [banded(forecast, COST / HORIZON) for forecast in PEERS[peer](histories)]
