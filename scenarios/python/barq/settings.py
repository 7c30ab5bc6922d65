"""The types of a scenario's sections, as `MarketEnv` takes them. Every key has the scenario's default."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, TypedDict

Auto = Literal["auto"]


class Features(TypedDict, total=False):
    window: int
    set: Sequence[str]
    extra: Sequence[str]
    volatility_scaled: Sequence[str]


class WalkForward(TypedDict, total=False):
    train: str
    validation: str
    test: str
    anchored: bool


class Split(TypedDict, total=False):
    validation: float | str | date
    test: float | str | date
    embargo: int | Auto
    walk_forward: WalkForward | None


class Commission(TypedDict, total=False):
    rate: float
    per_lot: float


class Swap(TypedDict, total=False):
    long: float
    short: float
    unit: Literal["money", "points", "percent"]
    rollover: str
    triple: Literal["monday", "tuesday", "wednesday", "thursday", "friday"] | None


class AtrDistance(TypedDict):
    atr: float


class Market(TypedDict, total=False):
    cash: float
    size: dict[Literal["fraction", "units", "lots", "volatility"], float] | Auto
    contract_size: float
    lot_step: float
    spread: float | Auto
    min_spread: float
    point: float | Auto
    commission: Commission
    slippage: float
    swap: Swap
    leverage: float | None
    stop_out: float
    stop_loss: float | AtrDistance | None
    take_profit: float | AtrDistance | None
    long_only: bool
    quote: str | None
    currency: str | None
    rates: Sequence[str]
    symbols: "dict[str, Market]"


class Reward(TypedDict, total=False):
    kind: Literal["net_return", "volatility_scaled", "candle"]
    volatility_period: int
    right: float
    wrong: float
    flat: float
