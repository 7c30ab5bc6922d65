"""Bars as NumPy arrays, and the reader of bar files."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import NDArray

from barq import _core


class DataWarning(UserWarning):
    """Something about the bars or their costs that does not stop the work. The message starts with a stable code."""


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
    path: str | os.PathLike[str],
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
    """Reads and cleans a bar file as the `barq` program does, detecting whatever is left as None.

    The arguments are the keys of a scenario's `data` section, with `start` and `end` for `from` and `to`. Each kind of
    row that was dropped or repaired gives a DataWarning. Raises InputError for a file that cannot be read.
    """
    arguments: dict[str, object] = {
        "columns": None if columns is None else dict(columns),
        "time_format": time_format,
        "time_zone": time_zone,
        "to_time_zone": to_time_zone,
        "encoding": encoding,
        "separator": separator,
        "decimal": decimal,
        "strict": strict,
        "adjusted": adjusted,
        "resample": resample,
        "start": start,
        "end": end,
        "extra": extra,
    }
    read, found = _core.read_bars(path, arguments)
    warn_caller(found)
    read["time"] = read["time"].view("datetime64[s]")
    return Bars(**read)


def warn_caller(found: Iterable[tuple[str, str]]) -> None:
    """Issues the warnings at the line that called this function's caller."""
    for code, message in found:
        warnings.warn(f"{code}: {message}", DataWarning, stacklevel=3)


def core_columns(bars: Bars) -> dict[str, object]:
    """The bars as the compiled module takes them."""

    def numbers(name: str, values: object) -> NDArray[np.float64] | None:
        if values is None:
            return None
        array = np.ascontiguousarray(values, dtype=np.float64)
        if array.shape != (len(bars),):
            raise _core.InputError(f"{name} has the shape {array.shape}. Give one value for each of {len(bars)} times")
        return array

    time = np.ascontiguousarray(bars.time, dtype="datetime64[s]")
    if time.ndim != 1 or np.isnat(time).any():
        raise _core.InputError("time must be a flat array with no NaT")
    names = ("open", "high", "low", "close", "volume", "spread")
    return {
        "time": time.view(np.int64),
        "point": float(bars.point),
        "extra": {name: numbers(name, values) for name, values in bars.extra.items()},
        **{name: numbers(name, getattr(bars, name)) for name in names},
    }
