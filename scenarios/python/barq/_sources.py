"""The `bars` argument in each of its forms."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from barq import _core
from barq._messages import wrong_type
from barq._scenario import PathLike, keys_of

if TYPE_CHECKING:
    import pandas as pd

    from barq.bars import Bars

OneSymbol: TypeAlias = "pd.DataFrame | Bars | PathLike"
BarsLike: TypeAlias = "OneSymbol | Mapping[str, OneSymbol]"


def is_frame(value: object) -> bool:
    """Without importing pandas, which is slow to load."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def point_at(overrides: _core.Overrides, bars: "BarsLike | None") -> _core.Overrides:
    """Makes `bars` replace those that the scenario names."""
    if isinstance(bars, str | os.PathLike):
        overrides.data_file = os.fspath(bars)
    elif bars is not None:
        overrides.bars_given = True
    return overrides


def sources_of(bars: "BarsLike | None", scenario: _core.Scenario) -> _core.Sources:
    """The bars that point_at did not put in the scenario."""
    sources = _core.Sources()
    if bars is None or isinstance(bars, str | os.PathLike):
        return sources
    keys = keys_of(scenario)
    if not isinstance(bars, Mapping):
        add_symbols(sources, "bars", bars, keys, named=False)
    elif not bars:
        raise _core.InputError("bars is an empty dictionary. Give the bars of a symbol or more")
    else:
        for symbol, each in bars.items():
            add_symbols(sources, str(symbol), each, keys, named=True)
    return sources


def add_symbols(sources: _core.Sources, name: str, bars: object, keys: Mapping[str, Any], named: bool) -> None:
    from barq.bars import Bars, core_columns

    if isinstance(bars, str | os.PathLike):
        sources.add_file(name, Path(bars).expanduser())
    elif isinstance(bars, Bars):
        sources.add_bars(name, core_columns(bars), True)
    elif is_frame(bars):
        from barq import _frames

        parts = _frames.by_symbol(bars, name, keys["data"])
        if named and len(parts) > 1:
            raise _core.InputError(f"{name} holds {len(parts)} symbols. Give each its own DataFrame")
        for symbol, part in parts.items():
            sources.add_table(name if named else symbol, _frames.table_of(part, name if named else symbol, keys))
    else:
        wanted = "a pandas DataFrame, a barq.Bars or a path" + ("" if named else ", or a dictionary of them by symbol")
        raise wrong_type(f"bars[{name!r}]" if named else "bars", bars, wanted)
