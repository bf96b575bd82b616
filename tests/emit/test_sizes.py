from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.emit.targets import imported, verified
from tests.engines import engine
from treecompile.model.file import from_json, to_json

LARGE = {
    "a chain 2,000 deep": lambda: models.chain(2000),
    "a 5,000-way split": lambda: models.wide(5000),
    "50,000 leaves": lambda: models.balanced(50_000),
}


@cache
def saved_and_loaded(size):
    model, rng = from_json(to_json(LARGE[size]())), np.random.default_rng(0)
    span = np.exp(rng.uniform(0, 10, 300))
    cells = {
        column.name: rng.choice(column.categories, 300)
        if column.categories
        else span * rng.uniform(0.5, 1.5, 300) / 2 ** (int(column.name[1:]) * ("leaves" in size))
        for column in model.columns
    }
    rows = pd.DataFrame(cells)
    rows = rows.mask(rng.random(rows.shape) < 0.02)
    return model, rows, [model.explain(row) for row in rows[:3].to_dict("records")]


@pytest.mark.parametrize("size", LARGE)
def test_any_size_runs_in_python(size, tmp_path):
    model, rows, reasons = saved_and_loaded(size)
    code, records = imported(model, tmp_path), rows.to_dict("records")
    found = [list(code["predict_proba"](row).values()) for row in records]
    assert found == model.predict_proba(rows).to_numpy().tolist()
    assert [code["explain"](row) for row in records[:3]] == reasons


@pytest.mark.parametrize("size", LARGE)
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_any_size_runs_in_sql(size, dialect):
    model, rows, _ = saved_and_loaded(size)
    engine(dialect).load("t1", rows)
    found = [row[-2:] for row in engine(dialect).execute(tc.to_sql(model, dialect, proba=True))]
    assert found == list(model.predict_proba(rows).itertuples(index=False, name=None))
    assert len(set(found)) > 50


@pytest.mark.parametrize("target", ["mjs", "c", "java"])
def test_long_runs_and_large_trees_are_cut_into_functions(target, tmp_path):
    assert verified(models.wide(1200), target, tmp_path).rules_covered == 1200
    assert verified(models.random_ensemble(1, 3, 2500), target, tmp_path).boundaries > 100


def test_upper_tests_are_joined_where_an_engine_cannot_nest_so_deep(tmp_path):
    model = models.balanced(2048)
    assert ") AND (" in tc.to_sql(model, "sqlite")
    assert verified(model, "sqlite", tmp_path, rule=True).rules_covered == 2048
