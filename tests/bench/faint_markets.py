"""Markets with real noise and a faint planted edge, and a score that luck does not move.

Each real bar is mirrored at random. That keeps the file's volatility, tails and calendar and removes whatever could be
predicted of its direction. A drift that follows a causal rule is then added to each bar's body.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

COST = 0.4e-4  # on each side: about 0.9 pips of EURUSD a round trip


@dataclass
class Past:
    """What a rule may read at the close of bar t. Moves and shadows are in trailing standard deviations."""

    total: np.ndarray  # running sum of moves
    shadow: np.ndarray  # lower minus upper
    busy: np.ndarray  # ln(volume / its mean over 24 bars)
    hour: np.ndarray
    t: int = 0

    def move(self, bars: int) -> float:
        return (self.total[self.t] - self.total[max(self.t - bars, 0)]) / bars**0.5

    def last(self, values: np.ndarray, bars: int) -> np.ndarray:
        return values[max(self.t + 1 - bars, 0) : self.t + 1]


Rule = Callable[[Past], float]


def pin_bar(past: Past) -> float:
    recent = past.last(past.shadow, 12)
    marked = recent[np.abs(recent) > 1.2]
    return float(np.sign(marked[-1])) if len(marked) else 0.0


def blend(past: Past) -> float:
    """Many weak causes, where the other rules have one."""
    moves = sum(weight * past.move(bars) for weight, bars in ((-0.3, 1), (0.4, 3), (-0.5, 10), (0.5, 50), (0.3, 150)))
    return np.tanh(moves + 1.5 * past.last(past.shadow, 6).mean() + 0.5 * np.cos(past.hour[past.t] / 3.82))


def channel(past: Past) -> float:
    """From -1 at the lowest close of 60 bars to 1 at the highest."""
    recent = past.last(past.total, 60)
    return 2 * (recent[-1] - recent.min()) / (np.ptp(recent) + 1e-9) - 1


def afternoon(past: Past) -> float:
    """Late in the day, the day's move so far turns back."""
    hour = past.hour[past.t]
    return -np.sign(past.move(hour)) if hour >= 13 else 0.0


# The forecast was designed with these in view.
KNOWN_RULES: dict[str, Rule] = {
    "trend": lambda past: np.tanh(past.move(24)),
    "slow": lambda past: np.tanh(past.move(200)),
    "revert": lambda past: -np.tanh(past.move(8)),
    "pin": pin_bar,
    "blend": blend,
    "session": lambda past: np.tanh(past.move(12)) * (1 if 9 <= past.hour[past.t] < 21 else -1),
    "clock": lambda past: np.sign(np.sin(np.pi * (past.hour[past.t] - 2.5) / 12)),
}

# These had no part in its design.
UNSEEN_RULES: dict[str, Rule] = {
    "channel": channel,
    "afternoon": afternoon,
    "pullback": lambda past: np.tanh(past.move(100)) * (past.move(5) * past.move(100) < 0),
    "lagged": lambda past: np.tanh((past.move(30) * 30**0.5 - past.move(10) * 10**0.5) / 20**0.5),
    "quiet_fade": lambda past: -np.tanh(past.move(6)) * (past.last(past.busy, 3).mean() < 0),
    "wicks": lambda past: -np.tanh(6 * past.last(past.shadow, 20).mean()),
}

RULES = KNOWN_RULES | UNSEEN_RULES


@dataclass
class Market:
    bars: pd.DataFrame  # time, open, high, low, close, volume
    drift: np.ndarray  # drift[t] is the expected return of bar t + 1, known at the close of bar t

    def expected_profit(self, position: np.ndarray, first: int) -> float:
        """The planted drift that the positions catch from bar `first` on, less their costs."""
        held = position[first:-1]
        return float(held @ self.drift[first:-1] - COST * np.abs(np.diff(held, prepend=0)).sum())

    def informed_profit(self, first: int) -> float:
        """Of a trader who knows the drift, and holds its side until the drift passes the best of a few bands."""
        bands = np.abs(self.drift).mean() * np.array([0, 0.2, 0.4, 0.6, 0.8, 1, 1.3])
        return max(self.expected_profit(banded(self.drift, band), first) for band in bands)


def banded(forecast: np.ndarray, band: float) -> np.ndarray:
    side = pd.Series(np.where(np.abs(forecast) > band, np.sign(forecast), np.nan))
    return side.ffill().fillna(0).to_numpy()


def busyness(bars: pd.DataFrame) -> np.ndarray:
    return np.log((bars["volume"] + 1) / (bars["volume"].rolling(24, min_periods=1).mean() + 1)).to_numpy()


def years_of(bars: pd.DataFrame) -> float:
    return (bars["time"].iloc[-1] - bars["time"].iloc[0]).days / 365.25


def plant(real: pd.DataFrame, rule: Rule, sharpe: float, seed: int) -> Market:
    """`sharpe` is the annual Sharpe ratio, before costs, of always holding the drift's side. 0 plants nothing."""
    opening, high, low, close = (np.log(real[name].to_numpy()) for name in ("open", "high", "low", "close"))
    sign = np.random.default_rng(seed).choice([-1.0, 1.0], len(real))
    gap, body = sign * (opening - np.r_[opening[0], close[:-1]]), sign * (close - opening)
    above, below = high - np.maximum(opening, close), np.minimum(opening, close) - low
    upper, lower = np.where(sign > 0, above, below), np.where(sign > 0, below, above)
    sigma = np.sqrt(pd.Series(body**2).ewm(span=100).mean().to_numpy()) + 1e-9

    def drifts(strength: float) -> np.ndarray:
        past = Past(np.zeros(len(real)), (lower - upper) / sigma, busyness(real), real["time"].dt.hour.to_numpy())
        drift = np.zeros(len(real))
        for t in range(1, len(real)):
            past.t, past.total[t] = t, past.total[t - 1] + (body[t] + strength * drift[t - 1]) / sigma[t]
            drift[t] = sigma[t] * rule(past)
        return drift

    strength = sharpe * (years_of(real) / len(real)) ** 0.5 * (gap + body).std() / np.abs(drifts(0)).mean()
    drift = strength * drifts(strength)
    body = body + np.r_[0, drift[:-1]]
    close = opening[0] + np.cumsum(gap + body)
    top, bottom = np.maximum(close - body, close), np.minimum(close - body, close)
    prices = np.exp(np.stack([close - body, top + upper, bottom - lower, close], 1))
    bars = real.copy()
    bars[["open", "high", "low", "close"]] = prices.round(7)
    return Market(bars, drift)
