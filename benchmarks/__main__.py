"""Prints a Markdown table of every benchmark, each as a ratio to its peer in the same run."""

import argparse
import logging
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Row

SUITES = (
    "training",
    "real_tables",
    "reading",
    "commands",
    "importing",
    "compiling",
    "generated_code",
    "native",
    "database",
)
_SECONDS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))


def amount(value: float, unit: str) -> str:
    if unit == "s":
        scale, unit = next((pair for pair in _SECONDS if value >= pair[0]), _SECONDS[-1])
        value /= scale
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def line(row: Row) -> str:
    over, under = (row.ours, row.theirs) if row.more_is_better else (row.theirs, row.ours)
    ratio = float(over / under) if under else float("inf")
    target = "" if row.target is None else f"{row.target:.2g}x" + ", missed" * (ratio < row.target)
    times = (amount(value, row.unit) for value in (row.ours, row.theirs))
    cells = [row.work, row.peer, *times, f"{ratio:.3g}x" * bool(under), target, row.note]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument(
        "--data", type=Path, help="a folder of real tables, as .csv.gz, with risk/ and regression/"
    )
    asked = parser.parse_args()
    if unknown := set(asked.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")
    logging.disable(logging.WARNING)
    print("| Work | Peer | treecompile | Peer | Ratio | Target | Note |")
    print("|---|---|--:|--:|--:|---|---|")
    for suite in asked.suites or SUITES:
        for row in import_module(f"benchmarks.{suite}").run(asked.data):
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
