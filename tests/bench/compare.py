"""Runs `barq bench` and its PyTorch and JAX peers on one device, and prints barq's ratio to the fastest peer.

Needs torch, jax and optax. Each peer variant is a process of its own; one that fails is reported and left out.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DEFAULT_CASES = {"gpu": ["attention:1", "attention:64", "mlp:1", "mlp:64"], "cpu": ["attention:1", "mlp:1"]}


@dataclass
class Peer:
    name: str
    rate: float | None  # agent-updates a second; None where the peer failed


def variants(device: str, agents: int) -> list[list[str]]:
    """PyTorch trains one agent at a time, so its rate stands for any number; with many it is never the fastest."""
    modes = ["eager", "graph", "compile"] if device == "gpu" else ["eager", "compile"]
    plain = [["jax", "--agents", str(agents)]] + [["torch", "--mode", mode] for mode in modes if agents == 1]
    return [variant + precision for variant in plain for precision in ([], ["--bf16"])]


def run_barq(options: argparse.Namespace, workload: str, agents: int) -> tuple[str, dict[str, Any]]:
    command = [options.barq, "bench", "--json", "--quiet", "--workload", workload, "--agents", str(agents)]
    command += ["--device", options.device, "--seconds", str(options.seconds)]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    if "not_run" in report["results"][0]:
        sys.exit(f"{agents} {workload} agents do not fit on {report['device']['name']}")
    return report["device"]["name"], report["results"][0]


def run_peer(options: argparse.Namespace, variant: list[str], workload: str, features: int) -> Peer:
    library, *flags = variant
    command = [options.python, str(HERE / f"c51_{library}.py"), *flags, "--encoder", workload]
    command += ["--features", str(features), "--device", options.device, "--seconds", str(options.seconds)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"  {' '.join(variant)} failed:\n{done.stderr[-500:]}", file=sys.stderr)
        return Peer(" ".join(variant), None)
    report = json.loads(done.stdout.splitlines()[-1])
    peer = Peer(" ".join([library, report["version"], *flags]), report["agent_updates_per_second"])
    print(f"  {peer.name} on {report['device']}: {peer.rate:,.1f}", file=sys.stderr)
    return peer


def compare(options: argparse.Namespace, case: str) -> dict[str, Any]:
    workload, _, count = case.partition(":")
    agents = int(count or 1)
    device, result = run_barq(options, workload, agents)
    rate = result["agent_updates_per_second"]
    print(f"{case}\n  barq on {device}: {rate:,.1f}", file=sys.stderr)
    chosen = [variant for variant in variants(options.device, agents) if options.only in " ".join(variant)]
    peers = [run_peer(options, variant, workload, result["features"]) for variant in chosen]
    fastest = max(peers, key=lambda peer: peer.rate or 0, default=None)
    if fastest is None or fastest.rate is None:
        sys.exit(f"No peer ran for {case}. Install torch, jax and optax for {options.python}.")
    return {
        "device": device,
        "barq": result,
        "peers": [asdict(peer) for peer in peers],
        "fastest": asdict(fastest),
        "ratio": rate / fastest.rate,
    }


def print_table(rows: list[dict[str, Any]]) -> None:
    print(f"Agent-updates a second on {rows[0]['device']}\n")
    print("| workload | agents | barq | kernels | fastest peer | its rate | ratio | peers failed |")
    print("| --- " * 8 + "|")
    for row in rows:
        barq, fastest = row["barq"], row["fastest"]
        failed = sum(peer["rate"] is None for peer in row["peers"])
        print(
            f"| {barq['workload']} | {barq['agents']} | {barq['agent_updates_per_second']:,.1f} | {barq['kernels']} "
            f"| {fastest['name']} | {fastest['rate']:,.1f} | {row['ratio']:.2f}x | {failed} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="WORKLOAD:AGENTS", help="such as attention:64")
    parser.add_argument("--device", choices=["gpu", "cpu"], required=True)
    parser.add_argument("--barq", default=str(HERE.parents[1] / "build" / "barq"))
    parser.add_argument("--python", default=sys.executable, help="the interpreter that has the peers' libraries")
    parser.add_argument("--seconds", type=float, default=3, help="timed for each program")
    parser.add_argument("--only", default="", metavar="TEXT", help="only peer variants with this in their name")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    rows = [compare(options, case) for case in options.cases or DEFAULT_CASES[options.device]]
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)


if __name__ == "__main__":
    main()
