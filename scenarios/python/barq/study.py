"""The commands run, tune and replay as functions."""

import numbers
import os
from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING

from barq import _core
from barq._messages import naming_arguments, warn_caller, wrong_type
from barq._progress import watched
from barq._scenario import PathLike, Settings, keys_of, load_scenario, overrides_of, path_of, time_text
from barq._sources import BarsLike, point_at, sources_of
from barq.agent import Agent, device_selector
from barq.market import Action
from barq.result import Result

if TYPE_CHECKING:
    import pandas as pd


def run(
    settings: Settings,
    bars: "BarsLike | None" = None,
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, object] | None = None,
    resume: bool = False,
    force: bool = False,
    refit: bool = False,
    device: str | int | None = None,
    memory: float | None = None,
    progress: bool = True,
) -> Result:
    """Trains, picks checkpoints on validation bars, and judges once on held-out bars, as `barq run` does.

    `settings` is a scenario's path or name, or a dictionary of its keys, and `overrides` sets keys by their paths, such
    as {"agent.gamma": 0.9}. `bars` replaces the scenario's own. Without `out`, no run folder is written. With it,
    Ctrl-C saves the run before KeyboardInterrupt is raised, and `resume=True` goes on. The rest are as the flags.
    """
    return _study(False, settings, bars, out, overrides, resume, force, refit, device, memory, progress)


def tune(
    settings: Settings,
    bars: "BarsLike | None" = None,
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, object] | None = None,
    resume: bool = False,
    force: bool = False,
    refit: bool = False,
    device: str | int | None = None,
    memory: float | None = None,
    progress: bool = True,
) -> Result:
    """Searches tune.space on validation bars, and judges the winner once. The arguments are those of `run`."""
    return _study(True, settings, bars, out, overrides, resume, force, refit, device, memory, progress)


def _study(
    searches: bool,
    settings: Settings,
    bars: "BarsLike | None",
    out: PathLike | None,
    overrides: Mapping[str, object] | None,
    resume: bool,
    force: bool,
    refit: bool,
    device: str | int | None,
    memory: float | None,
    progress: bool,
) -> Result:
    folder = None if out is None else path_of("out", out)
    if resume and (force or folder is None):
        raise _core.InputError("resume=True goes on with the run in out. Give out, and leave force False")
    if memory is not None and not (isinstance(memory, numbers.Real) and 0 < memory < 1e6):
        raise _core.InputError(f"memory is {memory!r}. Give gigabytes above 0, such as 8 or 0.5")
    mode = _core.Mode.resume if resume else _core.Mode.force if force else _core.Mode.fresh
    limit = None if memory is None else int(memory * 1e9)
    selector = device_selector(device)
    with naming_arguments():
        changes = point_at(overrides_of(overrides), bars)
        if resume and folder:
            changes.keep_format_of(folder)
        scenario = load_scenario(settings, changes)
        if not searches:
            scenario.drop_search()
        elif not keys_of(scenario)["tune"]["space"]:
            raise _core.InputError("tune.space is empty. List values for a key, such as {'agent.gamma': [0, 0.9]}")
        sources = sources_of(bars, scenario)
        output = watched(
            lambda watch: _core.study(scenario, sources, folder, mode, watch, selector, limit, bool(refit)), progress
        )
    rates = keys_of(scenario)["market"]["rates"]
    models = (output.model(), output.refit())
    agent, refitted = (Agent(model, folder, device, rates) if model else None for model in models)
    return Result(output, folder, agent, refitted)


def replay(
    settings: Settings,
    actions: "pd.Series | pd.DataFrame | PathLike",
    bars: "BarsLike | None" = None,
    out: PathLike | None = None,
    *,
    start: str | date | None = None,
    end: str | date | None = None,
    overrides: Mapping[str, object] | None = None,
    force: bool = False,
) -> Result:
    """Trades decisions that were made elsewhere and judges them, as `barq replay` does. It needs no device.

    `actions` is a Series by the time of the bar observed, or a DataFrame or file with the columns of decisions.csv.
    An action is buy, sell or flat; long or short; or the position 1, -1 or 0, if there is a -1: without one the
    numbers could be those of `barq.Action`, so map them to words.
    """
    folder = None if out is None else path_of("out", out)
    is_file = isinstance(actions, str | os.PathLike)
    file, text = (path_of("actions", actions), None) if is_file else ("actions", _decisions_csv(actions))
    mode = _core.Mode.force if force else _core.Mode.fresh
    with naming_arguments():
        scenario = load_scenario(settings, point_at(overrides_of(overrides), bars))
        period = (time_text("start", start), time_text("end", end))
        output = _core.replay(scenario, sources_of(bars, scenario), file, text, period, folder, mode)
    warn_caller(output.warnings())
    return Result(output, folder, None, None)


def _decisions_csv(actions: object) -> str:
    import pandas as pd

    from barq._frames import simple, with_index_as_columns

    if not isinstance(actions, pd.Series | pd.DataFrame):
        raise wrong_type("actions", actions, "a pandas Series by time, a DataFrame or a path")
    table = actions.to_frame("action") if isinstance(actions, pd.Series) else actions
    if "time" in map(simple, table.columns):
        table = table.reset_index(drop=table.index.nlevels == 1 and simple(table.index.name) != "symbol")
    elif isinstance(table.index, pd.MultiIndex):
        names = ["time" if isinstance(level, pd.DatetimeIndex) else "symbol" for level in table.index.levels]
        table = table.rename_axis(names).reset_index()
    else:
        is_time = not pd.api.types.is_integer_dtype(table.index.dtype) and simple(table.index.name) != "symbol"
        table = with_index_as_columns(table.rename_axis("time") if is_time else table)
    return str(table.map(_action_cell).to_csv(index=False))


def _action_cell(value: object) -> object:
    if isinstance(value, Action):
        return value.name.lower()
    return int(value) if isinstance(value, float) and value.is_integer() else value
