import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.learn.tables import EXAMPLES, repeated


def train(*arguments):
    command = [sys.executable, "-m", "treecompile", "train", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_new_category_takes_the_branch_with_most_rows(tmp_path):
    (tmp_path / "sky.csv").write_text(repeated("sky,go / sun,yes / sun,yes / rain,no"))
    assert tc.train(tmp_path / "sky.csv").predict(pd.DataFrame({"sky": ["fog"]})).item() == "yes"


def test_whole_number_labels_stay_integers(tmp_path):
    (tmp_path / "exam.csv").write_text(repeated("hours,passed / 1,0 / 9,1"))
    model = tc.train(tmp_path / "exam.csv")
    assert [type(label) for label in model.classes] == [int, int]
    assert model.predict(pd.DataFrame({"hours": [2, 8]})).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("customer_id", range(1, 201)),
        ("ticket", range(5000, 5200)),
        ("accountId", range(0, 200_000, 1000)),
        ("email", [f"person{n}@example.org" for n in range(200)]),
    ],
)
def test_an_identifier_is_left_out_unless_it_is_kept(name, values, caplog, tmp_path):
    frame = pd.DataFrame({name: values, "x": [1, 2] * 100, "y": ["a"] * 100 + ["b"] * 100})
    model = tc.train(frame)
    assert model.training.left_out == {name: "identifier"}
    assert name in caplog.text and "--keep" in caplog.text
    tc.save(model, tmp_path / "model.json")
    assert "example.org" not in (tmp_path / "model.json").read_text()
    assert tc.train(frame, keep=[name], prune=False).columns[0].name == name


def test_whole_numbers_that_merely_differ_are_no_identifier():
    income = np.random.default_rng(0).choice(10**6, 200, replace=False)
    assert tc.train(pd.DataFrame({"income": income, "y": income > 400_000})).n_leaves == 2


def test_more_categories_than_sixteen_bits_hold():
    codes = np.arange(70_000)
    frame = pd.DataFrame({"code": [f"c{n}" for n in codes], "y": codes % 2})
    model = tc.train(frame, keep=["code"], prune=False, max_depth=1)
    assert sum(len(group) for group in model.trees[0].nodes[0].groups) == 70_000


def test_the_summary_names_what_was_used_and_written(tmp_path):
    done = train(
        EXAMPLES / "penguins.csv", "--target=species", "--ignore=year", "-o", tmp_path / "p.py"
    )
    facts = {line[:11].strip(): line[12:] for line in done.stdout.splitlines()}
    assert (facts["Target"], facts["Rows"]) == ("species (3 classes)", "344")
    assert (facts["Left out"], facts["Wrote"]) == ("year (ignored)", str(tmp_path / "p.py"))
    assert facts["Accuracy"].endswith("cross-validated; always guessing Adelie gets 44.2%")
    assert "bill_length_mm" in facts["Used"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "wait"], "wait"),
        (["-o", "score.sql"], "--dialect"),
        (["-o", "tree.xyz"], "extension"),
        (["--table", "orders"], "--table"),
        (["predict.py"], "-o"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(arguments, cause):
    done = train(EXAMPLES / "restaurant.csv", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_blank_cell_that_training_read_as_missing_is_missing_in_generated_code(tmp_path):
    (tmp_path / "t.csv").write_text(
        repeated("sky,go / sun,yes / sun,yes / sun,yes /  ,no / rain,no")
    )
    model = tc.train(tmp_path / "t.csv")
    tc.save(model, tmp_path / "m.json", tmp_path / "p.py", tmp_path / "s.sql", dialect="sqlite")
    assert runpy.run_path(tmp_path / "p.py")["predict"]({"sky": " "}) == "no"
    assert model.predict(pd.DataFrame({"sky": [" ", "fog"]})).tolist() == ["no", "yes"]
    assert tc.verify(tc.load(tmp_path / "m.json"), tmp_path / "s.sql")
    assert tc.to_python(tc.train(tmp_path / "t.csv", base=model)) == tc.to_python(model)
    assert tc.diff(model, model).same


def test_a_file_of_true_and_false_fills_a_column_that_the_model_knows_as_0_and_1(tmp_path):
    model = tc.train(pd.DataFrame({"member": [0, 1] * 30, "y": ["no", "yes"] * 30}))
    (tmp_path / "new.csv").write_text("member,n\nTrue,1\nFALSE,2\n")
    assert model.predict(tmp_path / "new.csv").tolist() == ["yes", "no"]
