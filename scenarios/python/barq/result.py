"""What run, tune, replay and evaluate give."""

import html
import io
import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from barq import _core

if TYPE_CHECKING:
    import pandas as pd

    from barq.agent import Agent


class Result:
    """A run folder's content, in memory. Printed, it is the terminal's summary; in a notebook, the report.

    Each table has the columns of its CSV file, and a `time` column is also the index.
    """

    def __init__(self, output: _core.Output, folder: Path | None, agent: "Agent | None", refit: "Agent | None") -> None:
        self._files = output.files()
        self._text = output.text()
        self.folder = folder
        """Where it was written, if anywhere."""
        self.agent = agent
        """The agent that was judged; None after a replay."""
        self.refit = refit
        """With refit=True, the agent that was trained on all bars."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """summary.json."""
        summary: dict[str, Any] = json.loads(self._files["summary.json"])
        return summary

    @property
    def verdict(self) -> str:
        """edge, fragile, inconclusive or no_edge."""
        return str(self.summary["verdict"]["label"])

    @property
    def report(self) -> str:
        """The text of report.html."""
        return self._files["report.html"].decode(errors="replace")

    @cached_property
    def decisions(self) -> "pd.DataFrame":
        return self._table("decisions.csv")

    @cached_property
    def trades(self) -> "pd.DataFrame":
        return self._table("trades.csv")

    @cached_property
    def equity(self) -> "pd.DataFrame":
        return self._table("equity.csv")

    @cached_property
    def training(self) -> "pd.DataFrame":
        """Empty where nothing was trained."""
        return self._table("training.csv")

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """Empty where nothing was searched."""
        return self._table("trials.csv")

    def _table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        if name not in self._files:
            return pd.DataFrame()
        # A symbol may be named NA or 0005.
        options = {"dtype": {"symbol": str}, "keep_default_na": False, "na_values": [""]}
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            options["float_precision"] = "round_trip"
        table = pd.read_csv(io.BytesIO(self._files[name]), **options)
        for column in table.columns.intersection(["time", "entry_time", "exit_time"]):
            table[column] = pd.to_datetime(table[column], format="ISO8601")
        if "symbol" in table:
            table["symbol"] = table["symbol"].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
        return table.set_index(pd.DatetimeIndex(table["time"].array)) if "time" in table else table

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        page = html.escape(self.report)
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:800px;border:0" srcdoc="{page}"></iframe>'
