import numpy as np
import pytest
from sklearn import preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from xgboost import XGBClassifier

import treecompile as tc
from tests.emit.targets import imported
from tests.engines import engine
from tests.importers.cases import NUMBERS, assert_same_answers, hard_rows, table
from tests.importers.ordinary import PIPELINES, boosting, fitted, forest, prepared, tree

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_keeps_its_answers_in_the_interpreter_python_and_sql(name, tmp_path):
    estimator, frame = fitted(name)
    model = tc.from_model(estimator, example=frame)
    rows = hard_rows(model, frame)
    # scikit-learn raises an error at the logarithm of 0.
    rows = rows[(rows.debts != -1) & (rows.age != -1)] if name == "log1p" else rows
    assert_same_answers(model, estimator, rows)
    rows = rows[::7]
    engine("duckdb").load("t1", rows)
    in_sql = [row[-1] for row in engine("duckdb").execute(tc.to_sql(model, "duckdb", table="t1"))]
    in_python = list(map(imported(model, tmp_path)["predict"], rows.to_dict("records")))
    assert in_sql == pytest.approx(in_python, 1e-12)
    assert in_python == pytest.approx(list(estimator.predict(rows)), 1e-5)


def function(name, **keywords):
    return preprocessing.FunctionTransformer(getattr(np, name), kw_args=keywords)


@pytest.mark.parametrize(
    "steps",
    [
        [function("negative"), preprocessing.MaxAbsScaler()],
        [function("sqrt"), SimpleImputer(add_indicator=True), preprocessing.StandardScaler()],
        [function("clip", a_min=0, a_max=50), preprocessing.MinMaxScaler(clip=True)],
        [SimpleImputer(), SimpleImputer(missing_values=0), preprocessing.StandardScaler()],
        [make_union(preprocessing.StandardScaler(), function("floor"))],
        [
            SimpleImputer(),
            function("negative"),
            preprocessing.KBinsDiscretizer(3, strategy="uniform"),
        ],
        [preprocessing.StandardScaler().set_output(transform="pandas"), function("tanh")],
    ],
    ids=["falling", "undefined", "clipped", "marked", "side by side", "falling bins", "named"],
)
def test_steps_fold_in_any_order(steps):
    frame, labels = table(3)
    estimator = make_pipeline(*steps, forest()).fit(frame[NUMBERS], labels)
    model = tc.from_model(estimator)
    assert_same_answers(model, estimator, hard_rows(model, frame[NUMBERS]))


def test_a_target_encoder_of_many_classes_gives_each_its_column():
    frame, labels = table(3)
    estimator = make_pipeline(prepared(encoder=preprocessing.TargetEncoder()), tree())
    model = tc.from_model(estimator.fit(frame, labels))
    assert_same_answers(model, estimator, hard_rows(model, frame))


def test_thresholds_are_in_the_columns_own_units():
    estimator, frame = fitted("StandardScaler, tree")
    model = tc.from_model(estimator)
    cuts = [node.threshold for node in model.trees[0].nodes if getattr(node, "column", "") == "age"]
    assert cuts and all(frame.age.min() < cut < frame.age.max() for cut in cuts)


@pytest.mark.parametrize("name", ["one-hot bins", "log1p"])
def test_a_repeated_leaf_counts_its_rows_once(name):
    estimator, frame = fitted(name)
    assert sum(tc.from_model(estimator).class_counts) == len(frame)


def test_float32_columns_are_scaled_in_single_precision_as_the_library_does():
    frame, labels = table()
    frame = frame[NUMBERS].astype("float32")
    steps = SimpleImputer(), function("arcsinh"), preprocessing.StandardScaler()
    estimator = make_pipeline(*steps, XGBClassifier(n_estimators=9)).fit(frame, labels)
    assert_same_answers(tc.from_model(estimator, example=frame), estimator, frame)


def test_temperature_scaling_keeps_the_labels():
    frame, labels = table(gaps=False)
    estimator = CalibratedClassifierCV(boosting(), method="temperature", cv=2, ensemble=False)
    estimator.fit(frame[NUMBERS], np.array(["low", "high"])[labels])
    assert_same_answers(tc.from_model(estimator), estimator, frame[NUMBERS])
