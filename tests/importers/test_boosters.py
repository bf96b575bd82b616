import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import treecompile as tc
from tests.emit.targets import imported
from tests.importers.cases import NUMBERS, TEXTS, assert_same_answers, hard_rows, table
from treecompile.importers.registry import from_saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


def light(**settings):
    defaults = {"n_estimators": 8, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5}
    return lightgbm.LGBMClassifier(**defaults | settings)


def extreme(**settings):
    defaults = {"n_estimators": 8, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}
    return xgboost.XGBClassifier(**defaults | settings)


def with_categories(classes=2):
    frame, labels = table(classes)
    return frame.astype(dict.fromkeys(TEXTS, "category")), labels


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        light(),
        light(sigmoid=0.7, use_missing=False),
        light(boosting_type="rf", subsample=0.7, subsample_freq=1),
        light(boosting_type="dart"),
        extreme(),
        extreme(booster="dart", rate_drop=0.3),
        extreme(num_parallel_tree=2, max_cat_to_onehot=20, base_score=0.3),
    ],
)
def test_booster_agrees_on_categories_missing_values_and_thresholds(estimator, classes):
    frame, labels = with_categories(classes)
    model = tc.from_model(estimator.fit(frame, labels))
    # XGBoost has no answer for a new category: it raises an error.
    rows = hard_rows(model, frame, new=isinstance(estimator, lightgbm.LGBMClassifier))
    assert_same_answers(model, estimator, rows)


@pytest.mark.parametrize("sparse_threshold", [0, 1])
@pytest.mark.parametrize("make", [light, extreme])
def test_one_hot_pipeline_agrees_whether_its_matrix_is_dense_or_sparse(make, sparse_threshold):
    frame, labels = table()
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), TEXTS),
        remainder="passthrough",
        sparse_threshold=sparse_threshold,
    )
    estimator = make_pipeline(columns, make()).fit(frame, labels)
    model = tc.from_model(estimator)
    rows = hard_rows(model, frame)
    # LightGBM reads this one number as zero in a dense matrix, but not in a sparse one.
    rows = rows[~rows.isin([-float(np.float32(1e-35))]).any(axis=1)]
    assert_same_answers(model, estimator, rows)


def test_early_stopping_keeps_the_best_round_also_in_saved_files(tmp_path):
    frame, labels = with_categories(3)
    fit, held = (frame[:200], labels[:200]), [(frame[200:], labels[200:])]
    first = light(n_estimators=99, learning_rate=0.9, early_stopping_round=3).fit(
        *fit, eval_set=held
    )
    second = extreme(n_estimators=99, learning_rate=0.9, early_stopping_rounds=3)
    second.fit(*fit, eval_set=held, verbose=False)
    first.booster_.save_model(tmp_path / "model.txt")
    second.save_model(tmp_path / "model.json")
    for estimator, name in [(first, "model.txt"), (second, "model.json")]:
        for model in (tc.from_model(estimator), tc.load(tmp_path / name)):
            assert len(model.trees) < 90
            assert_same_answers(model, estimator, frame)


def test_lightgbm_finds_ordered_and_integer_categories():
    frame, labels = table()
    frame = frame[["age", "debts", "home"]].assign(
        debts=(frame.debts * 10).astype(int).astype("category"),
        home=pd.Categorical(frame.home, ["rent", "other", "own", "parents"], ordered=True),
    )
    estimator = light().fit(frame, labels)
    assert_same_answers(tc.from_model(estimator), estimator, frame)


def test_lightgbm_names_without_spaces_still_find_their_columns():
    frame, labels = table()
    frame = frame[NUMBERS].rename(columns={"age": "age in years"})
    estimator = light().fit(frame, labels)
    assert_same_answers(tc.from_model(estimator), estimator, frame)
    assert tc.from_model(estimator, example=frame).columns[0].name == "age in years"


def test_xgboost_categories_with_accents_need_the_example():
    frame = pd.DataFrame({"city": pd.Categorical(["éa", "bc", "zz"] * 30)})
    estimator = extreme().fit(frame, frame.city == "éa")
    with pytest.raises(tc.TreecompileError, match="example="):
        tc.from_model(estimator)
    assert_same_answers(tc.from_model(estimator, example=frame), estimator, frame)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (light(linear_tree=True), "linear"),
        (light(zero_as_missing=True), "zero_as_missing"),
        (light(objective="multiclassova"), "multiclassova"),
        (lightgbm.LGBMRegressor(n_estimators=1, reg_sqrt=True, verbose=-1), "sqrt"),
        (xgboost.XGBClassifier(n_estimators=1, booster="gblinear"), "gblinear"),
        (extreme(multi_strategy="multi_output_tree"), "multi_output_tree"),
    ],
)
def test_what_cannot_be_matched_is_refused_by_name(estimator, named):
    frame, labels = table(3, gaps=False)
    with pytest.raises(tc.TreecompileError, match=named):
        tc.from_model(estimator.fit(frame[NUMBERS], labels))


def test_pickle_is_never_loaded(tmp_path):
    (tmp_path / "model.json").write_bytes(pickle.dumps({"trees": []}))
    with pytest.raises(tc.TreecompileError, match="pickle"):
        tc.load(tmp_path / "model.json")


@pytest.fixture(scope="module")
def saved_files():
    frame, labels = with_categories()
    text = light(n_estimators=2, num_leaves=4).fit(frame, labels).booster_.model_to_string()
    raw = extreme(n_estimators=2, max_depth=2).fit(frame, labels).get_booster().save_raw("json")
    return [text.encode(), bytes(raw)], frame.head(20)


@settings(max_examples=300)
@given(st.integers(0, 1), st.integers(0, 1900), st.integers(0, 3), st.text("-019,. e", max_size=2))
def test_damaged_saved_file_is_refused_or_still_scores(saved_files, which, at, cut, pasted):
    files, rows = saved_files
    damaged = files[which][:at] + pasted.encode() + files[which][at + cut :]
    try:
        totals = from_saved(damaged, "model").predict_proba(rows).sum(axis=1)
    except tc.TreecompileError:
        return
    assert np.allclose(totals, 1)


@pytest.mark.parametrize(
    "objective", ["regression", "regression_l1", "quantile", "poisson", "tweedie"]
)
def test_lightgbm_regressors_agree_also_from_their_files(objective, tmp_path):
    frame, amounts = with_categories(9)
    estimator = lightgbm.LGBMRegressor(objective=objective, n_estimators=5, verbose=-1)
    estimator.fit(frame, amounts + 1.0).booster_.save_model(tmp_path / "model.txt")
    for model in (tc.from_model(estimator, example=frame), tc.load(tmp_path / "model.txt")):
        assert_same_answers(model, estimator, frame)


@pytest.mark.parametrize(
    "objective",
    ["reg:squarederror", "reg:absoluteerror", "count:poisson", "reg:gamma", "reg:tweedie"],
)
def test_xgboost_regressors_agree_also_from_ubj_files(objective, tmp_path):
    frame, amounts = with_categories(9)
    estimator = xgboost.XGBRegressor(objective=objective, n_estimators=5, enable_categorical=True)
    estimator.fit(frame, amounts + 1.0).save_model(tmp_path / "model.ubj")
    for model in (tc.from_model(estimator, example=frame), tc.load(tmp_path / "model.ubj")):
        assert_same_answers(model, estimator, frame)


def test_a_number_that_xgboost_took_for_missing_is_followed_or_asked_for(tmp_path, caplog):
    frame, labels = table()
    frame = frame[NUMBERS].fillna(-999)
    estimator = extreme(missing=-999).fit(frame, labels)
    assert_same_answers(tc.from_model(estimator), estimator, frame)
    assert not caplog.text
    estimator.save_model(tmp_path / "model.json")
    assert_same_answers(tc.load(tmp_path / "model.json", missing=-999), estimator, frame)
    assert not caplog.text
    tc.load(tmp_path / "model.json")
    assert "missing=" in caplog.text


def test_xgboost_fitted_on_a_sparse_matrix_takes_zero_for_missing(caplog):
    frame, labels = table(gaps=False)
    dense = frame[NUMBERS].to_numpy()
    estimator = extreme().fit(sparse.csr_matrix(dense), labels)
    expected = estimator.predict(sparse.csr_matrix(dense)).tolist()
    assert tc.from_model(estimator, missing=0).predict(dense).tolist() == expected
    tc.from_model(estimator)
    assert "sparse matrix" in caplog.text


def test_integer_categories_that_an_older_file_lacks_come_from_the_example(tmp_path, caplog):
    frame = pd.DataFrame({"store": pd.Categorical([10, 20, 30] * 30)})
    estimator = extreme().fit(frame, frame.store == 20)
    saved = json.loads(estimator.get_booster().save_raw("json"))
    del saved["learner"]["gradient_booster"]["model"]["cats"]
    (tmp_path / "model.json").write_text(json.dumps(saved))
    assert_same_answers(tc.load(tmp_path / "model.json", example=frame), estimator, frame)
    tc.load(tmp_path / "model.json")
    assert "example=" in caplog.text


def test_lightgbms_predict_py_takes_the_tables_own_names(tmp_path):
    frame, labels = table()
    frame = frame[NUMBERS].rename(columns={"income": "Annual Income"})
    estimator = light().fit(frame, labels)
    predict = imported(tc.from_model(estimator), tmp_path)["predict"]
    assert list(map(predict, frame.to_dict("records"))) == estimator.predict(frame).tolist()


def test_a_dump_or_an_old_binary_file_is_named_for_what_it_is(tmp_path):
    frame, labels = table()
    booster, path = extreme().fit(frame[NUMBERS], labels).get_booster(), tmp_path / "model"
    whole = bytes(booster.save_raw("ubj"))
    dumped = json.dumps(light().fit(frame[NUMBERS], labels).booster_.dump_model())
    for write, named in [
        (lambda: booster.dump_model(path), "XGBoost tree dump"),
        (lambda: booster.dump_model(path, dump_format="json"), "XGBoost tree dump"),
        (lambda: path.write_text(dumped), "LightGBM tree dump"),
        (lambda: path.write_bytes(b"binf" + bytes(140) + b"gbtree"), "old binary"),
        (lambda: path.write_bytes(whole[:999]), "cut short"),
    ]:
        write()
        with pytest.raises(tc.TreecompileError, match=named):
            tc.load(path)
