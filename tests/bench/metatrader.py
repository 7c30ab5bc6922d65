"""Prints held-out results of the classic MetaTrader set-up and of barq's default, with and without costs."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NO_COSTS = "market={spread: 0, min_spread: 0, commission: {per_lot: 0}, swap: {long: 0, short: 0}}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `barq run`.")
    parser.add_argument("data", help="a file of EURUSD H1 bars")
    parser.add_argument("--barq", default=ROOT / "build" / "barq")
    args, passed_on = parser.parse_known_args()

    print("| Scenario | Costs | Net profit | Sharpe | Trades | Paid | Verdict |\n" + "| --- " * 7 + "|")
    for name in ("metatrader", "eurusd-h1"):
        for costs, options in (("yes", []), ("no", ["--set", NO_COSTS])):
            with tempfile.TemporaryDirectory() as folder:
                command = [args.barq, "run", ROOT / "scenarios" / f"{name}.yaml", "--data", args.data, "--out", folder]
                subprocess.run([*command, "--quiet", *options, *passed_on], check=True, stdout=subprocess.DEVNULL)
                summary = json.loads((Path(folder) / "summary.json").read_text())
            test = summary["test"]
            sharpe = "-" if test["sharpe"] is None else f"{test['sharpe']:.2f}"
            figures = f"{test['net_profit']:,.2f} | {sharpe} | {test['trades']:,} | {test['costs']:,.2f}"
            print(f"| `{name}` | {costs} | {figures} | `{summary['verdict']['label']}` |", flush=True)
    part = summary["split"]["test"]
    print(f"\nHeld out: {part['first']} to {part['last']}. Device: {summary['device']['name']}")


if __name__ == "__main__":
    main()
