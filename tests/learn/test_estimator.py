import subprocess
import sys

import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import treecompile as tc
from tests.learn.tables import EXAMPLES, loans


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
