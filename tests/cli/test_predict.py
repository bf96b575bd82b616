import datetime
import resource
import signal
import subprocess
import sys
import time
import tracemalloc

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

from tests.cli.conftest import ROWS
from treecompile.files import source

PREDICT = [sys.executable, "-m", "treecompile", "predict", "model.json"]
SCORED = """id,age,home,note,prediction
007,25, RENT ,"a,b",bad
008,,boat,=1+1,good
009,5e1,rent,,good
"""


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))


def long_file(folder, rows, end=""):
    (folder / "long.csv").write_text("age,home\n" + "25,rent\n50,rent\n" * (rows // 2) + end)


def test_every_cell_is_kept_as_it_came_and_new_categories_are_reported(folder):
    result = subprocess.run([*PREDICT, "-"], input=ROWS, capture_output=True, text=True)
    assert result.stdout == SCORED
    assert '"home" has a new category in 1 row: "boat"' in result.stderr


def test_probabilities_rule_and_explanation_are_added(run):
    run("predict model.json rows.csv --proba --rule --explain -o scored.csv.gz")
    assert pd.read_csv("scored.csv.gz").iloc[2, 4:].to_dict() == {
        "prediction": "good",
        "prediction_proba_bad": 0.25,
        "prediction_proba_good": 0.75,
        "prediction_rule": 3,
        "prediction_explanation": 'Rule 3: good, because home is "rent" and age is over 45',
    }


def test_nameless_columns_and_line_breaks_in_cells_survive(run, folder):
    (folder / "odd.csv").write_bytes(b',age,home\n"a\rb",25,rent\n"c\nd",25,rent\n')
    run("predict model.json odd.csv -o scored.csv")
    expected = b',age,home,prediction\n"a\rb",25,rent,bad\n"c\nd",25,rent,bad\n'
    assert (folder / "scored.csv").read_bytes() == expected


def test_a_header_alone_gives_a_header_alone(run, folder):
    long_file(folder, 0)
    assert run("predict model.json long.csv").stdout == "age,home,prediction\n"


def test_text_never_becomes_a_formula_or_markup_in_a_workbook(run, folder):
    (folder / "rows.csv").write_text(ROWS + "010,1,own,{=SUM(A1)}\n011,1,own,<r><t>x</t></r>\n")
    run("predict model.json rows.csv --proba -o scored.xlsx")
    sheet = openpyxl.load_workbook("scored.xlsx").active
    assert [cell.value for cell in sheet[3]] == ["008", None, "boat", "=1+1", "good", 0.1, 0.9]
    assert [sheet["D5"].value, sheet["D6"].value] == ["{=SUM(A1)}", "<r><t>x</t></r>"]
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]


def test_parquet_keeps_its_types_across_batches(run, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 1)
    table = pyarrow.table(
        {
            "id": [2**62 + 1, None] * 16,
            "age": pyarrow.array([None] * 16 + [50] * 16, pyarrow.int8()),
            "home": pyarrow.array(["rent"] * 32).dictionary_encode(),
            "day": [datetime.date(2024, 3, 5)] * 32,
            "tags": [["a"], []] * 16,
        }
    )
    pyarrow.parquet.write_table(table, "rows.parquet")
    run("predict model.json rows.parquet -o scored.parquet")
    scored = pyarrow.parquet.read_table("scored.parquet")
    assert scored.drop(["prediction"]).to_pydict() == table.to_pydict()
    assert scored.schema.field("age").type == pyarrow.int8()
    assert scored["prediction"].to_pylist() == ["bad"] * 16 + ["good"] * 16
    assert f"\n{2**62 + 1},,rent,2024-03-05," in run("predict model.json rows.parquet").stdout
    assert run("predict model.json rows.parquet -o scored.xlsx").returncode == 0


def test_memory_does_not_grow_with_the_file(run, folder, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 4000)
    peaks = []
    # The first run is large enough to load the kernels.
    for rows in (40_000, 10_000, 50_000):
        long_file(folder, rows)
        tracemalloc.start()
        run("predict model.json long.csv -o scored.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert pd.read_csv("scored.csv").prediction.tolist() == ["bad", "good"] * 25_000
    assert peaks[2] < 1.5 * peaks[1]


@pytest.fixture
def earlier(folder):
    """An earlier output, which must still be whole, and alone, after the test."""
    (folder / "out").mkdir()
    (folder / "out/scored.csv").write_text("earlier")
    yield "out/scored.csv"
    assert [path.read_text() for path in (folder / "out").iterdir()] == ["earlier"]


def test_a_bad_row_late_in_the_file_leaves_the_earlier_output(run, folder, earlier, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 100)
    long_file(folder, 1000, end="old,rent\n")
    assert "line 1002" in run(f"predict model.json long.csv -o {earlier}").stderr


def test_a_full_disk_leaves_the_earlier_output(folder, earlier):
    long_file(folder, 100_000)
    command = [*PREDICT, "long.csv", "-o", earlier]
    result = subprocess.run(command, preexec_fn=little_room, capture_output=True, text=True)
    assert result.returncode == 2
    assert f"Error: Cannot write {earlier}" in result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_earlier_output(stop, folder, earlier):
    def listen_for_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    long_file(folder, 4_000_000)
    command = [*PREDICT, "long.csv", "-o", earlier]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=listen_for_interrupts
    ) as child:
        while child.poll() is None and not any(p.stat().st_size for p in folder.glob("out/.*")):
            time.sleep(0.01)
        child.send_signal(stop)
        assert b"Traceback" not in child.stderr.read()
    assert child.returncode == 128 + stop


def test_a_closed_pipe_ends_quietly(folder):
    long_file(folder, 100_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PREDICT, "long.csv"], **pipes) as child:
        assert child.stdout.readline() == b"age,home,prediction\n"
        child.stdout.close()
        assert b"Error" not in child.stderr.read()


def test_a_workbooks_error_cell_is_scored_as_missing_and_kept(run, folder):
    book = openpyxl.Workbook()
    for row in [["age", "home"], ["#DIV/0!", "rent"], [50, "rent"]]:
        book.active.append(row)
    book.save("rows.xlsx")
    scored = run("predict model.json rows.xlsx").stdout
    assert scored == "age,home,prediction\n#DIV/0!,rent,bad\n50,rent,good\n"


def test_no_room_to_copy_standard_input_names_the_temporary_folder(folder):
    result = subprocess.run(
        [*PREDICT, "-"],
        input="age,home\n" + "25,rent\n" * 200_000,
        preexec_fn=little_room,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "no room" in result.stderr and "TMPDIR" in result.stderr


def test_one_column_is_not_read_with_two_decimal_marks_in_two_batches(run, folder, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 600)
    (folder / "marks.csv").write_text("age,home\n" + "1.234,rent\n" * 300 + '"7,25",rent\n')
    result = run("predict model.json marks.csv -o scored.csv")
    assert result.returncode == 2
    assert "line 302" in result.stderr and "--decimal" in result.stderr
    assert run("predict model.json marks.csv -o scored.csv --decimal ,").returncode == 0
    assert pd.read_csv("scored.csv")["prediction"].tolist() == ["good"] * 300 + ["bad"]
