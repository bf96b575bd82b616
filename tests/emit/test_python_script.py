"""`python predict.py rows.csv` answers as the model does on that file, or stops."""

import csv
import io
import subprocess
import sys

import pytest

from tests.emit import models
from tests.emit.targets import imported, write
from treecompile.files.values.marks import MISSING_MARKS

HEADER = "Records,Income,Home,Member\n"
ANSWERED = {
    "clean": (
        HEADER + "yes,100,rent,true\nyes,1e3,owner,FALSE\nno,,fog,\n",
        ["bad", "good", "good"],
    ),
    "byte-order mark": ("\ufeff" + HEADER + "yes,100,rent,true\n", ["bad"]),
    "other line ends": (HEADER.replace("\n", "\r\n") + "yes,100,rent,true\r\n\r\n", ["bad"]),
    "padded numbers": (HEADER + "yes, 100 ,rent, True\n", ["bad"]),
    "marks for missing": (HEADER + "yes,NA,rent,?\nyes,?,rent,true\n", ["good", "good"]),
    "a spelling from training": (HEADER + "no,1,Rent ,false\n", ["bad"]),
    "a comma in another column": ("ids," + HEADER + '"1041,97",yes,1.250,rent,true\n', ["bad"]),
    "other names and order": ('note,MEMBER, home ,income,records\n"a,\nb",1,x,1,no\n', ["bad"]),
}
STOPPED = {
    "semicolons": ("Records;Income;Home;Member\nyes;1,5;rent;true\n", "separator"),
    "tabs": ("Records\tIncome\tHome\tMember\nyes\t1\trent\ttrue\n", "separator"),
    "decimal comma": (HEADER + 'yes,1.5,rent,true\nyes,"7,25",rent,true\n', "decimal"),
    "letter in a number": (HEADER + "yes,12O,rent,true\n", "'12O' in row 2, column 'Income'"),
    "other case": (HEADER + "YES,1,rent,true\n", "letter case"),
    "padded text": (HEADER + "no,1, rent,true\n", "spaces"),
    "padded quotes": (HEADER + 'no,1, "rent",true\n', "spaces"),
    "zero-width space": (HEADER + "no,1,re\u200bnt,true\n", "spaces"),
    "stray byte-order mark": (HEADER + "no,1,\ufeffrent,true\n", "spaces"),
    "blank text": (HEADER + "no,1, ,true\n", "spaces"),
    "yes for true": (HEADER + "no,1,rent,yes\n", "true or false"),
    "long row": (HEADER + "no,1,rent,true,x\n", "row 2 has 5 fields"),
    "repeated header": (HEADER * 2, "repeats the header"),
    "title row": ("Export\n" + HEADER, "first line"),
    "column twice": ("Home," + HEADER, "'Home' once"),
    "prediction column": ("Prediction," + HEADER, "--output-column"),
    "open quote": (HEADER + 'no,1,"rent,true\n', "end of data"),
    "empty": ("", "first line"),
    "Windows code page": ((HEADER + "no,1,très,true\n").encode("cp1252"), "not UTF-8"),
    "UTF-16": (HEADER.encode("utf-16"), "not UTF-8"),
}


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        path = tmp_path / "rows.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        command = [sys.executable, "-S", write(models.loans(), "py", tmp_path), path, *options]
        return subprocess.run(command, capture_output=True, encoding="utf-8"), path

    return run


@pytest.mark.parametrize("case", ANSWERED)
def test_the_script_keeps_each_cell_and_adds_the_models_answer(case, run):
    content, expected = ANSWERED[case]
    done, path = run(content)
    rows = list(csv.reader(io.StringIO(done.stdout)))
    assert [row.pop() for row in rows] == ["prediction", *expected]
    assert rows == list(filter(None, csv.reader(io.StringIO(content.lstrip("\ufeff")))))
    assert list(models.loans().predict(path)) == expected


@pytest.mark.parametrize("case", STOPPED)
def test_the_script_names_the_cause_and_prints_no_row(case, run):
    content, cause = STOPPED[case]
    done, _ = run(content)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_another_output_column_keeps_an_existing_prediction(run):
    done, _ = run("prediction," + HEADER + "old,yes,1,rent,true\n", "--output-column", "new")
    assert done.stdout == f"prediction,{HEADER.strip()},new\nold,yes,1,rent,true,bad\n"


def test_what_the_script_takes_as_missing_the_reader_does_too(tmp_path):
    assert imported(models.loans(), tmp_path)["_MISSING_MARKS"] == MISSING_MARKS


def test_a_short_row_is_padded_as_the_reader_pads_it(run):
    done, path = run(HEADER + "yes,1,rent,true\nyes,1,rent,true\nno,1,owner\n")
    assert done.stdout.splitlines()[-1] == "no,1,owner,,good"
    assert list(models.loans().predict(path))[-1] == "good"


def test_a_lone_carriage_return_stays_inside_its_cell(tmp_path):
    given = f'note,{HEADER}"a\rb",yes,1,rent,true\n'.encode()
    command = [sys.executable, "-S", write(models.loans(), "py", tmp_path), "-"]
    scored = io.StringIO(subprocess.check_output(command, input=given).decode(), newline="")
    assert list(csv.reader(scored))[1:] == [["a\rb", "yes", "1", "rent", "true", "bad"]]
