"""The library's warnings and errors, as a Python caller should get them."""

import inspect
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from barq._core import InputError

ARGUMENTS = {
    "--actions": "actions",
    "--data FILE": "bars",
    "--data": "bars",
    "--device": "device",
    "--entry-price": "entry_price",
    "--force": "force=True",
    "--from": "start",
    "--memory": "memory",
    "--out": "out",
    "--position": "position",
    "--resume": "resume=True",
    "--set": "overrides",
    "--to": "end",
}
FLAG = re.compile(rf"(?<!\S)({'|'.join(ARGUMENTS)})(?![\w-])")


class DataWarning(UserWarning):
    """Something about the bars or their costs that does not stop the work. The message starts with a stable code."""


def warn_caller(found: Iterable[tuple[str, str]]) -> None:
    """Issues the warnings at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == "barq":
        frame, level = frame.f_back, level + 1
    for code, message in found:
        warnings.warn(f"{code}: {message}", DataWarning, stacklevel=level)


@contextmanager
def naming_arguments() -> Iterator[None]:
    """Makes an InputError name Python's arguments where it names the command line's flags."""
    try:
        yield
    except InputError as error:
        error.args = (FLAG.sub(lambda flag: ARGUMENTS[flag[0]], str(error)),)
        raise


def wrong_type(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"{name} is of the type {type(value).__name__}. Give {wanted}")
