"""Bars as NumPy arrays, and the reader of bar files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from barq import _core
from barq._messages import DataWarning as DataWarning
from barq._messages import warn_caller, wrong_type
from barq._scenario import load_scenario, without_unset
from barq._sources import is_frame, sources_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Bars:
    """Bid prices in rising time order. `read_bars` gives them; build them yourself for bars from another source."""

    time: NDArray[np.datetime64]
    """When each bar opens, on the bars' own clock."""
    open: NDArray[np.float64]
    high: NDArray[np.float64]
    low: NDArray[np.float64]
    close: NDArray[np.float64]
    volume: NDArray[np.float64] | None = None
    spread: NDArray[np.float64] | None = None
    """In points."""
    point: float = 0.0
    """The price step; needed only with `spread`."""
    extra: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """Further columns, by name. A missing value is NaN."""

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        times = np.asarray(self.time)
        return f"<{len(self)} bars from {times[0]} to {times[-1]}>" if len(self) else "<0 bars>"


def read_bars(
    path: "str | os.PathLike[str] | pd.DataFrame",
    *,
    columns: Mapping[str, str | int] | None = None,
    time_format: str | None = None,
    time_zone: str | None = None,
    to_time_zone: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    strict: bool = False,
    adjusted: bool = False,
    resample: str | None = None,
    start: str | date | None = None,
    end: str | date | None = None,
    extra: Sequence[str] = (),
) -> Bars:
    """Reads and cleans a bar file or a DataFrame as the `barq` program does, detecting whatever is left as None.

    The arguments are the keys of a scenario's `data` section, with `start` and `end` for `from` and `to`. Each kind of
    row that was dropped or repaired gives a DataWarning. Raises InputError for a file that cannot be read.
    """
    if not isinstance(path, str | os.PathLike) and not is_frame(path):
        raise wrong_type("path", path, "a path or a pandas DataFrame")
    character = separator if isinstance(separator, str) and len(separator.encode()) == 1 else ""
    data = {
        "columns": columns,
        "time_format": time_format or None,
        "time_zone": time_zone or None,
        "to_time_zone": to_time_zone or None,
        "encoding": encoding or None,
        "separator": None if character else separator,
        "decimal": decimal,
        "strict": strict,
        "adjusted": adjusted,
        "resample": resample,
        "from": start,
        "to": end,
    }
    overrides = _core.Overrides()
    overrides.bars_given = True
    scenario = load_scenario({"data": without_unset(data), "features": {"extra": extra}}, overrides)
    read, found = sources_of({"bars": path}, scenario).read(scenario, character)
    warn_caller(found)
    return bars_of_columns(read)


def bars_of_columns(columns: dict[str, Any]) -> Bars:
    notes = columns.pop("notes")
    bars = Bars(**{**columns, "time": columns["time"].view("datetime64[s]")})
    # No field, since they hold only for these very rows: dataclasses.replace must leave them behind.
    vars(bars)["_notes"] = notes
    return bars


def core_columns(bars: Bars) -> dict[str, Any]:
    """The bars as the compiled module takes them."""

    def numbers(name: str, values: object) -> NDArray[np.float64] | None:
        if values is None:
            return None
        try:
            array = np.ascontiguousarray(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise _core.InputError(f"{name} must hold numbers: {error}") from None
        if array.shape != (len(bars),):
            raise _core.InputError(f"{name} has the shape {array.shape}. Give one value for each of {len(bars)} times")
        return array

    try:
        time = np.ascontiguousarray(bars.time, dtype="datetime64[s]")
    except (TypeError, ValueError) as error:
        raise _core.InputError(f"time must hold times: {error}") from None
    if time.ndim != 1 or np.isnat(time).any():
        raise _core.InputError("time must be a flat array with no NaT")
    names = ("open", "high", "low", "close", "volume", "spread")
    return {
        "time": time.view(np.int64),
        "notes": vars(bars).get("_notes"),
        "point": float(bars.point),
        "extra": {name: numbers(name, values) for name, values in bars.extra.items()},
        **{name: numbers(name, getattr(bars, name)) for name in names},
    }
