"""How often `drift` raises an alarm: on rows like those of training, and on rows that moved."""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import treecompile as tc
from benchmarks.tables import real
from treecompile.review.outline import importance

SIZES = (60, 500, None)
"""None is all the rows that were held out."""
HALVINGS, SAMPLES = 3, 10


def changed(model: tc.Model, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    kinds = {column.name: column.kind for column in model.columns}
    names = list(importance(model))
    cases = {"Like rows": rows}
    if names:
        cases["The main column blanked"] = rows.assign(**{names[0]: None})
    if name := next((name for name in names if kinds[name] == "number"), None):
        moved = rows[name] + rows[name].std()
        cases["The main number up by its standard deviation"] = rows.assign(**{name: moved})
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of .csv.gz, with the target last")
    logging.disable(logging.WARNING)
    alarms, random = defaultdict(list), np.random.default_rng(0)
    for _, frame in (table for folder in parser.parse_args().folders for table in real(folder)):
        for _ in range(HALVINGS):
            is_held = random.random(len(frame)) < 0.5
            model = tc.train(frame[~is_held])
            for case, rows in changed(model, frame[is_held]).items():
                for size in (size for size in SIZES if (size or 0) < len(rows)):
                    for _ in range(SAMPLES if size and case == "Like rows" else 1):
                        some = rows.sample(size, random_state=random) if size else rows
                        alarms[case, size].append(tc.drift(model, some).moved)
    print("| Rows | 60 of them | 500 | Half the table |\n|---|--:|--:|--:|")
    for case in dict.fromkeys(case for case, _ in alarms):
        cells = (f"{sum(alarms[case, size])} of {len(alarms[case, size]):,}" for size in SIZES)
        print(f"| {case} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
