"""SQL fitted to a table and a project: --db, --rename, --select, --view, --dbt and the rest."""

import os
import re
import subprocess

import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.emit.targets import verified
from tests.engines import ENGINES, engine, require_module, require_program
from treecompile.columns.schema import Column

LOANS = models.loans()
ROWS = pd.DataFrame(
    {"id": [1, 2], "records": ["yes", "no"], "pay": [100, 1], "home": "owner", "member": False}
)
PRODUCTION = {"rename": {"Income": "pay"}, "table": "applicants"}
FORMS = {
    "select": (LOANS, {"select": ["id", "Income"], "proba": True}),
    "view": (LOANS, {"view": "scored", "rename": ["Income=net = pay"]}),
    "dbt": (models.awkward(), {"dbt": "applicants"}),
    "probability": (LOANS, {"expression": True, "proba": True}),
    "number": (models.random_regression(1), {"expression": True}),
    "number by rule": (models.random_regression(1), {"rule": True}),
    "scorecard's label": (models.scorecard(cutoff=50.0), {"expression": True}),
    "scorecard's probability": (models.scorecard(), {"expression": True, "proba": True}),
    "reasons": (models.scorecard(seed=2), {"reasons": 3, "select": ["id"], "proba": True}),
    "reasons for classes": (models.scorecard(("a", "b", "c")), {"reasons": 2}),
    "select from a long sum": (models.stumps(45), {"select": ["id"]}),
}
ON_EVERY_FORM = ("sqlite", "duckdb", "postgres")
ON_EVERY_ENGINE = ("select", "probability", "reasons")


@pytest.mark.parametrize(
    ("name", "form"),
    [(n, f) for n in ENGINES for f in FORMS if n in ON_EVERY_FORM or f in ON_EVERY_ENGINE],
)
def test_every_form_verifies_as_written(name, form, tmp_path):
    model, options = FORMS[form]
    report = verified(model, name, tmp_path, **options)
    assert ("reasons" in report.compared) == ("reasons" in options)


@pytest.mark.parametrize("name", ENGINES)
def test_db_gives_the_dialect_and_names_and_a_view_keeps_the_selected(name, tmp_path):
    server, path = engine(name), tmp_path / "score.sql"
    server.execute("DROP VIEW IF EXISTS scored")
    server.load("applicants", ROWS)
    # Spark stores no view of a temporary one.
    view = None if name == "spark" else "scored"
    tc.save(LOANS, path, db=server.source, select=["ID"], view=view, **PRODUCTION)
    rows = server.execute(path.read_text())
    if view:
        rows = server.execute("SELECT * FROM scored")
        server.execute("DROP VIEW scored")
    assert sorted(rows) == [(1, "bad"), (2, "good")]
    report = tc.verify(LOANS, path, data=server.source)
    assert report and report.data_rows == 2, str(report)


def test_db_writes_only_the_guards_that_the_types_need(tmp_path):
    server, model = engine("duckdb"), models.chain(2)
    server.load("applicants", ROWS)
    plain = tc.to_sql(LOANS, db=server.source, **PRODUCTION)
    assert "WHEN t.\"records\" = 'yes' THEN" in plain and "EXCLUDE" not in plain
    server.load("applicants", ROWS, {"home": "VARCHAR COLLATE NOCASE", "records": "BOOLEAN"})
    assert tc.to_sql(LOANS, db=server.source, **PRODUCTION).count("COLLATE C") == 2
    server.load("t1", pd.DataFrame({"x0": [1], "x1": [1.5]}))
    tc.save(model, tmp_path / "score.sql", db=server.source)
    assert (tmp_path / "score.sql").read_text().count("isnan") == 1
    assert tc.verify(model, tmp_path / "score.sql")


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (ROWS.drop(columns="home"), {}, 'no column "Home"'),
        (ROWS.assign(pay="1"), {}, '"pay" as text'),
        (ROWS.assign(home=1), {}, '"home" as numbers'),
        (ROWS.assign(prediction=1), {}, "--output-column"),
        (ROWS, {"select": ["key"]}, 'no column "key"'),
        (ROWS, {"dialect": "sqlite"}, "a duckdb database"),
        (ROWS, {"view": "applicants"}, "--view"),
    ],
)
def test_db_stops_at_a_column_that_is_absent_or_unfit(rows, options, cause):
    engine("duckdb").load("applicants", rows)
    with pytest.raises(tc.TreecompileError, match=cause):
        tc.to_sql(LOANS, db=engine("duckdb").source, **PRODUCTION, **options)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres", "spark", "bigquery"])
def test_a_column_is_guarded_once_however_often_it_is_tested(dialect):
    def mentions(depth):
        return len(re.findall(r"\bt\.", tc.to_sql(models.chain(depth), dialect)))

    assert mentions(7) == mentions(28)
    assert "COLLATE" not in tc.to_sql(LOANS, dialect).split("WHEN", 2)[2].split("END")[0]


def test_a_scorecard_gives_points_rules_and_reasons_worked_out_by_hand():
    def tree(column, low, high):
        leaves = (models.Leaf(n, None, (1, 1), (float(p),)) for n, p in ((1, low), (2, high)))
        return models.tree_of(models.at_most(column, 0, *leaves), 1)

    ensemble = models.Ensemble("softmax", (0.0, -125.0), decimals=2)
    columns = [Column("a", "number"), Column("b", "number")]
    model = models.model_of(columns, [tree("a", -31, 142), tree("b", -60, 5)], ensemble=ensemble)
    engine("sqlite").load("t1", pd.DataFrame({"a": [1, 0], "b": [1, 0]}))
    assert engine("sqlite").execute(tc.to_sql(model, "sqlite", reasons=2)) == [
        (1, 1, 2, 2, 22, "yes", "1.2", "2.2"),
        (0, 0, 1, 1, -216, "no", "2.1", "1.1"),
    ]


def test_postgres_does_not_count_a_large_tree_towards_its_jit():
    server, model = engine("postgres"), models.balanced(512)
    server.execute("DROP TABLE IF EXISTS many")
    cells = ", ".join(f"floor(random() * 2) AS {column.name}" for column in model.columns)
    server.execute(
        f"CREATE TABLE many AS SELECT {cells} FROM generate_series(1, 100000); ANALYZE many"
    )
    [[[plan]]] = server.execute(
        "EXPLAIN (FORMAT JSON) " + tc.to_sql(model, "postgres", table="many")
    )
    assert "JIT" not in plan and "Memoize" not in str(plan) and plan["Plan"]["Plan Rows"] == 100_000


def test_snowflake_finds_names_that_were_created_without_quotes():
    sql = tc.to_sql(LOANS, "snowflake", table='shop."Loans"', rename={"Home": '"home"'})
    assert 't."INCOME"' in sql and 't."home"' in sql and 'FROM "SHOP"."Loans"' in sql


@pytest.mark.parametrize(
    ("dialect", "test"),
    [("bigquery", "<= CAST(-1e-35 AS FLOAT64)"), ("snowflake", "<= -1e-35::FLOAT")],
)
def test_a_threshold_that_a_decimal_would_round_is_a_double(dialect, test):
    assert test in tc.to_sql(models.loans(threshold=-1e-35), dialect)
    assert "<= 142.5 THEN" in tc.to_sql(LOANS, dialect)


def test_dbt_builds_the_model_and_leaves_braces_as_text(tmp_path):
    dbt, leaves = require_program("dbt"), models.counting_leaves()
    values = ("{{ x }}", "{% if %}", "{# x")
    tree = models.among("note", [(values, next(leaves)), ([], next(leaves))], missing=1, other=1)
    model = models.model_of([Column("note", "text", values)], [models.tree_of(tree)])
    for folder in ("models", "seeds"):
        (tmp_path / folder).mkdir()
    pd.DataFrame({"id": range(4), "note": [*values, "x"]}).to_csv(
        tmp_path / "seeds/notes.csv", index=False
    )
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    profile = "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}"
    (tmp_path / "profiles.yml").write_text(profile)
    tc.save(model, tmp_path / "models/scored.sql", dialect="duckdb", dbt="notes", rule=True)
    quiet = os.environ | {"DO_NOT_TRACK": "1"}
    done = subprocess.run([dbt, "build"], cwd=tmp_path, env=quiet, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    with require_module("duckdb").connect(tmp_path / "shop.duckdb") as shop:
        labels = shop.sql("SELECT prediction FROM scored ORDER BY id").fetchall()
    assert labels == [("yes",), ("yes",), ("yes",), ("no",)]
    assert tc.verify(model, tmp_path / "models/scored.sql", data=tmp_path / "shop.duckdb")
