import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier

import treecompile as tc
from tests.engines import engine
from tests.model.trees import loans, one_split, prices, scorecard
from treecompile.files import source
from treecompile.review.evaluation import spectrum


def applicants(rows=400):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(20, 60, rows), "w": random.random(rows) * 3})
    frame["home"] = random.choice(["own", "rent"], rows)
    frame["grade"] = random.choice(list("ABCDE"), rows)
    frame["price"] = 90 + 60 * (frame["grade"] > "B") + random.normal(frame["age"], 20)
    risk = 0.1 + 0.3 * (frame["home"] == "rent") + 0.3 * (frame["age"] < 35)
    return frame.assign(status=np.where(random.random(rows) < risk, "bad", "good"))


def forest():
    frame = applicants(200)
    fitted = RandomForestClassifier(8, min_samples_leaf=9, random_state=0)
    return tc.from_model(fitted.fit(frame[["age", "price"]], frame["status"]))


@pytest.fixture(params=["file", "sqlite", "duckdb", "postgres"])
def evaluate(request, tmp_path, monkeypatch):
    def there(model, frame, **options):
        if request.param == "file":
            monkeypatch.setattr(source, "BATCH_CELLS", 600)
            frame.to_csv(tmp_path / "rows.csv", index=False)
            return tc.evaluate(model, tmp_path / "rows.csv", **options)
        engine(request.param).load("applicants", frame)
        return tc.evaluate(model, engine(request.param).source, table="applicants", **options)

    return there


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("make", [loans, scorecard, forest])
def test_scores_of_two_classes_are_scikit_learns(evaluate, make, weight):
    model, frame = make(), applicants()
    frame = frame[(model.predict_proba(frame) > 0).all(axis=1)]
    found = evaluate(model, frame, target="status", weight=weight)
    true, stated = frame["status"] == found.positive, model.predict_proba(frame)[found.positive]
    weighted = {"sample_weight": frame[weight] if weight else None}
    false_rate, true_rate, _ = metrics.roc_curve(true, stated, **weighted)
    auc = metrics.roc_auc_score(true, stated, **weighted)
    assert found.scores == pytest.approx(
        {
            "auc": auc,
            "gini": 2 * auc - 1,
            "ks": abs(true_rate - false_rate).max(),
            "log_loss": metrics.log_loss(true, stated, **weighted),
            "brier": metrics.brier_score_loss(true, stated, **weighted),
            "accuracy": metrics.accuracy_score(frame["status"], model.predict(frame), **weighted),
        }
    )
    assert found.rows == len(frame) and found.cutoffs
    for cutoff in found.cutoffs:
        flagged = stated >= cutoff.threshold
        assert cutoff.precision == pytest.approx(metrics.precision_score(true, flagged, **weighted))
        assert cutoff.recall == pytest.approx(metrics.recall_score(true, flagged, **weighted))


@pytest.mark.parametrize("weight", [None, "w"])
def test_scores_of_a_number_are_scikit_learns(evaluate, weight, caplog):
    whole = applicants()
    whole.loc[:4, ["price", "w"]] = np.nan
    found, frame = evaluate(prices(), whole, weight=weight), whole[5:]
    weights = frame[weight] if weight else None
    mean = np.full(len(frame), np.average(frame["price"], weights=weights))
    for scores, predicted in ((found.scores, prices().predict(frame)), (found.constant, mean)):
        assert scores == pytest.approx(
            {
                name: score(frame["price"], predicted, sample_weight=weights)
                for name, score in (
                    ("r2", metrics.r2_score),
                    ("rmse", metrics.root_mean_squared_error),
                    ("mae", metrics.mean_absolute_error),
                )
            }
        )
    assert "Left out 5 rows" in caplog.text and "RMSE" in str(found)


def test_a_negative_weight_is_refused(evaluate):
    with pytest.raises(tc.TreecompileError, match=r'row.*"w" holds "-1"'):
        evaluate(loans(), applicants(9).assign(w=[1] * 8 + [-1]), weight="w")


def test_a_table_with_none_of_the_models_labels_is_an_error(evaluate):
    with pytest.raises(tc.TreecompileError, match=r'No true label.*"default".*"bad", "good"'):
        evaluate(loans(), applicants(9).assign(status="default"))


def test_each_rule_has_its_stated_and_observed_rate_with_wilsons_interval():
    frame = applicants()
    inside = frame["status"][frame["home"] == "own"] == "bad"
    rule = next(score for score in tc.evaluate(loans(), frame).rules if score.rule == 4)
    wilson = binomtest(inside.sum(), len(inside)).proportion_ci(method="wilson")
    assert (rule.rows, rule.stated, rule.observed) == (len(inside), 0.1, inside.mean())
    assert rule.interval == pytest.approx(tuple(wilson))


def test_merging_neighbouring_probabilities_hardly_moves_the_auc(monkeypatch):
    exact = tc.evaluate(forest(), applicants(4000), target="status").auc
    monkeypatch.setattr(spectrum, "_MOST_VALUES", 40)
    assert 0 < abs(tc.evaluate(forest(), applicants(4000), target="status").auc - exact) < 0.003


def test_floors_and_ceilings_list_what_was_missed():
    found = tc.evaluate(loans(), applicants(), floor={"auc": 0.99, "ks": 0}, ceiling=["brier=0.01"])
    assert [failure.split()[1] for failure in found.failures] == ["AUC", "Brier"]
    with pytest.raises(tc.TreecompileError, match="--floor takes r2"):
        tc.evaluate(prices(), applicants(), floor={"auc": 0.5})


def test_evaluation_agrees_with_scikit_learn_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 100)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(20, 60, 300)})
    frame["home"] = random.choice(["own", "rent"], 300)
    frame["status"] = true = random.choice(["bad", "good"], 300, p=[0.3, 0.7])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    predicted = np.where((frame.home == "rent") & (frame.age <= 45), "bad", "good")
    result = tc.evaluate(loans(), tmp_path / "rows.csv")
    precision, recall, *_ = metrics.precision_recall_fscore_support(true, predicted)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    assert result.baseline == pytest.approx((true == "good").mean())
    assert result.confusion == metrics.confusion_matrix(true, predicted).tolist()
    assert [score.precision for score in result.classes] == pytest.approx(precision)
    assert [score.recall for score in result.classes] == pytest.approx(recall)
    assert not result.outcomes


def test_evaluation_lists_the_worst_rule_first_and_each_row_of_a_small_table(caplog):
    rows = {
        "age": [20, 40, 40, 50, 50],
        "home": "rent",
        "status": ["BAD", "good", "bad", "odd", ""],
    }
    result = tc.evaluate(loans(), pd.DataFrame(rows))
    scores = [(score.rule, score.accuracy, score.training_accuracy) for score in result.rules]
    assert scores == [(3, 0, 0.75), (2, 0.5, 0.75), (1, 1, 1), (4, None, 0.9)]
    outcomes = json.loads(result.to_json())["outcomes"]
    assert outcomes[3:] == [{"row": 4, "true": "odd", "predicted": "good", "rule": 3}]
    assert "Accuracy 50.0% on 4 rows" in str(result)
    assert 'Left out 1 row with no "status"' in caplog.text


def test_number_labels_are_matched_by_value():
    rows = pd.DataFrame({"home": ["rent", "own", "own"], "status": ["0.0", "1", "NA"]})
    assert tc.evaluate(one_split("home", "rent", (0, 1)), rows).confusion == [[1, 0], [0, 1]]


def test_scores_on_the_training_rows_are_called_that():
    frame = applicants()[["age", "home", "status"]]
    model = tc.train(frame)
    assert "the training rows" in str(tc.evaluate(model, frame))
    assert "the training rows" not in str(tc.evaluate(model, frame[1:]))


def test_booleans_stand_for_the_labels_yes_and_no():
    rows = pd.DataFrame({"home": ["rent", "own", "own"], "status": [False, True, False]})
    assert tc.evaluate(one_split("home", "rent", ("no", "yes")), rows).confusion == [[1, 1], [0, 1]]


@pytest.mark.parametrize("name", ["mariadb", "clickhouse"])
def test_other_engines_add_up_as_memory_does(name):
    frame = applicants(150)
    engine(name).load("applicants", frame)
    there = {"data": engine(name).source, "table": "applicants"}
    for model in (scorecard(), prices()):
        here = tc.evaluate(model, frame, weight="w").scores
        assert tc.evaluate(model, weight="w", **there).scores == pytest.approx(here)
    model = tc.train(applicants().assign(age=lambda rows: rows.age + 9), "price", max_depth=3)
    assert tc.drift(model, **there) == tc.drift(model, frame) and tc.drift(model, frame).moved


def test_true_is_the_label_1():
    model = tc.train({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]})
    assert tc.evaluate(model, {"x": [1, 4, 4], "y": [False, True, False]}).accuracy == 2 / 3
