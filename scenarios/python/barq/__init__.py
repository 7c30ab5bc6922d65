"""Train, tune and judge trading agents on DataFrames or bar files, and play the market through Gymnasium."""

import gymnasium

from barq import _core, settings
from barq._core import InputError
from barq._messages import DataWarning
from barq.agent import Agent, Prediction, load
from barq.bars import Bars, read_bars
from barq.market import Action, MarketEnv
from barq.result import Result
from barq.study import replay, run, tune

__all__ = [
    "Action",
    "Agent",
    "Bars",
    "DataWarning",
    "InputError",
    "MarketEnv",
    "Prediction",
    "Result",
    "load",
    "read_bars",
    "replay",
    "run",
    "settings",
    "tune",
]
__version__ = _core.version

gymnasium.register("barq/Market-v0", entry_point="barq.market:MarketEnv")
