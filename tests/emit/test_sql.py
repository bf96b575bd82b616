import re

import pandas as pd
import pytest
from msgspec.structs import replace

import treecompile as tc
from tests.emit import models
from tests.emit.targets import SAMPLES
from tests.engines import engine, require_module
from treecompile.columns.schema import Column
from treecompile.engines.registry import ENGINES as DIALECTS

NOT_RUN = ("tsql", "bigquery", "snowflake")


def test_a_small_tree_is_one_laid_out_case():
    assert """
SELECT
  t.*,
  CASE
    WHEN c."Records" = 'yes' THEN
      CASE
        WHEN c."Income" <= 142.5 THEN 'bad'  -- rule 1: 67% bad, 2.2x the average; 402 of 602 rows
        ELSE 'good'  -- rule 2: 31% bad, 1.0x the average; 53 of 171 rows
      END
""" in tc.to_sql(models.loans(), "postgres")


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
def test_probabilities_are_added_and_the_rows_keep_their_order(name):
    rows = {"Records": ["no", "yes", "no"], "Income": [1, 1, 1], "Home": ["x", "x", "rent"]}
    engine(name).load("t1", pd.DataFrame(rows).assign(Member=False))
    found = engine(name).execute(tc.to_sql(models.loans(), name, proba=True))
    assert [row[4:] for row in found] == [
        (4, "good", 346 / 2451, 2105 / 2451),
        (1, "bad", 402 / 602, 200 / 602),
        (3, "bad", 310 / 530, 220 / 530),
    ]


def test_duckdb_shows_no_running_totals():
    engine("duckdb").load("t1", pd.DataFrame({"x": [99.0]}))
    [row] = engine("duckdb").execute(tc.to_sql(models.stumps(100), "duckdb"))
    assert row == (99.0, 0.0, pytest.approx(100 * 0.011), "yes")


@pytest.mark.parametrize("dialect", NOT_RUN)
@pytest.mark.parametrize("sample", SAMPLES)
def test_dialects_that_are_not_run_parse_and_name_the_models_columns(dialect, sample):
    sqlglot, model = require_module("sqlglot"), SAMPLES[sample]()
    for proba in {False, bool(model.classes)}:
        query = sqlglot.parse_one(tc.to_sql(model, dialect, proba=proba), read=dialect)
        names = {column.name.lower() for column in query.find_all(sqlglot.exp.Column)}
        read = {name for name in names if not name.startswith(("prediction", "treecompile", "*"))}
        # No BigQuery column has a dot in its name, so its parser splits "x.y".
        assert read - {"y"} <= {column.name for column in model.columns}
        assert read or not model.columns


@pytest.mark.parametrize("dialect", NOT_RUN)
def test_dialects_that_are_not_run_keep_awkward_text_whole(dialect):
    sqlglot = require_module("sqlglot")
    query = sqlglot.parse_one(tc.to_sql(models.awkward(), dialect), read=dialect)
    texts = {node.this for node in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
    # T-SQL splices control characters in, so their values come in pieces.
    whole = {text for text in models.AWKWARD_VALUES if dialect != "tsql" or text.isprintable()}
    assert texts >= whole


@pytest.mark.parametrize("model", [models.chain(30), models.balanced(5000)], ids=["deep", "bushy"])
def test_tsql_never_nests_past_ten(model):
    depth = deepest = 0
    for word in re.findall(r"\b(?:CASE|END)\b", tc.to_sql(model, "tsql")):
        depth += 1 if word == "CASE" else -1
        deepest = max(deepest, depth)
    assert depth == 0 and 1 <= deepest <= 10


@pytest.mark.parametrize("dialect", ["clickhouse", "spark", "bigquery", "snowflake"])
def test_a_model_too_large_for_an_engine_is_refused(dialect):
    with pytest.raises(tc.TreecompileError, match="--max-leaves"):
        tc.to_sql(models.wide(4000 if dialect == "spark" else 8000, "v" * 130), dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_file_records_its_dialect(dialect):
    assert tc.to_sql(models.loans(), dialect).startswith(f"-- treecompile dialect: {dialect}\n")


def test_a_prediction_column_in_the_training_table_is_not_shadowed():
    for model in (
        replace(models.loans(), target="Prediction"),
        models.loans(left_out={"prediction": ""}),
    ):
        with pytest.raises(tc.TreecompileError, match="--output-column"):
            tc.to_sql(model, "duckdb")
        assert 'AS "guess"' in tc.to_sql(model, "duckdb", output_column="guess")


def test_columns_that_an_engine_cannot_tell_apart_are_refused():
    leaves = models.counting_leaves()
    tree = models.at_most("a", 1, next(leaves), models.at_most("A", 1, next(leaves), next(leaves)))
    model = models.model_of([Column("a", "number"), Column("A", "number")], [models.tree_of(tree)])
    with pytest.raises(tc.TreecompileError, match="letter case"):
        tc.to_sql(model, "sqlite")
    assert 't."A"' in tc.to_sql(model, "postgres")


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (models.loans(), {"dialect": "oracle"}, "no SQL dialect"),
        (models.awkward(), {"dialect": "sqlite", "expression": True, "proba": True}, "one value"),
        (models.loans(), {"dialect": "sqlite", "output_column": ""}, "--output-column"),
        (models.stumps(2), {"dialect": "sqlite", "rule": True}, "single tree"),
        (models.stumps(2), {"dialect": "sqlite", "expression": True}, "single tree"),
    ],
)
def test_options_that_cannot_be_met_are_refused(model, options, cause):
    with pytest.raises(tc.TreecompileError, match=cause):
        tc.to_sql(model, **options)


@pytest.mark.parametrize(
    ("dialect", "note", "needing"),
    [
        ("duckdb", "turns them back", models.loans()),
        ("postgres", "JIT", models.balanced(300)),
        ("sqlite", "collation", models.loans()),
    ],
)
def test_the_header_explains_only_what_the_query_holds(dialect, note, needing):
    def words(model):
        return tc.to_sql(model, dialect).replace("\n-- ", " ")

    leaves = models.counting_leaves()
    stump = models.tree_of(models.at_most("x", 1, next(leaves), next(leaves)))
    assert note in words(needing)
    assert note not in words(models.model_of([Column("x", "number")], [stump]))


def test_a_prediction_column_that_training_did_not_need_is_not_shadowed():
    rows = pd.DataFrame({"x": [1, 9] * 30, "prediction": ["a", "a", "b", "b"] * 15})
    model = tc.train(rows.assign(y=["no", "yes"] * 30), "y")
    assert model.training.unused == ("prediction",)
    with pytest.raises(tc.TreecompileError, match="--output-column"):
        tc.to_sql(model, "sqlite", table="t1")
    engine("sqlite").load("t1", rows[:2])
    query = tc.to_sql(model, "sqlite", table="t1", output_column="guess")
    assert engine("sqlite").execute(query) == [(1, "a", "no"), (9, "a", "yes")]


def test_spark_objects_to_text_among_numbers_also_outside_ansi_mode():
    server = engine("spark")
    server.load("t1", pd.DataFrame({"x0": ["13.5%"]}))
    server.execute("SET spark.sql.ansi.enabled = false")
    try:
        with pytest.raises(Exception, match=r"x0 holds 13\.5%"):
            server.execute(tc.to_sql(models.chain(1), "spark"))
    finally:
        server.execute("RESET spark.sql.ansi.enabled")
