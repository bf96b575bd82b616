import io
import subprocess
import sys

import lightgbm
import pandas as pd
import pytest

import treecompile as tc
from tests.engines import ENGINES, PASSWORD, engine
from tests.indb.test_training import loaded
from tests.learn.tables import loans
from treecompile.api.scoring import Additions, score
from treecompile.engines.registry import connect
from treecompile.files.options import TableOptions


def command(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "treecompile", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("name", ENGINES)
def test_the_engine_scores_and_evaluates_as_the_interpreter_does(name, tmp_path, caplog):
    model, frame = tc.train(loans(1000)), loans(300, seed=1)
    frame.loc[:4, "home"] = "boat"
    frame.insert(0, "n", range(300))
    source = loaded(name, frame.rename(columns={"age": "AGE"}))
    additions = Additions(proba=True, rule=True, explain=True)
    score(model, source, tmp_path / "there.csv", additions, TableOptions(table="loans"))
    assert 'new category in 5 rows: "boat"' in caplog.text
    score(model, frame, tmp_path / "here.csv", additions, TableOptions())
    there, here = (
        pd.read_csv(tmp_path / file, index_col="n").sort_index().filter(like="prediction")
        for file in ("there.csv", "here.csv")
    )
    pd.testing.assert_frame_equal(there, here)
    assert tc.evaluate(model, source, table="loans") == tc.evaluate(model, frame)


def test_an_ensemble_is_evaluated_in_the_engine():
    frame = loans(500)[["age", "income", "y"]]
    fitted = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(
        frame[["age", "income"]], frame["y"]
    )
    found = tc.evaluate(tc.from_model(fitted), loaded("duckdb", frame), table="loans", target="y")
    assert found.accuracy == pytest.approx(fitted.score(frame[["age", "income"]], frame["y"]))


def test_text_where_the_model_needs_numbers_is_refused():
    frame = loans(500)
    source = loaded("duckdb", frame.assign(age=frame["age"].astype(str)))
    with pytest.raises(tc.TreecompileError, match='"age" as text'):
        tc.evaluate(tc.train(frame), source, table="loans")


def test_from_a_server_to_sql_that_scores_there_without_the_password(tmp_path):
    frame, model, sql = loans(600), tmp_path / "model.json", tmp_path / "score.sql"
    loaded("postgres", frame.drop(columns="y"), "new_loans")
    source = loaded("postgres", frame)
    trained = command(
        "train", source, "--table=loans", "-o", model, "-o", sql, "--score-table=new_loans"
    )
    assert PASSWORD not in trained.stdout + trained.stderr + model.read_text() + sql.read_text()
    expected = tc.load(model).predict(frame).tolist()
    assert [row[-1] for row in engine("postgres").execute(sql.read_text())] == expected
    scored = pd.read_csv(io.StringIO(command("predict", model, source, "--table=new_loans").stdout))
    assert sorted(scored["prediction"]) == sorted(expected)
    assert "600" in command("evaluate", model, source, "--table=loans").stdout


def test_a_half_read_result_ends_quietly_with_its_connection():
    with connect(engine("sqlite").source) as database:
        chunks = database.chunks("SELECT 1")
        next(chunks)
    assert list(chunks) == []
