"""Settings on their way to the one table of keys, which checks them as it checks a scenario file."""

import json
import os
from collections.abc import Mapping
from datetime import date, time
from pathlib import Path
from typing import Any

import numpy as np

from barq import _core
from barq._messages import wrong_type

PathLike = str | os.PathLike[str]
Settings = Mapping[str, Any] | PathLike


def plain(value: object, path: str) -> object:
    """The value in the types that JSON has."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(entry, f"{path}.{key}".lstrip(".")) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item, path) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, date | time | np.datetime64):
        return str(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist(), path)
    if hasattr(value, "__float__"):
        return float(value)
    raise wrong_type(path, value, "a number, text, a date, a path, a list or a dictionary")


def as_json(value: object, path: str = "") -> str:
    return json.dumps(plain(value, path), ensure_ascii=False)


def overrides_of(values: Mapping[str, object] | None) -> _core.Overrides:
    if not isinstance(values, Mapping | None):
        raise wrong_type("overrides", values, "a dictionary such as {'agent.gamma': 0.9}")
    overrides = _core.Overrides()
    overrides.settings = [f"{key}={as_json(value, key)}" for key, value in (values or {}).items()]
    return overrides


def load_scenario(settings: Settings, overrides: _core.Overrides) -> _core.Scenario:
    if isinstance(settings, Mapping):
        return _core.Scenario.parse(as_json(settings), overrides)
    if not isinstance(settings, str | os.PathLike):
        raise wrong_type("settings", settings, "a scenario's path, or a dictionary of its keys")
    path = Path(settings).expanduser()
    ready_made = Path(__file__).parent / "scenarios" / f"{path.name}.yaml"
    is_name = os.fspath(settings) == path.name and not path.is_file() and ready_made.is_file()
    return _core.Scenario.load(ready_made if is_name else path, overrides)


def keys_of(scenario: _core.Scenario) -> dict[str, Any]:
    """Every key with its value."""
    keys: dict[str, Any] = json.loads(scenario.to_json())
    return keys


def without_unset(section: Mapping[str, object]) -> dict[str, object]:
    """Leaves each key that is None or "auto" to its default, but for `triple`, which None turns off."""
    return {
        key: without_unset(value) if isinstance(value, Mapping) else value
        for key, value in section.items()
        if key == "triple" or not (value is None or (isinstance(value, str) and value == "auto"))
    }


def path_of(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, value, "a path")
    if not os.fspath(value):
        raise _core.InputError(f"{name} is empty. Give a path")
    return Path(value).expanduser()


def time_text(name: str, value: object) -> str | None:
    return None if value is None else str(plain(value, name))
