"""A trained agent, on new bars."""

import json
import numbers
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, overload

from barq import _core
from barq._messages import naming_arguments, warn_caller, wrong_type
from barq._scenario import PathLike, overrides_of, path_of, time_text
from barq._sources import BarsLike, OneSymbol, point_at, sources_of
from barq.market import Action
from barq.result import Result

Position = str | int
"""buy, sell or flat; an Action; or 1, -1 or 0."""


@dataclass(frozen=True)
class Prediction:
    """The decision at the last bar, with the keys of `barq predict --json`."""

    action: str
    """The position wanted from the next open: buy, sell or flat."""
    time: datetime
    position: str
    choice: str
    cvar_alpha: float
    bars_needed: int
    atoms: list[float] = field(repr=False)
    actions: dict[str, dict[str, Any]] = field(repr=False)
    """For each action: `probabilities` over the atoms, `mean`, `cvar` and `gain_probability`."""


class Agent:
    """From `barq.load` or `Result.agent`. `overrides` may change `data`, `market`, `verdict` and the choice rule."""

    def __init__(
        self, model: _core.Model, run: Path | None, device: str | int | None, rates: Sequence[str] = ()
    ) -> None:
        self._model = model
        self._file = _core.model_path(run) if run else Path("<memory>/model.safetensors")
        self._rates = {"market.rates": rates} if rates else {}  # A model holds no paths.
        self._selector = device_selector(device)
        self._device: _core.Device | None = None
        self._lock = threading.Lock()  # A device serves one thread at a time.

    @overload
    def predict(
        self,
        bars: Mapping[str, OneSymbol],
        position: Position | Mapping[str, Position] = ...,
        *,
        entry_price: float | Mapping[str, float] | None = ...,
        choice: str | None = ...,
        overrides: Mapping[str, object] | None = ...,
    ) -> dict[str, Prediction]: ...

    @overload
    def predict(
        self,
        bars: OneSymbol,
        position: Position = ...,
        *,
        entry_price: float | None = ...,
        choice: str | None = ...,
        overrides: Mapping[str, object] | None = ...,
    ) -> Prediction: ...

    def predict(
        self,
        bars: BarsLike,
        position: Position | Mapping[str, Position] = "flat",
        *,
        entry_price: float | Mapping[str, float] | None = None,
        choice: str | None = None,
        overrides: Mapping[str, object] | None = None,
    ) -> Prediction | dict[str, Prediction]:
        """Decides at the last bar, which must have closed. With stops, a position needs its `entry_price`.

        For a dictionary of bars, or several symbols in any form, both may be dictionaries by symbol, and the answer is.
        """
        with self._lock, naming_arguments():
            deployment = self._deploy(bars, choice, overrides)
            symbols = deployment.symbols()
            positions = _for_each("position", position, symbols, "flat")
            prices = _for_each("entry_price", entry_price, symbols, None)
            found = {
                symbol: self._predict(deployment, index, positions[index], prices[index])
                for index, symbol in enumerate(symbols)
            }
        warn_caller(deployment.warnings())
        return found if isinstance(bars, Mapping) or len(found) > 1 else found[symbols[0]]

    def _predict(self, deployment: _core.Deployment, symbol: int, position: object, price: object) -> Prediction:
        if not isinstance(price, numbers.Real | None):
            raise wrong_type("entry_price", price, "a number")
        held = position.name if isinstance(position, Action) else str(position)
        entry_price = None if price is None else float(price)
        answer = json.loads(deployment.predict(self._open_device(), symbol, held, entry_price))
        answer["time"] = datetime.fromisoformat(answer["time"])
        return Prediction(**{name: answer[name] for name in Prediction.__dataclass_fields__})

    def evaluate(
        self,
        bars: BarsLike,
        out: PathLike | None = None,
        *,
        start: str | date | None = None,
        end: str | date | None = None,
        choice: str | None = None,
        overrides: Mapping[str, object] | None = None,
        force: bool = False,
    ) -> Result:
        """Trades from `start` to `end`, both included, and judges that. Earlier bars only fill the window."""
        folder = None if out is None else path_of("out", out)
        period = (time_text("start", start), time_text("end", end))
        mode = _core.Mode.force if force else _core.Mode.fresh
        with self._lock, naming_arguments():
            output = self._deploy(bars, choice, overrides).evaluate(self._open_device(), period, folder, mode)
        warn_caller(output.warnings())
        return Result(output, folder, self, None)

    def save(self, path: PathLike) -> None:
        """Writes the model file, which `barq.load` and the commands take in place of a run folder."""
        self._model.save(path_of("path", path))

    def _deploy(self, bars: BarsLike, choice: str | None, overrides: Mapping[str, object] | None) -> _core.Deployment:
        if bars is None:
            raise wrong_type("bars", bars, "a pandas DataFrame, a barq.Bars or a path")
        changes = point_at(overrides_of(overrides), bars)
        chosen = {"agent.choice": choice} if choice else {}
        changes.settings = overrides_of(self._rates).settings + changes.settings + overrides_of(chosen).settings
        sources = sources_of(bars, self._model.scenario(self._file, changes))
        return _core.Deployment(self._model, self._file, changes, sources)

    def _open_device(self) -> _core.Device:
        """Once, so that later calls find their kernels built."""
        self._device = self._device or _core.Device(self._selector)
        return self._device


def _for_each(name: str, value: object, symbols: list[str], default: object) -> list[object]:
    if not isinstance(value, Mapping):
        return [value] * len(symbols)
    for symbol in value.keys() - set(symbols):
        raise _core.InputError(f"{name} names {symbol!r}, which is not among the bars: {', '.join(symbols)}")
    return [value.get(symbol, default) for symbol in symbols]


def load(run: PathLike, *, device: str | int | None = None) -> Agent:
    """The agent of a run folder or a model file. `device` is "gpu", "cpu", an index or part of a name."""
    path = path_of("run", run)
    return Agent(_core.Model.load(_core.model_path(path)), path, device)


def device_selector(device: str | int | None) -> str:
    if not isinstance(device, str | int | None):
        raise wrong_type("device", device, '"gpu", "cpu", an index or part of a name')
    _core.register_nvidia_driver()
    return "" if device is None else str(device)
