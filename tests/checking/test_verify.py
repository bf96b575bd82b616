import itertools
import re
import socket
import subprocess
import sys
from pathlib import Path

import black
import pandas as pd
import pytest
from msgspec.structs import replace

import treecompile as tc
from tests.emit import models
from tests.emit.targets import EMBEDDED, verified, write
from tests.engines import ENGINES, PASSWORD, engine, require_module
from treecompile.columns.schema import Column
from treecompile.model.tree import Leaf, Tree

LOANS = models.loans()
ROWS = pd.DataFrame(
    {"Records": ["yes", "no", "no"], "Income": [1.0, None, 3.0], "Home": ["rent", "fog", "fog"]}
).assign(Member=True)


def command(*arguments):
    line = [sys.executable, "-m", "treecompile", "verify", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True)


def test_the_command_exits_0_for_a_match_1_for_a_stale_file_and_2_for_bad_input(tmp_path):
    model, code = tmp_path / "model.json", tmp_path / "predict.py"
    tc.save(LOANS, model, code)
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    done = command(model, code, "--data", tmp_path / "rows.csv")
    assert done.returncode == 0
    assert "3 rows of data" in done.stdout and "5 of 5 rules, and 4 boundaries" in done.stdout
    tc.save(models.loans(threshold=150.5), code)
    done = command(model, code)
    assert done.returncode == 1
    assert 142.5 < float(re.search(r"Income = ([0-9.]+)", done.stdout)[1]) <= 150.5
    assert (
        'model: label "good", rule 2' in done.stdout and 'file:  label "bad", rule 1' in done.stdout
    )
    done = command(model, tmp_path / "absent.py")
    assert done.returncode == 2 and "Traceback" not in done.stderr


@pytest.mark.parametrize("target", ["py", "mjs", "c", "java", "sqlite", "postgres"])
def test_a_file_from_a_model_with_other_columns_fails(target, tmp_path):
    db = engine(target).source if target == "postgres" else None
    report = tc.verify(LOANS, write(models.chain(2), target, tmp_path), db=db)
    assert not report and re.search("x0|[Hh]ome", str(report))


def test_reformatted_python_passes(tmp_path):
    path = write(LOANS, "py", tmp_path)
    path.write_text(black.format_str(path.read_text(), mode=black.Mode(line_length=40)))
    assert tc.verify(LOANS, path)


@pytest.mark.parametrize("options", [{}, {"proba": True}, {"expression": True, "rule": True}])
def test_reformatted_sql_passes(options, tmp_path):
    path = write(LOANS, "sqlite", tmp_path, table='my "old".loans', **options)
    [query] = require_module("sqlglot").transpile(path.read_text(), "sqlite", pretty=True)
    path.write_bytes(query.replace("\n", "\r\n").encode() + b";\r\n")
    assert tc.verify(LOANS, path)


def test_sql_without_its_header_needs_the_dialect(tmp_path):
    path = write(LOANS, "sqlite", tmp_path)
    path.write_text(re.sub("--.*", "", path.read_text()))
    with pytest.raises(tc.TreecompileError, match="--dialect"):
        tc.verify(LOANS, path)
    assert tc.verify(LOANS, path, dialect="sqlite")


def test_sql_that_drops_rows_fails(tmp_path):
    path = write(LOANS, "sqlite", tmp_path)
    path.write_text(path.read_text() + 'WHERE t."Income" IS NOT NULL')
    assert "one answer for each row" in tc.verify(LOANS, path).failure


@pytest.mark.parametrize("name", EMBEDDED)
def test_witness_rows_also_go_inline_to_an_engine_that_is_given(name, tmp_path):
    path = write(models.awkward(), name, tmp_path)
    assert tc.verify(models.awkward(), path, db=engine(name).source)


@pytest.mark.parametrize("name", ENGINES)
def test_the_users_own_table_is_compared_and_its_new_categories_counted(name, tmp_path, caplog):
    engine(name).load("their_loans", ROWS)
    path = write(LOANS, name, tmp_path, proba=True, output_column="my guess")
    report = tc.verify(LOANS, path, data=engine(name).source, table="their_loans")
    assert report and report.data_rows == 3, str(report)
    assert 'new category in 2 rows: "fog"' in caplog.text
    assert PASSWORD not in caplog.text + str(report)


def test_a_value_that_the_engine_takes_quietly_is_found_in_the_users_table(tmp_path):
    path, source = write(LOANS, "sqlite", tmp_path), engine("sqlite").source
    engine("sqlite").load("t1", ROWS.assign(Income=["12O", "1", "1"]))
    before = Path(source).read_bytes()
    with pytest.raises(tc.TreecompileError, match=r"12O.*Income|Income.*12O"):
        tc.verify(LOANS, path, data=source)
    assert Path(source).read_bytes() == before
    engine("sqlite").load("t1", ROWS.assign(Income=["1", "1", "$5"], Records="yes"))
    with pytest.raises(tc.TreecompileError, match=r"Income holds \$5"):
        tc.verify(LOANS, path, data=source)


def test_a_prediction_column_in_the_users_table_is_pointed_out(tmp_path):
    engine("duckdb").load("t1", ROWS.assign(prediction="old"))
    with pytest.raises(tc.TreecompileError, match="--output-column"):
        tc.verify(LOANS, write(LOANS, "duckdb", tmp_path), data=engine("duckdb").source)


@pytest.mark.parametrize("target", ["py", "sqlite"])
def test_a_table_without_rows_is_bad_input(target, tmp_path):
    engine("sqlite").load("t1", ROWS[:0])
    path = write(LOANS, target, tmp_path)
    with pytest.raises(tc.TreecompileError, match="no rows"):
        tc.verify(LOANS, path, data=engine("sqlite").source, table="t1")


def test_python_can_be_compared_on_a_databases_rows(tmp_path):
    engine("duckdb").load("t1", ROWS)
    report = tc.verify(
        LOANS, write(LOANS, "py", tmp_path), data=engine("duckdb").source, table="t1"
    )
    assert report and report.data_rows == 3


def test_an_engine_that_cannot_be_reached_is_an_error_and_not_a_pass(tmp_path):
    path = tmp_path / "score.sql"
    tc.save(LOANS, path, dialect="postgres")
    with pytest.raises(tc.TreecompileError, match="--db"):
        tc.verify(LOANS, path)
    with pytest.raises(tc.TreecompileError, match="the database is sqlite"):
        tc.verify(LOANS, path, db=engine("sqlite").source)
    require_module("psycopg")
    with socket.socket() as silent, pytest.raises(tc.TreecompileError, match="Cannot open"):
        silent.bind(("127.0.0.1", 0))
        tc.verify(LOANS, path, db=f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/shop")
    tc.save(LOANS, path, dialect="tsql")
    with pytest.raises(tc.TreecompileError, match="cannot run tsql"):
        tc.verify(LOANS, path)


def test_a_missing_toolchain_is_an_error_and_not_a_pass(tmp_path, monkeypatch):
    path = write(LOANS, "mjs", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(tc.TreecompileError, match="needs node"):
        tc.verify(LOANS, path)


def test_rules_that_no_row_can_reach_are_reported(tmp_path):
    leaves = models.counting_leaves()
    tree = models.at_most(
        "x", 1, models.at_most("x", 2, next(leaves), next(leaves), 0), next(leaves)
    )
    model = models.model_of(models.stumps(1).columns, [models.tree_of(tree)])
    assert "2 of 3 rules (no row can reach the rest)" in str(verified(model, "py", tmp_path))


def with_corner(corner):
    """Every column is read somewhere, and `corner` is what lies where x > 10 and y > 10."""
    kinds = models.among("kind", [(["a"], NO), (["b"], YES)])
    tree = models.at_most(
        "x", 10, models.at_most("y", 0, YES, kinds), models.at_most("y", 10, YES, corner)
    )
    rules = itertools.count(1)
    nodes = [
        replace(node, rule=next(rules)) if isinstance(node, Leaf) else node
        for node in models.tree_of(tree).nodes
    ]
    columns = [Column("x", "number"), Column("y", "number"), Column("kind", "text", ("a", "b"))]
    return models.model_of(columns, [Tree(tuple(nodes))])


NO, YES = Leaf(1, 0, (2, 1)), Leaf(1, 1, (1, 2))
PRUNED_AWAY = {
    "a band of numbers": models.at_most("x", 20, NO, models.at_most("x", 20.5, YES, NO)),
    "one number": models.among("y", [([], NO), ([37], YES)]),
    "two columns at once": models.at_most(
        "x", 50, NO, models.among("kind", [(["a"], NO), (["b"], YES)]), missing=0
    ),
}


@pytest.mark.parametrize("options", [{}, {"expression": True}], ids=["query", "expression"])
@pytest.mark.parametrize("corner", PRUNED_AWAY)
def test_sql_that_holds_splits_since_pruned_away_fails(corner, options, tmp_path):
    stale = with_corner(PRUNED_AWAY[corner])
    path = write(stale, "sqlite", tmp_path, **options)
    assert tc.verify(stale, path)
    assert tc.verify(with_corner(NO), path).n_different


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
def test_sql_that_lists_a_category_which_the_model_never_saw_fails(name, tmp_path):
    path = write(LOANS, name, tmp_path)
    path.write_text(path.read_text().replace("'rent'", "'rent', 'O''Neil'"))
    assert tc.verify(LOANS, path).differences[0].row["Home"] == "O'Neil"


def test_a_dialect_other_than_the_files_own_is_an_error_and_not_a_pass(tmp_path):
    path = write(LOANS, "sqlite", tmp_path)
    with pytest.raises(tc.TreecompileError, match="SQL for sqlite, not duckdb"):
        tc.verify(LOANS, path, dialect="duckdb")
    assert tc.verify(LOANS, path, dialect="sqlite")


def test_a_column_of_the_users_own_is_not_taken_for_the_label(tmp_path):
    path = write(LOANS, "sqlite", tmp_path)
    path.write_text(path.read_text().replace("END AS prediction", "END AS prediction, 1 AS run"))
    assert tc.verify(LOANS, path)
