"""What `verify` must not pass, and where it lays the blame."""

import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.emit.targets import write
from tests.engines import engine

LOANS = models.loans()
ROWS = pd.DataFrame(
    {"Records": ["yes", "no", "no"], "Income": [1.0, None, 3.0], "Home": "rent", "Member": True}
)


def on_table(rows, tmp_path, model=LOANS, types=None, name="duckdb", **options):
    engine(name).load("t1", rows, types)
    return tc.verify(model, write(model, name, tmp_path), data=engine(name).source, **options)


@pytest.mark.parametrize(
    "clause", ["LIMIT 1000", "limit 10000000", 'WHERE t."Income" <> 12345', "USING SAMPLE 9999"]
)
def test_sql_that_can_drop_rows_fails(clause, tmp_path):
    path = write(LOANS, "duckdb", tmp_path)
    path.write_text(path.read_text() + clause)
    assert "rows missing" in tc.verify(LOANS, path).failure


def test_a_file_without_rows_is_bad_input(tmp_path):
    with pytest.raises(tc.TreecompileError, match="no rows"):
        tc.verify(LOANS, write(LOANS, "py", tmp_path), data=ROWS[:0])


def test_a_table_in_another_letter_case_fails_and_names_the_column(tmp_path):
    rows = ROWS.assign(Records=["Yes", "No", "No"], Home="owner", Member=False)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for report in (
        on_table(rows, tmp_path),
        tc.verify(LOANS, write(LOANS, "py", tmp_path), data=tmp_path / "rows.csv"),
        tc.verify(LOANS, write(LOANS, "py", tmp_path), data=rows),
    ):
        assert not report and "stale" not in str(report)
        assert 'Column "Records" holds "Yes" where the model knows "yes"' in str(report)


def test_a_spelling_that_changes_no_answer_passes(tmp_path):
    assert on_table(ROWS.assign(Records=["yes", "NO", "no"]), tmp_path)


def test_a_column_of_nothing_but_new_values_fails(tmp_path):
    report = on_table(ROWS.assign(Records=["oui", "non", "non"]), tmp_path)
    assert 'every value in column "Records" is a new category' in report.failure


@pytest.mark.parametrize(("cell", "converted"), [("$12", True), ("1,200.5", True), ("12.5", False)])
def test_cells_that_the_reader_converted_are_pointed_out(cell, converted, tmp_path):
    ROWS.assign(Income=[cell, "NA", cell]).to_csv(tmp_path / "rows.csv", index=False)
    report = tc.verify(LOANS, write(LOANS, "py", tmp_path), data=tmp_path / "rows.csv")
    assert report and ('hand over "Income" converted' in str(report)) == converted


def test_a_difference_that_comes_from_a_type_is_blamed_on_it(tmp_path):
    # The driver gives a float4 by its shortest digits, and the engine compares its exact value.
    rows, model = ROWS.assign(Income=0.1), models.loans(threshold=0.1)
    report = on_table(rows, tmp_path, model, {"Income": "real"}, "postgres")
    assert report.n_different == 1 and "a column's type" in str(report)
    assert "write it again" not in str(report)
    with pytest.raises(tc.TreecompileError, match='"Income" as text, but the model needs numbers'):
        on_table(ROWS.assign(Income="1"), tmp_path)
