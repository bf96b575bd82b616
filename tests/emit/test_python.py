import ast
import os
import shutil
import subprocess
import sys
from decimal import Decimal
from glob import glob

import black
import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.emit.targets import SAMPLES, imported, write
from tests.engines import require
from treecompile.columns.schema import Column

ROW = {"Records": "yes", "Income": 100, "Home": "rent", "Member": True}
CLEAN = {
    "loans": models.loans,
    "chain": lambda: models.chain(90),
    "deep": lambda: models.balanced(300, n_classes=12),
    "one text column": lambda: models.wide(70),
}


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return imported(models.loans(), tmp_path_factory.mktemp("loans"))


def test_a_small_tree_stands_in_its_plain_nested_form():
    assert """
    if records == "yes":
        if income <= 142.5:
            return 1  # "bad": 67% bad, 2.2x the average; 402 of 602 rows
        else:  # income > 142.5, or missing
            return 2  # "good": 31% bad, 1.0x the average; 53 of 171 rows
    elif home in {"other", "rent", "Rent "}:
        return 3  # "bad": 58% bad, 2.0x the average; 310 of 530 rows
""" in tc.to_python(models.loans())


def test_a_row_gets_its_label_probabilities_and_reason(code):
    assert code["predict"](ROW) == "bad"
    assert code["predict_proba"](ROW) == {"bad": 402 / 602, "good": 200 / 602}
    reason = 'Rule 1: bad, because Records is "yes" and Income is at most 142.5'
    assert code["explain"](ROW) == models.loans().explain(ROW) == reason


@pytest.mark.parametrize("gap", [None, float("nan"), np.float32("nan"), pd.NA, "", Decimal("NaN")])
def test_every_form_of_missing_takes_the_same_branch(code, gap):
    assert code["explain"](ROW | {"Income": gap}).startswith("Rule 2: good")
    assert code["explain"](dict.fromkeys(ROW, gap)).startswith("Rule 4: good")


@pytest.mark.parametrize(
    "kind", [np.float32, np.float64, np.int8, np.uint64, np.bool_, Decimal, int]
)
def test_numpy_scalars_and_decimals_are_numbers(code, kind):
    row = ROW | {"Income": kind(100), "Records": np.str_("yes"), "Member": np.True_}
    assert code["predict"](row) == "bad"


def test_a_float32_is_compared_as_the_double_that_it_equals(tmp_path):
    predict = imported(models.loans(threshold=0.1), tmp_path)["predict"]
    assert float(np.float32(0.1)) > 0.1
    assert predict(ROW | {"Income": np.float32(0.1)}) == "good"


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("Income", "42"),
        ("Income", [1]),
        ("Income", 1j),
        ("Member", "False"),
        ("Member", 2),
        ("Home", 1),
    ],
)
def test_a_wrong_type_names_its_column_even_off_the_rows_path(code, column, value):
    for records in ("yes", "no"):
        with pytest.raises(TypeError, match=column):
            code["predict"](ROW | {"Records": records, column: value})


def test_an_absent_column_is_named(code):
    with pytest.raises(KeyError, match="Home"):
        code["predict"]({name: value for name, value in ROW.items() if name != "Home"})


def test_awkward_columns_become_readable_variables():
    tree = ast.parse(tc.to_python(models.awkward()))
    decide = next(node for node in tree.body if isinstance(node, ast.FunctionDef))
    names = {argument.arg for argument in decide.args.args}
    assert names >= {"class_", "select", "unit_cost", "column_2nd", "größe", "a_b", "a_b_2"}


@pytest.mark.parametrize("name", SAMPLES | CLEAN)
def test_black_leaves_the_file_unchanged(name):
    source = tc.to_python((SAMPLES | CLEAN)[name]())
    assert black.format_str(source, mode=black.Mode()) == source


def test_strict_mypy_passes(tmp_path):
    # The random trees hold branches that no row can take, which mypy rightly points out.
    plain = {name: make for name, make in SAMPLES.items() if "labels" not in name}
    for number, make in enumerate((plain | CLEAN).values()):
        tc.save(make(), tmp_path / f"predict_{number}.py")
    command = [sys.executable, "-m", "mypy", "--strict", "."]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def python38():
    folders = glob(os.path.expanduser("~/.pyenv/versions/3.8*/bin"))
    found = shutil.which("python3.8", path=os.pathsep.join([*folders, os.environ["PATH"]]))
    return require(found, "Python 3.8")


@pytest.mark.parametrize("make", [models.loans, SAMPLES["boosted"]])
def test_the_script_runs_on_python_3_8(make, tmp_path):
    model = make()
    rows = pd.DataFrame({column.name: [(*column.levels, 3)[0], None] for column in model.columns})
    command = [python38(), "-I", "-S", write(model, "py", tmp_path), "-"]
    given = rows.assign(id=[1, 2]).to_csv(index=False)
    lines = subprocess.check_output(command, input=given, text=True).splitlines()
    assert [line.rpartition(",")[2] for line in lines] == ["prediction", *model.predict(rows)]


def test_missing_text_joins_a_list_of_categories(tmp_path):
    leaves = models.counting_leaves()
    tree = models.among("home", [(["a", "b"], next(leaves)), (["c"], next(leaves))], other=1)
    model = models.model_of([Column("home", "text", ("a", "b", "c"))], [models.tree_of(tree)])
    assert 'if home in {"a", "b", ""}:' in tc.to_python(model)
    predict = imported(model, tmp_path)["predict"]
    assert [predict({"home": home}) for home in (None, "a", "new")] == ["yes", "yes", "no"]


def test_the_rule_the_columns_and_the_trees_own_function_are_public(code):
    assert code["rule"](ROW) == code["decide"](100.0, "rent", "yes", True) == 1
    assert set(code["COLUMNS"]) == set(code["Row"].__annotations__) == set(ROW)
    assert code["MODEL_ID"] == models.loans().id


def test_a_dataframe_in_place_of_a_row_is_told_what_to_do(code):
    with pytest.raises(TypeError, match="to_dict"):
        code["predict"](pd.DataFrame([ROW]))


def test_without_its_script_the_file_imports_nothing_for_one(tmp_path):
    path = write(models.loans(), "py", tmp_path, script=False)
    assert "csv" not in path.read_text() and tc.verify(models.loans(), path)
