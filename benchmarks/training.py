"""From a DataFrame to a model, beside LightGBM and scikit-learn."""

import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import generated, real

MILLION = 1_000_000
ONE_TREE = {"max_depth": 10, "prune": False}
MIXED = {"numbers": 10, "texts": 10}
ALPHAS = [3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 0]


def as_categories(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))


def lightgbm_tree(frame: pd.DataFrame) -> lightgbm.Booster:
    """One tree. LightGBM needs one for each of many classes, so there it fits the class number."""
    options = {
        "objective": "binary" if frame["y"].max() == 1 else "regression",
        "max_depth": 10,
        "num_leaves": 1024,
        "min_data_in_leaf": 1,
        "learning_rate": 1,
        "verbose": -1,
    }
    rows = lightgbm.Dataset(as_categories(frame.drop(columns="y")), frame["y"])
    return lightgbm.train(options, rows, num_boost_round=1)


def one_hot(frame: pd.DataFrame) -> np.ndarray:
    return pd.get_dummies(frame.iloc[:, :-1], dummy_na=True).to_numpy(np.float32)


def scores(model: tc.Model, theirs: np.ndarray, test: pd.DataFrame) -> str:
    ours = (model.predict(test) == test["y"]).mean()
    return f"test accuracy {ours:.1%} against {(theirs == test['y']).mean():.1%}"


def one_tree(
    work: str, rows: int, target: float | None, categories: bool = False, **shape: int
) -> Row:
    frame, test = generated(rows, **shape), generated(50_000, **shape, seed=1)
    frame = as_categories(frame) if categories else frame
    theirs = lightgbm_tree(frame).predict(as_categories(test.drop(columns="y"))).round()
    note = scores(tc.train(frame, **ONE_TREE), theirs, test)
    times = race(lambda: tc.train(frame, **ONE_TREE), lambda: lightgbm_tree(frame), rounds=4)
    return Row(f"one depth-10 tree, {rows:,} rows, {work}", "LightGBM", *times, target, note=note)


def default(work: str, **shape: int) -> Row:
    frame, test = generated(MILLION, **shape), generated(50_000, **shape, seed=1)
    peer = DecisionTreeClassifier(random_state=0)
    (theirs,) = race(lambda: peer.fit(one_hot(frame), frame["y"]), rounds=1)
    (ours,) = race(lambda: tc.train(frame), rounds=3)
    note = scores(tc.train(frame), peer.predict(one_hot(test)), test)
    return Row(f"the default, 1,000,000 rows, {work}", "scikit-learn", ours, theirs, 10, note=note)


def real_table(name: str, frame: pd.DataFrame) -> Row:
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"ccp_alpha": ALPHAS}, cv=folds)
    labels = frame.iloc[:, -1]
    times = race(
        lambda: tc.train(frame),
        lambda: search.fit(one_hot(frame), pd.factorize(labels)[0]),
        rounds=2 if len(frame) > 10_000 else 5,
    )
    return Row(f"the default on {name}", "scikit-learn's search", *times, 2)


def scaling() -> Iterator[Row]:
    small, large = generated(MILLION // 2), generated(5 * MILLION)
    for work, options in (("one tree", ONE_TREE), ("the default", {})):
        fewer, more = race(
            lambda options=options: tc.train(small, **options),
            lambda options=options: tc.train(large, **options),
            rounds=2,
        )
        yield Row(f"{work}, 5,000,000 rows", "12 times 500,000 rows", more, 12 * fewer, 1)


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
    yield one_tree("20 numbers", MILLION, 4)
    yield one_tree("10 numbers and 10 `str`", MILLION, 4, **MIXED)
    yield one_tree("10 numbers and 10 `category`", MILLION, 4, categories=True, **MIXED)
    yield one_tree("1,000 numbers", 50_000, None, numbers=1000)
    yield one_tree("100 classes", MILLION, None, classes=100)
    yield one_tree(
        "5 of 15 columns with 10,000 levels", MILLION, None, numbers=10, texts=5, levels=10_000
    )
    yield from (real_table(name, frame) for name, frame in real(data))
    yield from scaling()
    yield from memory()
    yield default("20 numbers")
    yield default("10 numbers and 10 `str`", **MIXED)
