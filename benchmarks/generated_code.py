"""How fast the generated code scores, beside the code that its peers write for the same tree."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import lightgbm
import m2cgen
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treecompile as tc
from benchmarks.compiling import fitted_tree, has_orbital, loaded, orbital_sql, with_deep_stack
from benchmarks.harness import Row, race
from benchmarks.tables import generated
from treecompile.emit.options import CodeOptions
from treecompile.emit.sql.query import query
from treecompile.emit.sql.source import ScoreTable
from treecompile.engines.registry import ENGINES
from treecompile.notices import notice

SQL_ROWS = 1_000_000
Scorer = Callable[[dict[str, Any]], object]


def run(data: Path | None) -> Iterator[Row]:
    tree, rows = fitted_tree(1000, max_depth=10)
    yield from _numbers(tree, rows)
    yield _texts(data)
    yield from _regression_and_scorecard()
    yield from _boosted()
    if has_orbital():
        many = generated(SQL_ROWS, seed=2).drop(columns="y")
        theirs = with_deep_stack(lambda: orbital_sql(tree))
        yield _duckdb(tree, many, theirs)
    yield from _postgres(tree)


def _per_row(estimator: Any, rows: pd.DataFrame, theirs: Scorer) -> list[float]:
    """Microseconds for each row."""
    ours = loaded(tc.to_python(tc.from_model(estimator)))["predict"]
    # Keys written as literals, as in a caller's code, are interned.
    names = list(map(sys.intern, rows))
    records = [dict(zip(names, row.values(), strict=True)) for row in rows.to_dict("records")]
    expected = estimator.predict(rows)
    assert list(map(ours, records)) == list(expected)
    # m2cgen compares in float64, so that it misses the odd row at a threshold.
    assert np.mean(np.array(list(map(theirs, records))) == expected) > 0.99
    times = race(lambda: list(map(ours, records)), lambda: list(map(theirs, records)), rounds=30)
    return [time / len(records) * 1e6 for time in times]


def _numbers(tree: Any, rows: pd.DataFrame) -> Iterator[Row]:
    score = loaded(m2cgen.export_to_python(tree))["score"]
    names, classes = list(map(sys.intern, rows)), tree.classes_.tolist()

    def theirs(row: dict[str, Any]) -> object:
        shares = score([row[name] for name in names])
        return classes[shares.index(max(shares))]

    times = _per_row(tree, rows, theirs)
    yield Row("predict.py, a dict of numbers to a label", "m2cgen", *times, 1, "µs")
    code = loaded(tc.to_python(tc.from_model(tree)))
    decide, ours = code["decide"], list(map(tuple, rows[list(code["COLUMNS"])].to_numpy().tolist()))
    lists = rows.to_numpy().tolist()
    assert [code["RULES"][decide(*row)][0] for row in ours] == list(tree.predict(rows))
    times = race(lambda: list(starmap(decide, ours)), lambda: list(map(score, lists)), rounds=30)
    times = [time / len(rows) * 1e6 for time in times]
    yield Row("predict.py's decide, unchecked numbers to a rule", "m2cgen's score", *times, 2, "µs")


def _amounts(estimator: Any, model: Any, rows: pd.DataFrame, key: str = "predict") -> list[float]:
    """Microseconds for each row, where m2cgen's answer is a number or the classes' shares."""
    ours = loaded(tc.to_python(model))[key]
    source = with_deep_stack(lambda: m2cgen.export_to_python(estimator))
    score, names = loaded(source)["score"], list(map(sys.intern, rows))
    records = [dict(zip(names, row, strict=True)) for row in rows.to_numpy().tolist()]
    found = [list(x.values()) if key == "predict_proba" else x for x in map(ours, records)]
    assert np.allclose(found, getattr(model, key)(rows))
    times = race(
        lambda: list(map(ours, records)),
        lambda: [score([row[name] for name in names]) for row in records],
        rounds=10,
    )
    return [time / len(records) * 1e6 for time in times]


def _regression_and_scorecard() -> Iterator[Row]:
    table, rows = generated(20_000), generated(2000, seed=1).drop(columns="y")
    features = table.drop(columns="y")
    tree = DecisionTreeRegressor(max_depth=8).fit(features, features.sum(axis=1) + table["y"])
    times = _amounts(tree, tc.from_model(tree), rows)
    yield Row("predict.py, a regression tree of depth 8", "m2cgen", *times, 1, "µs")
    scorecard = tc.train(table, "y", trees=8)
    leaves = max(scorecard.n_leaves // len(scorecard.trees), 2)
    peer = lightgbm.LGBMClassifier(n_estimators=len(scorecard.trees), num_leaves=leaves, verbose=-1)
    times = _amounts(peer.fit(features, table["y"]), scorecard, rows, "predict_proba")
    work = f"predict.py, a scorecard of {scorecard.n_leaves} rules"
    yield Row(work, "m2cgen, as many LightGBM trees of that size", *times, None, "µs")


def _boosted() -> Iterator[Row]:
    for title, texts in (("20 numbers", 0), ("12 numbers and 8 categories", 8)):
        table = generated(220_000, numbers=20 - texts, texts=texts)
        table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
        labels, rows = table.pop("y"), table[20_000:]
        boosted = lightgbm.LGBMClassifier(n_estimators=200, verbose=-1)
        model = tc.from_model(boosted.fit(table[:20_000], labels[:20_000]))
        if not texts:
            times = _amounts(boosted, model, rows[:300], "predict_proba")
            yield Row("predict.py, 200 LightGBM trees, one row", "m2cgen", *times, 1.5, "µs")
        assert np.allclose(model.predict_proba(rows)[:999], boosted.predict_proba(rows[:999]))
        times = race(
            partial(model.predict_proba, rows), partial(boosted.predict_proba, rows), rounds=2
        )
        work = f"model.predict_proba, 200 LightGBM trees, {len(rows):,} rows of {title}"
        yield Row(work, "LightGBM", *times, 5)


def _texts(data: Path | None) -> Row:
    adult = data and data / "adult.csv.gz"
    if adult and adult.exists():
        title, table = "adult", pd.read_csv(adult).dropna()
    else:
        title, table = "numbers and text", generated(30_000, numbers=6, texts=8)
    rows, labels = table.iloc[:, :-1], table.iloc[:, -1]
    numbers = list(map(sys.intern, rows.select_dtypes("number")))
    texts = [sys.intern(name) for name in rows if name not in numbers]
    encoding = make_column_transformer(
        ("passthrough", numbers), (OneHotEncoder(handle_unknown="ignore"), texts)
    )
    tree = DecisionTreeClassifier(max_depth=10, random_state=0)
    pipeline = make_pipeline(encoding, tree).fit(rows, labels)
    score, classes = loaded(m2cgen.export_to_python(tree))["score"], tree.classes_.tolist()
    levels = encoding.named_transformers_["onehotencoder"].categories_
    pairs = [(name, value) for name, values in zip(texts, levels, strict=True) for value in values]

    def theirs(row: dict[str, Any]) -> object:
        ones = [1.0 if row[name] == value else 0.0 for name, value in pairs]
        shares = score([row[name] for name in numbers] + ones)
        return classes[shares.index(max(shares))]

    times = _per_row(pipeline, rows[:2000], theirs)
    peer = "m2cgen behind a one-hot encoder"
    return Row(f"predict.py, a dict to a label, {title}", peer, *times, 3, "µs")


def _duckdb(tree: Any, rows: pd.DataFrame, theirs: str) -> Row:
    """Both queries give the label and the probabilities alone, into a table."""
    with TemporaryDirectory() as folder:
        with duckdb.connect(db := Path(folder, "schema.duckdb")) as schema:
            schema.from_df(rows[:0]).create("rows")
        sql = tc.to_sql(tc.from_model(tree), db=db, table="rows", proba=True)
    ours = f"SELECT prediction, prediction_proba_0, prediction_proba_1 FROM ({sql})"
    with duckdb.connect() as engine:
        engine.from_df(rows).create("rows")
        assert np.allclose(engine.sql(ours).df().iloc[:, 1:], tree.predict_proba(rows), atol=1e-9)
        assert np.array_equal(engine.sql(ours).df()["prediction"], tree.predict(rows))
        answers = engine.sql(theirs).df()
        assert np.mean(answers.iloc[:, 0] == tree.predict(rows)) > 0.99
        assert np.isclose(answers.iloc[:, 1:], tree.predict_proba(rows), atol=1e-6).mean() > 0.99
        times = race(
            lambda: engine.execute(f"CREATE OR REPLACE TABLE scored AS {ours}"),
            lambda: engine.execute(f"CREATE OR REPLACE TABLE scored AS {theirs}"),
        )
    return Row(
        f"SQL with probabilities, {SQL_ROWS:,} rows in DuckDB, compiled with --db",
        "orbital",
        *times,
        2,
    )


def _postgres(tree: Any) -> Iterator[Row]:
    import pytest

    from tests.engines import engine

    try:
        server = engine("postgres")
    except pytest.skip.Exception as absent:
        notice(f"Left out PostgreSQL: {absent}.")
        return
    rows = generated(SQL_ROWS // 20, seed=2).drop(columns="y")
    server.load("sample", rows)
    server.execute("CREATE TABLE rows AS SELECT sample.* FROM sample, generate_series(1, 20)")
    server.execute("VACUUM ANALYZE rows")
    model, bare = tc.from_model(tree), replace(ENGINES["postgres"].dialect, uncompiled=None)
    ours = tc.to_sql(model, "postgres", table="rows", proba=True)
    plain = query(model, bare, ScoreTable("rows"), CodeOptions(proba=True))
    expected = [20 * tree.predict(rows).sum(), 20 * tree.predict_proba(rows)[:, 1].sum()]
    with server.driver.connect(server.owner_url, autocommit=True) as connection:

        def scored(sql: str, jit: str) -> None:
            connection.execute(f"SET jit = {jit}")
            total = f"SELECT sum(prediction), sum(prediction_proba_1) FROM ({sql}) AS scored"
            assert np.allclose(connection.execute(total, prepare=False).fetchone(), expected)

        runs = ((ours, "default"), (plain, "default"), (plain, "off"))
        time, *others = race(*(partial(scored, *run) for run in runs), rounds=2)
    work = f"SQL with probabilities, {SQL_ROWS:,} rows in PostgreSQL with its default JIT"
    for peer, theirs in zip(("a plain CASE", "a plain CASE with jit = off"), others, strict=True):
        yield Row(work, peer, time, theirs)
