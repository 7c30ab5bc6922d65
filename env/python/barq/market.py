"""The host market as a Gymnasium environment."""

import operator
import os
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle
from numpy.typing import NDArray

from barq import _core, settings
from barq.bars import Bars, core_columns, read_bars, warn_caller

Observation = NDArray[np.float32]


class Action(IntEnum):
    """The position wanted. Repeating it holds and costs nothing."""

    BUY = 0
    SELL = 1
    FLAT = 2


class MarketEnv(gymnasium.Env[Observation, Any], EzPickle):
    """Bars replayed under barq's market rules: an action taken at a bar's close fills at the next bar's open.

    An observation is the window's scaled features, oldest bar first, then the position one-hot, and with stops the
    open profit. `info` holds `bar`, the index of the bar just closed, and `equity`. Only ruin terminates an episode.
    """

    def __init__(
        self,
        bars: Bars | str | os.PathLike[str],
        part: Literal["train", "validation", "test", "all"] = "train",
        *,
        features: settings.Features | None = None,
        split: settings.Split | None = None,
        market: settings.Market | None = None,
        reward: settings.Reward | None = None,
        fold: int = 0,
        episode_steps: int | None = None,
    ) -> None:
        """The four sections are a scenario's. Features are scaled by the training part, whichever `part` is played.

        An episode runs through the whole part, or with `episode_steps` that far from a random bar.
        """
        sections: dict[str, object] = {"features": features, "split": split, "market": market, "reward": reward}
        if not isinstance(bars, Bars):
            bars = read_bars(bars, extra=(features or {}).get("extra", ()))
        if fold < 0:
            raise _core.InputError(f"fold is {fold}. Count folds from 0")
        EzPickle.__init__(self, bars, part, fold=fold, episode_steps=episode_steps, **sections)
        self._episodes = _core.Episodes(core_columns(bars), sections, part, fold)
        warn_caller(self._episodes.warnings)

        self.bars = bars
        self.bar_range = range(self._episodes.begin, self._episodes.end)
        self.feature_names = self._episodes.feature_names
        self.window = self._episodes.window
        most_steps = len(self.bar_range) - 1
        self._steps = most_steps if episode_steps is None else operator.index(episode_steps)
        if not 1 <= self._steps <= most_steps:
            raise _core.InputError(f"episode_steps is {episode_steps}. The {part} part allows 1 to {most_steps}")
        self.action_space = gymnasium.spaces.Discrete(len(Action))
        self.observation_space = self._observation_box()

    def _observation_box(self) -> gymnasium.Space[Any]:
        bounds = [(-_core.feature_limit, _core.feature_limit)] * (self.window * len(self.feature_names))
        bounds += [(0.0, 1.0)] * len(Action)
        if self._episodes.shows_open_profit:
            bounds.append((-_core.open_profit_limit, _core.open_profit_limit))
        low, high = np.array(bounds, dtype=np.float32).T
        return gymnasium.spaces.Box(low, high)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        first = int(self.np_random.integers(self.bar_range.start, self.bar_range.stop - self._steps))
        return self._episodes.reset(first, first + self._steps + 1)

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        return self._episodes.step(operator.index(action))

    def write_decisions(self, path: str | os.PathLike[str]) -> None:
        """Writes the actions since the last `reset` as a file that `barq replay --actions` scores."""
        Path(path).write_text(self._episodes.decisions_csv(), encoding="ascii")
