"""From a fitted model to source code: treecompile beside m2cgen and orbital."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import black
import duckdb
import lightgbm
import m2cgen
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import generated
from treecompile.emit.python import formatting
from treecompile.notices import notice


def fitted_tree(leaves: int, max_depth: int | None = None) -> tuple[Any, pd.DataFrame]:
    """A scikit-learn tree on 20 numbers, and rows that it has not seen."""
    rows = generated(max(20 * leaves, 20_000))
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, max_depth=max_depth, random_state=0)
    return tree.fit(rows.drop(columns="y"), rows["y"]), generated(2000, seed=1).drop(columns="y")


def loaded(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "generated"}
    exec(source, names)
    return names


def has_orbital() -> bool:
    if not find_spec("orbital"):
        notice("Left out the races with orbital, which is not installed.")
    return bool(find_spec("orbital"))


def orbital_sql(tree: Any) -> str:
    import orbital.types

    features = {name: orbital.types.DoubleColumnType() for name in tree.feature_names_in_}
    pipeline = orbital.parse_pipeline(Pipeline([("tree", tree)]), features=features)
    return str(orbital.export_sql("rows", pipeline, dialect="duckdb"))


def with_deep_stack(work: Callable[[], str]) -> str:
    """Both peers recurse, and a large model overflows Python's usual stack."""
    limit, size = sys.getrecursionlimit(), threading.stack_size(512 * 2**20)
    sys.setrecursionlimit(100_000)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(size)


def run(data: Path | None) -> Iterator[Row]:
    for leaves in (1000, 10_000):
        yield _tree_to_python(leaves)
    yield _boosted_to_python()
    if has_orbital():
        yield _tree_to_sql()


def _our_python(estimator: Any) -> str:
    """From the estimator, as for the peer, and with no layout left over from the last round."""
    formatting._black.cache_clear()
    return tc.to_python(tc.from_model(estimator))


def _check_python(estimator: Any, rows: pd.DataFrame) -> None:
    predict = loaded(_our_python(estimator))["predict"]
    assert [predict(row) for row in rows.to_dict("records")] == list(estimator.predict(rows))


def _tree_to_python(leaves: int) -> Row:
    tree, rows = fitted_tree(leaves)
    _check_python(tree, rows)

    def theirs() -> str:
        return black.format_str(m2cgen.export_to_python(tree), mode=black.Mode())

    times = race(lambda: _our_python(tree), theirs, rounds=3 if leaves <= 1000 else 2)
    return Row(f"compile {leaves:,} leaves to formatted Python", "m2cgen and black", *times, 5)


def _boosted_to_python() -> Row:
    rows = generated(20_000)
    features = rows.drop(columns="y")
    boosted = lightgbm.LGBMClassifier(n_estimators=500, verbose=-1).fit(features, rows["y"])
    _check_python(boosted, features[:500])
    times = race(
        lambda: _our_python(boosted),
        lambda: with_deep_stack(lambda: m2cgen.export_to_python(boosted)),
        rounds=2,
    )
    note = "m2cgen with its recursion limit raised, and unformatted"
    return Row("compile 500 LightGBM trees to Python", "m2cgen", *times, 5, note=note)


def _tree_to_sql() -> Row:
    tree, rows = fitted_tree(1000)

    def ours() -> str:
        return tc.to_sql(tc.from_model(tree), "duckdb", table="rows", proba=True)

    with duckdb.connect() as engine:
        engine.register("rows", rows)
        assert np.array_equal(engine.sql(ours()).df()["prediction"], tree.predict(rows))
    times = race(ours, lambda: with_deep_stack(lambda: orbital_sql(tree)), rounds=2)
    return Row("compile 1,000 leaves to SQL", "orbital", *times, 20)
