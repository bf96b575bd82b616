import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import treecompile as tc
from tests.learn.tables import EXAMPLES, loans, risks


def expected_failures(estimator):
    return {"check_sample_weight_equivalence_on_dense_data": "a weight is no number of repeats"}


@parametrize_with_checks(
    [tc.TreeClassifier(), tc.TreeRegressor()], expected_failed_checks=expected_failures
)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def test_raw_frames_go_through_a_pipeline_and_a_search():
    frame = pd.read_csv(EXAMPLES / "penguins.csv")
    labels = frame.pop("species")
    pipeline = make_pipeline(
        FunctionTransformer(lambda x: x.drop(columns="year")), tc.TreeClassifier()
    )
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [1, 4]}).fit(frame, labels)
    assert search.best_params_ == {"treeclassifier__max_depth": 4}
    assert search.best_score_ > 0.9
    assert search.best_estimator_[-1].model_.target == "species"


def test_labels_that_differ_only_in_spelling_stay_apart():
    frame = loans(300)
    labels = frame.pop("y").map({"good": "a", "bad": "A", "watch": "a "})
    fitted = tc.TreeClassifier().fit(frame, labels)
    assert set(fitted.predict(frame)) == {"a", "A", "a "}
    assert fitted.score(frame, labels) > 0.85


def test_training_does_not_import_scikit_learn():
    code = "import sys, treecompile as tc; tc.train(sys.argv[1]); print('sklearn' in sys.modules)"
    command = [sys.executable, "-c", code, EXAMPLES / "restaurant.csv"]
    assert subprocess.check_output(command, text=True) == "False\n"


def test_sample_weights_and_controls_reach_the_learner():
    frame = risks(3000)
    labels, options = (
        frame.pop("y"),
        {"threshold": 0.3, "decreasing": ["income"], "order": ["grade"]},
    )
    weights = np.where(labels == "bad", 5, 1)
    fitted = tc.TreeClassifier(**options).fit(frame, labels, sample_weight=weights)
    expected = tc.train(frame.assign(w=weights, y=labels), weight="w", **options)
    assert fitted.model_.id == expected.id
    with pytest.raises(tc.TreecompileError, match="row 3"):
        tc.TreeRegressor().fit(frame, frame["luck"], sample_weight=[1, 1, -1] * 1000)


def test_dates_as_labels_are_refused():
    with pytest.raises(ValueError, match=r"dates|Unknown label"):
        tc.TreeClassifier().fit([[1], [2]], pd.to_datetime(["2024-01-01", "2024-01-02"]))


def test_every_option_of_the_learner_is_a_keyword_and_a_parameter():
    keywords = inspect.signature(tc.train).parameters
    assert {*tc.TreeRegressor().get_params()} < {*tc.TreeClassifier().get_params()} < {*keywords}
