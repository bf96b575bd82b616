"""Whole processes, as a user starts them, and `model.predict`."""

import os
import runpy
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import generated

EXAMPLES = Path(__file__).parents[1] / "examples"
TREECOMPILE = Path(sys.executable).with_name("treecompile")
PEER = """
import sys, m2cgen, pandas
from sklearn.tree import DecisionTreeClassifier
frame = pandas.read_csv(sys.argv[1])
rows = pandas.get_dummies(frame.iloc[:, :-1])
tree = DecisionTreeClassifier(max_depth=10).fit(rows, frame.iloc[:, -1])
open(sys.argv[2], "w").write(m2cgen.export_to_python(tree))
"""
PEERS = "pandas, scikit-learn and m2cgen"


def process(*command: object, **environment: str) -> Callable[[], object]:
    words = list(map(str, command))
    return lambda: subprocess.run(
        words, check=True, capture_output=True, env=os.environ | environment
    )


def large_csv(folder: Path) -> Iterator[Row]:
    table, ours, theirs = folder / "large.csv", folder / "ours.py", folder / "theirs.py"
    generated(1_000_000).round(4).to_csv(table, index=False)
    (peer,) = race(process(sys.executable, "-c", PEER, table, theirs), rounds=1)
    test = generated(20_000, seed=1)
    labels, score = test.pop("y"), runpy.run_path(str(theirs))["score"]
    their_share = ([score(row)[1] > 0.5 for row in test.to_numpy().tolist()] == labels).mean()
    for work, options in (("pruned", []), ("`--no-prune`", ["--no-prune"])):
        train = process(TREECOMPILE, "train", table, "--max-depth=10", *options, "-o", ours)
        (seconds,) = race(train, rounds=3)
        predict = runpy.run_path(str(ours))["predict"]
        share = ([predict(row) for row in test.to_dict("records")] == labels).mean()
        note = f"test accuracy {share:.1%} against {their_share:.1%}"
        yield Row(
            f"1,000,000-row CSV to a depth-10 predict.py, {work}",
            PEERS,
            seconds,
            peer,
            10,
            note=note,
        )


def small_commands(folder: Path) -> Iterator[Row]:
    table, model, code = EXAMPLES / "restaurant.csv", EXAMPLES / "penguins.json", folder / "p.py"
    train = (TREECOMPILE, "train", table, "--textbook", "-o", code)
    times = race(process(*train), process(sys.executable, "-c", PEER, table, folder / "m.py"))
    yield Row("the restaurant table to predict.py", PEERS, *times, 1)
    predict, rows = runpy.run_path(str(code))["predict"], pd.read_csv(table)
    assert [predict(row) for row in rows.to_dict("records")] == rows["WillWait"].tolist()
    for work, arguments in (
        ("`--help`", ["--help"]),
        ("`show`, small model", ["show", model]),
        ("`compile`, small model", ["compile", model, "-o", code]),
    ):
        times = race(
            process(TREECOMPILE, *arguments), process(sys.executable, "-c", "import pandas")
        )
        yield Row(work, "`import pandas`", *times, 1)
    first = (TREECOMPILE, "train", EXAMPLES / "penguins.csv", "--target=species", "-o", code)
    (seconds,) = race(process(*first, NUMBA_CACHE_DIR=str(folder / "kernels")), rounds=1)
    yield Row("the first `train`, compiling its kernels", "15 seconds", seconds, 15, 1)


def batch_predict() -> Row:
    frame, rows = generated(100_000), generated(1_000_000, seed=1).drop(columns="y")
    peer = DecisionTreeClassifier(max_depth=10, random_state=0).fit(
        frame.drop(columns="y"), frame["y"]
    )
    model = tc.from_model(peer)
    assert (model.predict(rows) == peer.predict(rows)).all()
    times = race(lambda: model.predict(rows), lambda: peer.predict(rows), rounds=9)
    return Row("`model.predict`, 1,000,000 rows", "scikit-learn, same tree", *times, 2)


def run(data: Path | None) -> Iterator[Row]:
    yield batch_predict()
    with TemporaryDirectory() as folder:
        yield from small_commands(Path(folder))
        yield from large_csv(Path(folder))
