import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import treecompile as tc
from tests.engines import engine
from tests.model.trees import chain
from treecompile.api.scoring import Additions, score
from treecompile.files.options import TableOptions


def borrowers(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10, 0.5, rows).round(2),
            "age": random.integers(18, 80, rows),
            "home": random.choice(["own", "rent", "other", None], rows, p=[0.5, 0.4, 0.05, 0.05]),
        }
    )
    risk = (
        0.03 + 0.3 * (frame.income < 15_000) + 0.2 * (frame.home == "rent") + 0.2 * (frame.age < 30)
    )
    return frame.assign(y=np.where(random.random(rows) < risk, "bad", "good"))


@cache
def trained(trees=1):
    return tc.train(borrowers(5000), trees=trees)


@pytest.fixture(params=["frame", "sqlite", "duckdb", "postgres"])
def drift(request):
    def there(model, frame):
        if request.param == "frame":
            return tc.drift(model, frame)
        engine(request.param).load("borrowers", frame)
        return tc.drift(model, engine(request.param).source, table="borrowers")

    return there


@pytest.mark.parametrize(
    ("change", "kind", "column"),
    [
        ({"income": np.nan}, "missing", "income"),
        ({"income": lambda rows: rows.income / 1000}, "range", "income"),
        ({"age": lambda rows: rows.age + 15}, "range", "age"),
        ({"home": lambda rows: rows.home.replace("rent", "lease")}, "new categories", "home"),
    ],
)
def test_what_moved_is_named_first(drift, change, kind, column):
    rows = borrowers(600, seed=1).drop(columns="y").assign(**change)
    found = drift(trained(), rows)
    assert found.moved and (found.shifts[0].kind, found.shifts[0].column) == (kind, column)
    assert found == tc.drift(trained(), rows)
    assert json.loads(found.to_json())["shifts"][0]["column"] == column


@pytest.mark.parametrize("trees", [1, 4])
def test_a_shift_between_known_categories_shows_in_the_rules(drift, trees):
    assert not drift(trained(trees), borrowers(2000, seed=1)).moved
    found = drift(trained(trees), borrowers(300, seed=1).assign(home="rent"))
    assert {shift.kind for shift in found.shifts} - {"missing"} == {"rule"}


@pytest.mark.parametrize("rows", [1, 60, 3000])
def test_like_rows_raise_no_alarm(rows):
    assert not any(tc.drift(trained(), borrowers(rows, seed)).moved for seed in range(1, 41))


def test_a_model_without_distributions_gets_the_checks_that_its_counts_allow():
    old = replace(trained(), training=replace(trained().training, distributions={}))
    assert not tc.drift(old, borrowers(600, seed=1)).moved
    found = tc.drift(old, borrowers(600, seed=1).assign(income=np.nan))
    assert found.shifts[0].what == "income is missing" and "ranges were not checked" in str(found)


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
def test_a_database_records_what_memory_does(name):
    frame = borrowers(5000)
    engine(name).load("borrowers", frame)
    there = tc.train(engine(name).source, table="borrowers").training.distributions
    here = trained().training.distributions
    assert (there["age"], there["home"]) == (here["age"], here["home"])
    shares = [(frame.income <= edge).mean() for edge in there["income"].edges]
    assert there["income"].shares == pytest.approx(shares, abs=1e-5)


def test_no_rows_own_value_is_stored():
    frame = borrowers(5000)
    for name in ("income", "age"):
        assert not {*trained().training.distributions[name].edges} & {*frame[name]}


@pytest.mark.parametrize(("change", "notices"), [({}, 0), ({"income": np.nan}, 1)])
def test_predict_gives_one_line_on_a_gross_change(change, notices, tmp_path, caplog):
    model, rows = trained(), borrowers(300, seed=1).assign(**change)
    caplog.clear()
    score(model, rows, tmp_path / "scored.csv", Additions(), TableOptions())
    assert len(caplog.messages) == caplog.text.count("income is missing: 100% of rows") == notices


def test_small_rules_that_shift_together_are_named_by_their_branch():
    found = tc.drift(chain(199), pd.DataFrame({"age": np.arange(200) // 2}))
    assert [shift.what.partition(" > ")[0] for shift in found.shifts] == ["the rules where age"]
