"""How many ordinary pipelines each tool compiles as they were written, preprocessing and all."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import m2cgen
import numpy as np
import pandas as pd

import treecompile as tc
from benchmarks.compiling import has_orbital, loaded
from benchmarks.harness import Row
from tests.importers.ordinary import PIPELINES, fitted

Compiler = Callable[[Any, pd.DataFrame], Any]
"""Compiles a pipeline, and gives the code's answers for some raw rows."""


def run(data: Path | None) -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        # Missing text alone would stop orbital at nearly every pipeline.
        cases = [fitted(name, gaps=False) for name in PIPELINES]
        ours = _count(_ours, cases, share=1)
        peers = {"orbital": _orbital} if has_orbital() else {}
        for name, compiler in (peers | {"m2cgen": _m2cgen}).items():
            theirs = _count(compiler, cases, share=0.99)
            work = f"ordinary pipelines that compile and keep their answers, of {len(cases)}"
            note = "no value is missing, and a peer may differ on 1% of the rows"
            yield Row(work, name, ours, theirs, None, "pipelines", note, more_is_better=True)


def _count(compiler: Compiler, cases: list[tuple[Any, pd.DataFrame]], share: float) -> int:
    def matches(pipeline: Any, rows: pd.DataFrame) -> bool:
        try:
            answers = np.asarray(compiler(pipeline, rows), float)
        except Exception:
            return False
        return bool(np.isclose(answers, pipeline.predict(rows), rtol=1e-4).mean() >= share)

    return sum(matches(*case) for case in cases)


def _in_duckdb(query: str, rows: pd.DataFrame) -> pd.DataFrame:
    with duckdb.connect() as engine:
        engine.from_df(rows).create("rows")
        return engine.sql(query).df()


def _ours(pipeline: Any, rows: pd.DataFrame) -> Any:
    query = tc.to_sql(tc.from_model(pipeline), "duckdb", table="rows")
    return _in_duckdb(query, rows)["prediction"]


def _orbital(pipeline: Any, rows: pd.DataFrame) -> Any:
    import orbital.types

    text, number = orbital.types.StringColumnType, orbital.types.DoubleColumnType
    features = {name: number() if rows[name].dtype == float else text() for name in rows}
    parsed = orbital.parse_pipeline(pipeline, features=features)
    return _in_duckdb(orbital.export_sql("rows", parsed, dialect="duckdb"), rows).iloc[:, 0]


def _m2cgen(pipeline: Any, rows: pd.DataFrame) -> Any:
    score = loaded(m2cgen.export_to_python(pipeline))["score"]
    answers = np.array([score(row) for row in rows.to_numpy().tolist()])
    return answers.argmax(axis=1) if answers.ndim > 1 else answers
