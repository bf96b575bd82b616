import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treecompile as tc
from tests.importers.cases import NUMBERS, TEXTS, assert_same_answers, hard_rows, table

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown categories")

CLASSIFIERS = {
    "tree": lambda: DecisionTreeClassifier(max_depth=6, random_state=0),
    "weighted tree": lambda: DecisionTreeClassifier(max_depth=4, class_weight={0: 2.5}),
    "forest": lambda: ensemble.RandomForestClassifier(6, max_depth=5, random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(4, max_depth=5, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=8, random_state=0),
    "histograms": lambda: ensemble.HistGradientBoostingClassifier(max_iter=8),
}
ENCODERS = {
    "one-hot": lambda: OneHotEncoder(handle_unknown="ignore"),
    "one-hot, first dropped": lambda: OneHotEncoder(drop="first", handle_unknown="ignore"),
    "one-hot, infrequent": lambda: OneHotEncoder(
        min_frequency=30, handle_unknown="infrequent_if_exist"
    ),
    "ordinal": lambda: OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    "imputed one-hot": lambda: make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    ),
    "imputed with a constant": lambda: make_pipeline(
        SimpleImputer(strategy="constant", fill_value="unknown", add_indicator=True),
        OneHotEncoder(handle_unknown="ignore"),
    ),
    "ordinal, then imputed": lambda: make_pipeline(
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan), SimpleImputer()
    ),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_classifier_agrees_on_missing_values_and_around_thresholds(kind, classes):
    gaps = kind != "boosting"
    frame, labels = table(classes, gaps)
    estimator = CLASSIFIERS[kind]().fit(frame[NUMBERS], labels)
    model = tc.from_model(estimator)
    assert_same_answers(model, estimator, hard_rows(model, frame[NUMBERS], gaps))


@pytest.mark.parametrize("kind", ["tree", "histograms"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_pipeline_takes_raw_rows(encoder, kind):
    frame, labels = table(3)
    columns = make_column_transformer(
        (ENCODERS[encoder](), TEXTS),
        (SimpleImputer(strategy="median", add_indicator=True), ["income"]),
        remainder="passthrough",
        sparse_threshold=0,
    )
    estimator = make_pipeline(columns, CLASSIFIERS[kind]())
    estimator.fit(frame, np.array(["low", "mid", "top"])[labels])
    model = tc.from_model(estimator)
    assert_same_answers(model, estimator, hard_rows(model, frame))


def test_histogram_boosting_keeps_its_native_categories():
    frame, labels = table()
    frame = frame.astype({"home": "category", "job": "category", "debts": "category"})
    estimator = CLASSIFIERS["histograms"]().fit(frame, labels)
    model = tc.from_model(estimator)
    assert_same_answers(model, estimator, hard_rows(model, frame))


def test_exponential_loss_doubles_the_score():
    frame, labels = table(gaps=False)
    estimator = ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5)
    estimator.fit(frame[NUMBERS], labels)
    assert_same_answers(tc.from_model(estimator), estimator, frame[NUMBERS])


def test_encoded_numbers_and_booleans_are_matched_by_value():
    frame, labels = table(gaps=False)
    frame = frame[["debts"]].assign(old=frame.age > 50)
    estimator = make_pipeline(OneHotEncoder(), CLASSIFIERS["tree"]()).fit(frame, labels)
    model = tc.from_model(estimator)
    assert [column.kind for column in model.columns] == ["number", "boolean"]
    assert_same_answers(model, estimator, frame)


def test_rules_name_the_category_not_its_position():
    frame = pd.DataFrame({"home": ["rent", "own", "parents"] * 5})
    estimator = make_pipeline(OneHotEncoder(), DecisionTreeClassifier())
    model = tc.from_model(estimator.fit(frame, frame.home == "rent"))
    assert model.explain({"home": "rent"}) == 'Rule 1: True, because home is "rent"'
    assert 'home == "rent"' in tc.to_python(model)


def test_values_are_compared_in_single_precision():
    model = tc.from_model(DecisionTreeClassifier().fit([[0.1], [0.2]], ["A", "B"]))
    assert model.predict(np.array([[0.15], [0.1499]])).tolist() == ["B", "A"]


def test_example_tells_which_columns_are_booleans():
    frame = pd.DataFrame({"member": [True, False] * 5})
    estimator = DecisionTreeClassifier().fit(frame, ["in", "out"] * 5)
    model = tc.from_model(estimator, example=frame, target="side")
    assert (model.target, model.columns[0].kind) == ("side", "boolean")
    assert_same_answers(model, estimator, frame)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (LogisticRegression(), "LogisticRegression"),
        (make_pipeline(PCA(), DecisionTreeClassifier()), "PCA, which mixes columns"),
        (make_pipeline(FunctionTransformer(np.abs), DecisionTreeClassifier()), "absolute"),
        (CalibratedClassifierCV(ensemble.RandomForestClassifier(2), cv=2), "no sum over its trees"),
        (ensemble.GradientBoostingClassifier(init=LogisticRegression(), n_estimators=1), "init"),
    ],
)
def test_what_cannot_be_matched_is_refused_by_name(estimator, named):
    frame, labels = table(gaps=False)
    with pytest.raises(tc.TreecompileError, match=named):
        tc.from_model(estimator.fit(frame[NUMBERS], labels))


def test_unfitted_estimator_is_refused():
    with pytest.raises(tc.TreecompileError, match="not fitted"):
        tc.from_model(DecisionTreeClassifier())


def searched(**settings):
    return GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2, 4]}, cv=2, **settings)


@pytest.mark.parametrize(
    "make",
    [
        lambda rows, labels: searched().fit(rows, labels),
        lambda rows, labels: make_pipeline(SimpleImputer(), searched()).fit(rows, labels),
        lambda rows, labels: FrozenEstimator(CLASSIFIERS["tree"]().fit(rows, labels)),
    ],
    ids=["a search", "a search in a pipeline", "frozen"],
)
def test_a_wrapped_classifier_is_unwrapped(make):
    frame, labels = table()
    fitted = make(frame[NUMBERS], labels)
    model = tc.from_model(fitted)
    assert_same_answers(model, fitted, hard_rows(model, frame[NUMBERS]))


def test_what_is_not_ready_to_import_is_told_what_to_do():
    frame, labels = table()
    rows = frame[NUMBERS]
    for given, advice in [
        (searched(refit=False).fit(rows, labels), "refit=True"),
        (make_pipeline(SimpleImputer(), searched().fit(rows, labels)), "SimpleImputer is not fit"),
        ("model.txt", "`load`"),
        (tc.TreeClassifier(), "`model_`"),
    ]:
        with pytest.raises(tc.TreecompileError, match=advice):
            tc.from_model(given)


def test_the_example_shows_up_an_import_that_differs():
    frame = pd.DataFrame({"x": [1.0, 2.0, 2.25, 3.0, 4.0]})
    estimator = DecisionTreeClassifier().fit(frame, frame.x > 2.5)
    with pytest.raises(tc.TreecompileError, match=r"differs from its import on 1 row.*index 2"):
        tc.from_model(estimator, example=frame, whole_numbers=["x"])


def test_a_threshold_among_whole_numbers_can_be_had_whole():
    frame = pd.DataFrame({"visits": [1, 2, 3, 4], "kg": [0.5, 0.5, 0.5, 0.5]})
    estimator = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(
        frame, frame.visits > 2
    )
    assert "visits > 2:" not in tc.to_python(tc.from_model(estimator)).replace("<=", ">")
    whole = tc.from_model(estimator, example=frame, whole_numbers=True)
    assert "visits > 2:" in tc.to_python(whole).replace("<=", ">")


def test_a_private_attribute_that_has_gone_is_a_clear_error():
    frame, labels = table()
    estimator = CLASSIFIERS["histograms"]().fit(frame[NUMBERS], labels)
    del estimator._predictors
    with pytest.raises(tc.TreecompileError, match=r"_predictors.*earlier version"):
        tc.from_model(estimator)
