import json
import os
import resource
import runpy
import sqlite3
import subprocess
import sys

import pytest
from sklearn.ensemble import RandomForestClassifier

import treecompile as tc
from tests.model.trees import one_split, prices, scorecard
from treecompile.cli.app import app


@pytest.mark.parametrize("command", ["", *(command.name for command in app.registered_commands)])
def test_each_help_has_an_example(command, run):
    result = run(f"{command} --help")
    assert result.returncode == 0
    assert f"treecompile {command}" in result.stdout.partition("Example")[2]


@pytest.mark.parametrize("line", ["--help", "show model.json", "compile model.json -o predict.py"])
def test_quick_commands_import_no_heavy_library(line, folder):
    command = [sys.executable, "-X", "importtime", "-m", "treecompile", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {entry.split("|")[-1].strip() for entry in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "ibis", "rich"}


def test_compile_writes_code_that_runs(run, folder):
    line = "compile model.json -o predict.py -o score.sql --dialect sqlite --score-table loans"
    assert run(line + " --output-column verdict").returncode == 0
    assert runpy.run_path("predict.py")["predict"]({"age": 20, "home": "rent"}) == "bad"
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE loans AS SELECT 50 AS age, 'rent' AS home")
    found = database.execute((folder / "score.sql").read_text())
    assert (found.description[-1][0], found.fetchall()) == ("verdict", [(50, "rent", "good")])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("show absent.json", "Cannot read absent.json"),
        ("show rows.csv", "not a valid model file"),
        ("compile model.json", "-o predict.py"),
        ("compile model.json -o predict.rb", "unknown extension"),
        ("compile model.json -o score.sql", "--dialect"),
        ("compile model.json -o score.sql --dialect oracle", "dialect 'oracle'"),
        ("compile model.json -o ./model.json", "also an input"),
        ("compile model.json -o a.py -o a.py", "twice"),
        ("compile model.json -o absent/a.py", "no such folder"),
        (
            "compile model.json -o a.py -o score.sql --dialect sqlite --expression --proba --rule",
            "--proba",
        ),
        ("predict model.json absent.csv", "Cannot read absent.csv"),
        ("predict model.json .", "Cannot read ."),
        ("predict model.json rows.csv -o rows.csv", "also an input"),
        ("predict model.json rows.csv -o scored.doc", ".parquet"),
        ("predict model.json rows.csv --output-column Note -o a.csv", "--output-column"),
        ("predict model.json rows.csv --encoding klingon", "no encoding"),
        ("predict model.json rows.csv --separator ;", 'no column "age", "home"'),
        ("evaluate model.json rows.csv", "--target"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(line, cause, run, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(line)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_replaced_file_keeps_its_permissions_and_its_link(run, folder):
    (folder / "real.py").touch(0o600)
    (folder / "link.py").symlink_to("real.py")
    run("compile model.json -o link.py")
    assert "def predict" in (folder / "real.py").read_text()
    assert (folder / "real.py").stat().st_mode & 0o777 == 0o600


def test_diff_exits_1_only_on_a_difference(run):
    tc.save(one_split("home", "rent"), "other.json")
    assert run("diff model.json model.json").returncode == 0
    result = run("diff model.json other.json --data rows.csv")
    assert result.returncode == 1
    assert "was good, now bad  (1 row)" in result.stdout


def test_evaluate_prints_json_for_scripts(run, folder):
    (folder / "known.csv").write_text("age,home,truth\n20,rent,bad\n20,own,bad\n")
    result = run("evaluate model.json known.csv --target truth --json")
    assert json.loads(result.stdout)["accuracy"] == 0.5


def test_an_ensemble_scores_and_commands_that_need_one_tree_say_so(run, folder):
    forest = RandomForestClassifier(3, bootstrap=False).fit([[0], [1]], ["a", "b"])
    tc.save(tc.from_model(forest), "forest.json")
    (folder / "x.csv").write_text("x0,target\n0,a\n1,b\n")
    assert run("predict forest.json x.csv").stdout == "x0,target,prediction\n0,a,a\n1,b,b\n"
    assert "Accuracy 100.0%" in run("evaluate forest.json x.csv").stdout
    for line in ["show {}", "predict {} x.csv --explain", "compile {} -o r.html"]:
        assert "needs a single tree" in run(line.format("forest.json")).stderr


def test_input_past_a_limit_is_refused_with_little_memory_and_time(folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    with open("huge.json", "wb") as huge:
        huge.truncate(2**32)
    (folder / "wide.csv").write_text((",".join(map("c{}".format, range(300_000))) + "\n") * 3)
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    for line in ["show huge.json", "predict model.json wide.csv"]:
        command = [sys.executable, "-m", "treecompile", *line.split()]
        result = subprocess.run(command, preexec_fn=cap, env=one_thread, capture_output=True)
        assert result.returncode == 2
        assert b"over the limit" in result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("diff model.json model.json --data sqlite://ann:hunter2@/rows.db", "Export them"),
        ("diff model.json model.json --data rows.duckdb", "Export them"),
        ("predict model.json sqlite://ann:hunter2@/rows.db", "--table"),
        ("evaluate model.json sqlite://ann:hunter2@/rows.db", "--table"),
        ("predict sqlite://ann:hunter2@/rows.db model.json", "MODEL is a URL"),
    ],
)
def test_a_database_in_the_wrong_place_is_refused_without_its_password(line, cause, run):
    result = run(line)
    assert result.returncode == 2
    assert cause in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize("rows", [10, 16, 32])
def test_a_total_row_is_neither_evaluated_nor_counted_in_a_diff(
    rows, run, folder, monkeypatch, caplog
):
    monkeypatch.setattr("treecompile.files.source.BATCH_CELLS", 1)
    (folder / "sums.csv").write_text("home,age,y\n" + "rent,25,bad\n" * rows + "Total,400,9\n")
    evaluated = run("evaluate model.json sums.csv --target y")
    assert f"100.0% on {rows} rows" in evaluated.stdout
    assert run("diff model.json model.json --data sums.csv").returncode == 0
    assert caplog.text.count("as a total") == 2


@pytest.mark.parametrize(("stream", "status"), [("stdin", 2), ("stdout", 0)])
def test_a_closed_standard_stream_is_taken_as_empty(stream, status, run, monkeypatch):
    monkeypatch.setattr(sys, stream, None)
    data = "-" if stream == "stdin" else "rows.csv"
    assert run(f"predict model.json {data}").returncode == status


def test_a_missed_floor_drift_and_a_moved_probability_exit_1(run, folder):
    (folder / "known.csv").write_text(
        "age,home,status\n" + "20,rent,bad\n50,own,good\n40,own,bad\n" * 40
    )
    assert run("evaluate model.json known.csv --floor auc=0.7").returncode == 0
    missed = run("evaluate model.json known.csv --floor auc=0.8")
    assert missed.returncode == 1 and "AUC is 0.75, under the floor of 0.8" in missed.stdout
    (folder / "blank.csv").write_text("age,home\n" + ",rent\n" * 90)
    drifted = run("drift model.json blank.csv --json")
    assert drifted.returncode == 1 and json.loads(drifted.stdout)["moved"]
    (folder / "new.json").write_text(
        (folder / "model.json").read_text().replace("[10, 90]", "[30, 70]")
    )
    assert run("diff model.json new.json").returncode == 1
    assert json.loads(run("diff model.json new.json --tolerance 0.3 --json").stdout)["same"]


def test_a_report_shows_the_scores_on_named_rows(run, folder):
    (folder / "known.csv").write_text("age;home;truth\n20;rent;bad\n50;own;good\n40;own;bad\n")
    assert run("compile model.json -o r.html --data known.csv --target truth").returncode == 0
    page = (folder / "r.html").read_text("utf-8")
    assert "On known.csv" in page and "<td>0.750</td>" in page
    assert "-o report.html" in run("compile model.json -o p.py --data known.csv").stderr


def test_predict_adds_a_scorecards_rules_and_a_regressions_number(run, folder):
    (folder / "new.csv").write_text("age,home,grade\n25,rent,D\n")
    tc.save(scorecard(), "card.json")
    tc.save(prices(), "prices.json")
    assert run("predict card.json new.csv --rule").stdout.splitlines() == [
        "age,home,grade,prediction,prediction_rule_1,prediction_rule_2",
        "25,rent,D,bad,1,1",
    ]
    assert run("predict prices.json new.csv --rule").stdout.endswith("25,rent,D,150.0,2\n")
    assert "--proba" in run("predict prices.json new.csv --proba").stderr
