"""barq's bar reader, and its market as a Gymnasium environment."""

from importlib.metadata import version

import gymnasium

from barq._core import InputError
from barq.bars import Bars, DataWarning, read_bars
from barq.market import Action, MarketEnv

__all__ = ["Action", "Bars", "DataWarning", "InputError", "MarketEnv", "read_bars"]
__version__ = version("barq")

gymnasium.register("barq/Market-v0", entry_point="barq.market:MarketEnv")
