"""The host market as a Gymnasium environment."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle
from numpy.typing import NDArray

from barq import _core, settings
from barq._messages import naming_arguments, warn_caller, wrong_type
from barq._scenario import PathLike, Settings, load_scenario, overrides_of, without_unset
from barq._sources import BarsLike, OneSymbol, point_at, sources_of
from barq.bars import Bars, bars_of_columns, core_columns

Part = Literal["train", "validation", "test", "all"]
Observation = NDArray[np.float32]


class Action(IntEnum):
    """The position wanted. Repeating it holds and costs nothing."""

    BUY = 0
    SELL = 1
    FLAT = 2


@dataclass(frozen=True)
class _Input:
    """Where an environment's bars and rules come from."""

    settings: Settings
    bars: "BarsLike | None"
    overrides: Mapping[str, object] | None = None
    symbol: str | None = None
    exact: bool = False
    """Whether a Bars is played as it is, not cleaned and prepared."""

    def open(self, part: Part, fold: int) -> _core.Episodes:
        scenario = load_scenario(self.settings, point_at(overrides_of(self.overrides), self.bars))
        if self.exact and isinstance(self.bars, Bars):
            sources = _core.Sources()
            sources.add_bars("bars", core_columns(self.bars), False)
        else:
            sources = sources_of(self.bars, scenario)
        return _core.Episodes(scenario, sources, self.symbol or "", str(part), fold)


class MarketEnv(gymnasium.Env[Observation, Any], EzPickle):
    """Bars replayed under barq's market rules: an action taken at a bar's close fills at the next bar's open.

    An observation is the window's scaled features, oldest bar first, then the position one-hot, and with stops the
    open profit. `info` holds `bar`, the index of the bar just closed, and `equity`. Only ruin terminates an episode.
    """

    metadata = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(
        self,
        bars: "OneSymbol | _Input",
        part: Part = "train",
        *,
        features: settings.Features | None = None,
        split: settings.Split | None = None,
        market: settings.Market | None = None,
        reward: settings.Reward | None = None,
        fold: int = 0,
        episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        """The four sections are a scenario's. Features are scaled by the training part, whichever `part` is played.

        An episode runs through the whole part, or with `episode_steps` that far from a random bar.
        """
        sections = {"features": features, "split": split, "market": market, "reward": reward}
        if not isinstance(fold, SupportsIndex) or operator.index(fold) < 0:
            raise _core.InputError(f"fold is {fold!r}. Count folds from 0")
        if not isinstance(episode_steps, SupportsIndex | None):
            raise wrong_type("episode_steps", episode_steps, "a whole number")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise _core.InputError(f"render_mode is {render_mode!r}. Choose human, ansi or rgb_array")
        given = bars if isinstance(bars, _Input) else _Input(without_unset(sections), bars, exact=True)
        with naming_arguments():
            self._episodes = given.open(part, operator.index(fold))
        warn_caller(self._episodes.warnings())

        self.bars = bars if isinstance(bars, Bars) else bars_of_columns(self._episodes.bars())
        EzPickle.__init__(self, bars, part, fold=fold, episode_steps=episode_steps, render_mode=render_mode, **sections)
        self.render_mode = render_mode
        self.bar_range = range(self._episodes.begin, self._episodes.end)
        self.feature_names = self._episodes.feature_names
        self.window = self._episodes.window
        most_steps = len(self.bar_range) - 1
        self._steps = most_steps if episode_steps is None else operator.index(episode_steps)
        if not 1 <= self._steps <= most_steps:
            raise _core.InputError(f"episode_steps is {episode_steps}. The {part} part allows 1 to {most_steps}")
        self.action_space = gymnasium.spaces.Discrete(len(Action))
        self.observation_space = self._observation_box()

    @classmethod
    def from_scenario(
        cls,
        settings: Settings,
        part: Part = "train",
        *,
        bars: "BarsLike | None" = None,
        symbol: str | None = None,
        overrides: Mapping[str, object] | None = None,
        fold: int = 0,
        episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> "MarketEnv":
        """The market that `barq.run` would train in, `data` section included. Of several symbols, name one."""
        given = _Input(settings, bars, overrides, symbol)
        return cls(given, part, fold=fold, episode_steps=episode_steps, render_mode=render_mode)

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
        started = self._episodes.reset(first, first + self._steps + 1)
        if self.render_mode == "human":
            self.render()
        return started

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self._episodes.step(operator.index(action))
        if self.render_mode == "human":
            self.render()
        return outcome

    def render(self) -> Any:  # noqa: ANN401
        """A line with the time, close, position and equity: printed for "human", returned for "ansi".

        For "rgb_array", a chart of the window's bars, green while long and red while short.
        """
        if self.render_mode is None:
            return None
        bar, position, equity = self._episodes.state()
        if self.render_mode == "rgb_array":
            return self._chart(slice(bar + 1 - self.window, bar + 1), position)
        time, close = np.asarray(self.bars.time)[bar], np.asarray(self.bars.close)[bar]
        line = f"{time}  close {close:g}  {Action(position).name.lower()}  equity {equity:,.2f}"
        return line if self.render_mode == "ansi" else print(line)

    def _chart(self, shown: slice, position: int) -> NDArray[np.uint8]:
        low, high = np.asarray(self.bars.low)[shown], np.asarray(self.bars.high)[shown]
        levels, step = np.linspace(high.max(), low.min(), 128, retstep=True)
        inside = (low + step / 2 <= levels[:, None]) & (levels[:, None] <= high - step / 2)  # [rows][bars]
        colour = [(0, 150, 80), (210, 50, 50), (110, 110, 110)][position]
        return np.where(np.kron(inside, [0, 1, 1, 0])[..., None], colour, 255).astype(np.uint8)

    def write_decisions(self, path: PathLike) -> None:
        """Writes the actions since the last `reset` as a file that `barq replay --actions` scores."""
        self._episodes.write_decisions(path)
