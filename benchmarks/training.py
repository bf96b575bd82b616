"""From a DataFrame to a model, beside LightGBM and scikit-learn."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeClassifier

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import as_categories, generated, one_hot

MILLION = 1_000_000
ONE_TREE = {"max_depth": 10, "prune": False}
MIXED = {"numbers": 10, "texts": 10}


def lightgbm_tree(frame: pd.DataFrame) -> lightgbm.Booster:
    """One tree. LightGBM needs one for each of many classes, so there it fits the class number."""
    options = {
        "objective": "binary" if frame["y"].nunique() == 2 else "regression",
        "max_depth": 10,
        "num_leaves": 1024,
        "min_data_in_leaf": 1,
        "learning_rate": 1,
        "verbose": -1,
    }
    rows = lightgbm.Dataset(as_categories(frame.drop(columns="y")), frame["y"])
    return lightgbm.train(options, rows, num_boost_round=1)


def scores(model: tc.Model, theirs: np.ndarray, test: pd.DataFrame) -> str:
    ours, true = model.predict(test), test["y"]
    if model.is_regression:
        return f"test R² {r2_score(true, ours):.3f} against {r2_score(true, theirs):.3f}"
    return (
        f"test accuracy {(ours == true).mean():.1%} against {(theirs.round() == true).mean():.1%}"
    )


def one_tree(
    work: str, rows: int, target: float | None, categories: bool = False, **shape: Any
) -> Row:
    frame, test = generated(rows, **shape), generated(50_000, **shape, seed=1)
    frame = as_categories(frame) if categories else frame
    theirs = lightgbm_tree(frame).predict(as_categories(test.drop(columns="y")))
    task = "regression" if shape.get("classes") == 0 else "classification"
    ours = partial(tc.train, frame, task=task, **ONE_TREE)
    note = scores(ours(), theirs, test)
    times = race(ours, lambda: lightgbm_tree(frame), rounds=4)
    return Row(f"one depth-10 tree, {rows:,} rows, {work}", "LightGBM", *times, target, note=note)


def default(work: str, **shape: int) -> Row:
    frame, test = generated(MILLION, **shape), generated(50_000, **shape, seed=1)
    peer = DecisionTreeClassifier(random_state=0)
    (theirs,) = race(lambda: peer.fit(one_hot(frame), frame["y"]), rounds=1)
    (ours,) = race(lambda: tc.train(frame), rounds=3)
    note = scores(tc.train(frame), peer.predict(one_hot(test)), test)
    return Row(f"the default, 1,000,000 rows, {work}", "scikit-learn", ours, theirs, 10, note=note)


def scaling() -> Iterator[Row]:
    small, large = generated(MILLION // 2), generated(5 * MILLION)
    for work, options in (("one tree", ONE_TREE), ("the default", {})):
        fewer, more = race(
            lambda options=options: tc.train(small, **options),
            lambda options=options: tc.train(large, **options),
            rounds=2,
        )
        yield Row(f"{work}, 5,000,000 rows", "12 times 500,000 rows", more, 12 * fewer, 1)
    small, large = generated(30_000), generated(300_000)
    fewer, more = race(lambda: tc.train(small, trees=8), lambda: tc.train(large, trees=8), rounds=2)
    yield Row("`--trees 8`, 300,000 rows", "12 times 30,000 rows", more, 12 * fewer, 1)


def controls() -> Iterator[Row]:
    frame = generated(200_000, **MIXED)
    frame = frame.assign(
        w=np.exp(frame["x9"]), g=np.arange(len(frame)) // 5, t=np.arange(len(frame))
    )
    plain = {"target": "y", "ignore": ["w", "g", "t"]}
    base = tc.train(frame[:190_000], **plain)
    for work, options in {
        "`--weight`": {"weight": "w"},
        "`--group`": {"group": "g"},
        "`--time`": {"time": "t"},
        "`--increasing` and `--order`": {"increasing": ["x2"], "order": ["c0"]},
        "`--base`": {"base": base},
        "`--base --refresh`": {"base": base, "refresh": True},
    }.items():
        given = partial(tc.train, frame, **plain, **options)
        times = race(given, partial(tc.train, frame, **plain), rounds=2)
        yield Row(f"{work}, 200,000 rows", "the default", *times)


def memory() -> Iterator[Row]:
    for work, frame in (("numbers", generated(MILLION)), ("mixed", generated(MILLION, **MIXED))):
        tracemalloc.start()
        tc.train(frame)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = frame.memory_usage(deep=True).sum()
        yield Row(
            f"the default's peak memory, {work}", "the input", peak / 1e6, size / 1e6, 1, "MB"
        )


def run(data: Path | None) -> Iterator[Row]:
    yield one_tree("20 numbers", MILLION, 7)
    yield one_tree("20 numbers, to predict a number", MILLION, 4, classes=0)
    yield one_tree(
        "8 numbers and 8 `str` of 4 to 39 levels",
        MILLION,
        5,
        numbers=8,
        texts=8,
        levels=range(4, 40, 5),
    )
    yield one_tree("10 numbers and 10 `category`", MILLION, 4, categories=True, **MIXED)
    yield one_tree("1,000 numbers", 50_000, None, numbers=1000)
    yield one_tree("100 classes", MILLION, None, classes=100)
    yield one_tree(
        "5 of 15 columns with 10,000 levels", MILLION, None, numbers=10, texts=5, levels=10_000
    )
    yield from scaling()
    yield from controls()
    yield from memory()
    yield default("20 numbers")
    yield default("10 numbers and 10 `str`", **MIXED)
