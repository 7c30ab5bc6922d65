"""Waiting for a study: showing its progress, passing on its warnings, and stopping it on Ctrl-C."""

import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from barq import _core
from barq._messages import warn_caller

ERASE_TO_END = "\x1b[K"


def watched(work: Callable[[_core.Watch], _core.Output], progress: bool) -> _core.Output:
    """Runs `work` on another thread, so that this one gets KeyboardInterrupt, which waits for the run to save."""
    in_notebook = "ipykernel" in sys.modules
    columns = 100 if in_notebook else shutil.get_terminal_size().columns
    watch = _core.Watch(in_notebook or (sys.stderr is not None and sys.stderr.isatty()), max(columns, 20))

    def show(last: bool) -> list[tuple[str, str]]:
        text, found = watch.take(last)
        if in_notebook:
            # A notebook writes over a line but cannot erase it.
            text = "\r".join(pad(line, columns) for line in text.split("\r"))
        if progress and text:
            print(text, end="", file=sys.stderr, flush=True)
        return found

    try:
        with ThreadPoolExecutor(1) as pool:
            try:
                future = pool.submit(work, watch)
                while not wait([future], timeout=0.1).done:
                    warn_caller(show(last=False))
            finally:
                watch.stop()
    finally:
        found = show(last=True)
    warn_caller(found)
    return future.result()


def pad(line: str, columns: int) -> str:
    bar, erase, rest = line.partition(ERASE_TO_END)
    return bar.ljust(columns - 1) + rest if erase else line
