"""A DataFrame as the table that the reader cleans. The reader finds the prices by their names; this finds the times."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from barq._core import InputError

DATE_NAMES = ("datetime", "timestamp", "date", "opentime", "time")
PRICE_NAMES = ("open", "high", "low", "close", "adjclose", "volume", "tickvolume", "tickvol", "spread")
NUMBER_KINDS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
TIME_KINDS = ("datetime64", "datetime", "date", "period")


def simple(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns as to_csv would write them, but for an index that only counts rows."""
    counts_rows = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index.dtype)
    return frame.reset_index(drop=counts_rows, allow_duplicates=True).rename(columns=str)


def position_of(frame: pd.DataFrame, given: str) -> int | None:
    """Of the column that data.columns names, or counts from 1."""
    if given.isdecimal():
        return int(given) - 1 if 0 < int(given) <= frame.shape[1] else None
    return next((place for place, name in enumerate(frame.columns) if simple(name) == simple(given)), None)


def find_column(frame: pd.DataFrame, data: Mapping[str, Any], role: str, names: tuple[str, ...] = ()) -> int | None:
    given = str(data["columns"].get(role, "auto"))
    if given == "auto":
        return next((place for name in names if (place := position_of(frame, name)) is not None), None)
    if given == "none":
        return None
    place = position_of(frame, given)
    if place is None:
        raise InputError(f"data.columns.{role} is {given!r}, but the columns are {list(frame.columns)}")
    return place


def by_symbol(frame: pd.DataFrame, name: str, data: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Splits a frame with a symbol column, or with symbols as a level of its columns, as yfinance gives."""
    if frame.columns.nlevels == 2:
        level = int("close" in map(simple, frame.columns.get_level_values(0)))
        parts = {str(key): frame.xs(key, axis=1, level=level) for key in frame.columns.unique(level)}
        return {key: with_index_as_columns(part.dropna(how="all")) for key, part in parts.items()}
    frame = with_index_as_columns(frame)
    place = find_column(frame, data, "symbol", ("symbol", "ticker"))
    if place is None or frame.empty:
        return {name: frame}
    symbols = frame.iloc[:, place]
    require_every(symbols.notna(), symbols, name, "a symbol")
    return {str(key): part for key, part in frame.groupby(symbols.array, observed=True)}


def require_every(good: ArrayLike, column: pd.Series, symbol: str, wanted: str) -> None:
    if not np.all(good):
        row = int(np.argmin(good))
        place = f"row {row + 1} (iloc {row})"
        raise InputError(f"{symbol}: the column '{column.name}' has {column.iloc[row]!r} in {place}. Give {wanted}")


def as_times(column: pd.Series, time_format: str) -> pd.DatetimeIndex:
    """Text must have the year first or fit a pattern, since pandas would guess the order of day and month."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(column).to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.DatetimeIndex(column)
    if time_format in ("unix", "unix_ms"):
        return pd.DatetimeIndex(
            pd.to_datetime(column, unit="s" if time_format == "unix" else "ms", utc=True, errors="coerce")
        )
    text = column.astype(str)
    has_offset = len(text) > 0 and re.search(r":\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$", str(text.iloc[0])) is not None
    pattern = time_format if "%" in time_format else "ISO8601"
    return pd.DatetimeIndex(pd.to_datetime(text, format=pattern, utc=has_offset, errors="coerce"))


def find_times(frame: pd.DataFrame, symbol: str, data: Mapping[str, Any]) -> pd.DatetimeIndex:
    clock = find_column(frame, data, "time", ("time",))
    day = find_column(frame, data, "date")
    if day is None and data["columns"]["time"] == "auto":
        kinds = (pd.api.types.infer_dtype(column) for _, column in frame.items())
        day = next((place for place, kind in enumerate(kinds) if kind in TIME_KINDS), None)
    if day is None:
        day = find_column(frame, data, "date", DATE_NAMES)
    if clock is not None and (day is None or (data["columns"]["time"] != "auto" and not is_clock(frame, clock))):
        day = clock
    if day is None:
        raise InputError(f"{symbol} has no time. Give it a DatetimeIndex or a column named time")
    column = frame.iloc[:, day]
    if clock is not None and clock != day and is_clock(frame, clock):
        column = (column.astype(str) + " " + frame.iloc[:, clock].astype(str)).rename(column.name)
    times = as_times(column, data["time_format"])
    require_every(times.notna(), column, symbol, "a time in each row, from pandas.to_datetime")
    return times


def is_clock(frame: pd.DataFrame, place: int) -> bool:
    """Whether the column holds times of day, or whatever else is too short to have a date."""
    return not frame.empty and len(str(frame.iloc[0, place])) <= len("23:59:59")


def as_written(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each float32 value in the fewest decimals that hold it, so that 1.1 is not 1.10000002."""
    written = values
    for decimals in reversed(range(9)):
        rounded = values.round(decimals)
        written = np.where(rounded.astype(np.float32) == values, rounded, written)
    return written


def as_numbers(column: pd.Series, symbol: str, needed: bool) -> NDArray[np.float64] | None:
    if pd.api.types.infer_dtype(column) in NUMBER_KINDS:
        values = np.ascontiguousarray(column.to_numpy(np.float64, na_value=np.nan))
        return as_written(values) if str(column.dtype).lower() == "float32" else values
    if needed:
        require_every(pd.to_numeric(column, errors="coerce").notna() | column.isna(), column, symbol, "numbers")
        raise InputError(f"{symbol}: the column '{column.name}' holds {column.dtype} values. Give numbers")
    return None


def table_of(frame: pd.DataFrame, symbol: str, keys: Mapping[str, Any]) -> dict[str, object]:
    """`frame` is one of by_symbol's, and `keys` the resolved scenario."""
    data = keys["data"]
    roles = {}
    for role, given in data["columns"].items():
        if role not in ("date", "time", "symbol") and given != "auto":
            place = find_column(frame, data, role)
            roles[role] = "none" if place is None else frame.columns[place]
    usual = (name for name in PRICE_NAMES if name not in roles)
    needed = {simple(name) for name in (*usual, *roles.values(), *keys["features"]["extra"])}
    columns = [(name, as_numbers(column, symbol, simple(name) in needed)) for name, column in frame.items()]

    times = find_times(frame, symbol, data)
    wall = seconds(times.tz_localize(None))
    return {
        "time": wall,
        "utc_offset": None if times.tz is None else (wall - seconds(times.tz_convert(None))).astype(np.int32),
        "columns": [(name, values) for name, values in columns if values is not None],
        "roles": roles,
    }


def seconds(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    return np.ascontiguousarray(times.to_numpy(), dtype="datetime64[s]").view(np.int64)
