"""Probabilities, the cut-off, weights, ordered levels and monotone constraints."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import treecompile as tc
from tests.learn.tables import GRADES, in_memory_and_duckdb, risks
from treecompile.model.file import from_json, to_json
from treecompile.review.summary import summary


@in_memory_and_duckdb
def test_a_rare_event_is_ranked_although_no_rule_gives_it(train):
    model, new = train(risks(8000)), risks(50_000, seed=1)
    assert set(model.predict(new)) == {"good"}
    assert roc_auc_score(new["y"] == "bad", model.predict_proba(new)["bad"]) > 0.67
    assert train(risks(8000), labels_only=True).n_leaves == 1


@pytest.mark.parametrize("options", [{}, {"trees": 4}])
def test_the_suggested_cut_off_does_what_the_summary_says(options):
    frame, new = risks(8000, shift=-1), risks(100_000, seed=1, shift=-1)
    said = summary(tc.train(frame, **options), None, [])
    cut, precision, recall = re.search(r"--threshold (\S+) .* (\d+)% .* (\d+)%", said).groups()
    flagged = tc.train(frame, threshold=float(cut), **options).predict(new) == "bad"
    assert precision_score(new["y"] == "bad", flagged) == pytest.approx(
        int(precision) / 100, abs=0.04
    )
    assert recall_score(new["y"] == "bad", flagged) == pytest.approx(int(recall) / 100, abs=0.08)
    assert re.search(r"AUC .*\nLog loss .*\nAccuracy", said)


def test_a_few_rows_never_claim_certainty_except_in_a_textbook_tree():
    frame = pd.DataFrame({"x": [0] * 95 + [1] * 5, "y": ["no"] * 95 + ["yes"] * 5})
    few = pd.DataFrame({"x": [1]})
    assert 0.5 < tc.train(frame).predict_proba(few)["yes"].item() < 0.9
    assert tc.train(frame, textbook=True).predict_proba(few)["yes"].item() == 1


@in_memory_and_duckdb
@pytest.mark.parametrize("options", [{}, {"labels_only": True}, {"positive": "good"}])
def test_the_positive_class_is_given_from_the_cut_off_up(options, train):
    frame, event = risks(4000), options.get("positive", "bad")
    cut = 0.1 if event == "bad" else 0.9
    model = train(frame, threshold=cut, **options)
    flagged = model.predict(frame) == event
    assert (flagged == (model.predict_proba(frame)[event] >= cut)).all()
    assert 0.1 < flagged.mean() < 0.9


def test_the_positive_class_may_be_typed_as_text_and_is_by_default_the_rarer_or_later():
    frame = pd.DataFrame({"x": [1, 2] * 20, "y": [0, 1] * 20})
    assert (tc.train(frame).event, tc.train(frame[:-1]).event, tc.train(frame[1:]).event) == (
        1,
        1,
        0,
    )
    assert tc.train(frame, positive="0").event == 0
    assert tc.train(frame.astype({"y": bool}), positive="false").event == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"positive": "ugly"}, '"ugly".*"bad", "good"'),
        ({"threshold": 50}, "--threshold is 50"),
        ({"increasing": ["home"]}, "--order"),
        ({"increasing": ["incom"]}, 'Did you mean "income"'),
        ({"increasing": ["income"], "decreasing": ["income"]}, "both"),
        ({"target": "home", "increasing": ["income"]}, "--increasing needs a target of two"),
        ({"target": "home", "threshold": 0.2}, "--threshold needs a target of two"),
        ({"target": "income", "balance": True}, "--balance needs classes"),
        ({"target": "income", "positive": "1"}, "--positive needs classes"),
        ({"refresh": True}, "--base"),
        ({"max_dept": 3}, "Did you mean max_depth"),
    ],
)
def test_an_option_that_cannot_hold_is_refused_by_name(options, cause):
    with pytest.raises(tc.TreecompileError, match=cause):
        tc.train(risks(300), **options)


@in_memory_and_duckdb
def test_ordered_levels_are_cut_in_runs_and_a_rare_one_goes_with_its_neighbours(train):
    random = np.random.default_rng(0)
    grade = random.choice([0, 1, 2, 4, 5, 7], 3000)
    frame = pd.DataFrame(
        {"grade": np.array(GRADES)[grade], "y": random.random(3000) < (grade > 3) * 0.3 + 0.05}
    )
    frame.loc[3000] = GRADES[-2], False
    model = train(frame, order={"grade": [*GRADES, "Z9"]})
    risk = model.predict_proba(pd.DataFrame({"grade": [*GRADES, "Z9"]}))[True]
    assert (risk[:3] < 0.1).all() and (risk[4:] > 0.3).all()
    assert re.search(r"grade is \w+ to Z9", tc.show(model, rules=True))


def rises(model, frame, column, values):
    answers = [
        model.predict(rows) if model.is_regression else model.predict_proba(rows)["bad"]
        for rows in (frame.assign(**{column: value}) for value in values)
    ]
    return np.diff(answers, axis=0)


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from(
        [{}, {"labels_only": True}, {"prune": False}, {"textbook": True}, {"trees": 3}]
    ),
    st.sampled_from(["classes", "a number"]),
    st.sampled_from(["fresh", "retrained", "refreshed"]),
)
def test_constraints_hold_over_all_inputs_whatever_the_rows_say(seed, options, target, how):
    def table(seed):
        random = np.random.default_rng(seed)
        a, b, c, grade = random.integers(0, 8, (4, 400))
        shape = random.normal(size=(8, 8))
        score = (
            0.3 * (a - b + grade) + 2 * shape[a, c // 3] + shape[b, grade] + random.normal(size=400)
        )
        frame = pd.DataFrame({"a": a, "b": b, "c": c, "grade": np.array(GRADES)[grade]})
        frame = frame.mask(random.random(frame.shape) < 0.05).assign(
            home=random.choice(["own", "rent"], 400)
        )
        return frame.assign(y=score if target == "a number" else np.where(score > 1, "bad", "good"))

    given = {"increasing": ["a", "grade"], "decreasing": ["b"], "order": {"grade": GRADES}}
    given |= (
        {"positive": "bad"} | options if target == "classes" else options | {"labels_only": False}
    )
    model = tc.train(table(seed), **given)
    if how != "fresh":
        model = tc.train(
            table(seed + 1), base=model, refresh=how == "refreshed" or "trees" in options
        )
    anywhere = table(seed + 2).assign(home=["own", "rent", "boat", None] * 100)
    steps = np.arange(-1, 9, 0.5)
    assert (rises(model, anywhere, "a", steps) >= 0).all()
    assert (rises(model, anywhere, "b", steps) <= 0).all()
    assert (rises(model, anywhere, "grade", GRADES) >= 0).all()


@in_memory_and_duckdb
def test_a_constraint_that_the_rows_agree_with_costs_nothing(train):
    frame, new = risks(8000), risks(50_000, seed=1)
    free, held = (
        train(frame),
        train(frame, decreasing=["income"], increasing=["grade"], order=["grade"]),
    )
    free_auc, held_auc = (
        roc_auc_score(new["y"] == "bad", m.predict_proba(new)["bad"]) for m in (free, held)
    )
    assert held_auc > free_auc - 0.005
    assert (rises(held, new[:500], "income", range(0, 100, 3)) <= 0).all()


@in_memory_and_duckdb
def test_weights_move_the_answers_and_rules_still_count_rows(train):
    frame = risks(6000)
    frame.insert(0, "w", np.where(frame["y"] == "bad", 4.0, 1.0))
    model = train(frame, weight="w")
    stated = np.average(model.predict_proba(frame)["bad"], weights=frame["w"])
    assert stated == pytest.approx(np.average(frame["y"] == "bad", weights=frame["w"]), abs=0.02)
    assert model.class_counts == tuple(frame["y"].value_counts().sort_index())


@in_memory_and_duckdb
@pytest.mark.parametrize("target", ["y", "income"])
def test_scaling_all_weights_changes_nothing(target, train):
    frame = risks(1500).assign(w=np.random.default_rng(0).lognormal(0, 1, 1500))
    models = [train(frame.assign(w=frame["w"] * by), target, weight="w") for by in (1, 1e-6, 7e5)]
    assert len({model.id for model in models}) == 1
    assert train(frame.assign(w=3), target, weight="w").id == train(frame, target, ignore=["w"]).id


@pytest.mark.parametrize("options", [{}, {"prune": False, "max_depth": 4}, {"trees": 3}])
def test_rows_without_weight_teach_nothing(options):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(2000), "w": [0, 1] * 1000})
    frame["y"] = (frame["x"] > 0.5) ^ (frame["w"] == 0)
    assert (
        tc.train(frame, weight="w", **options).predict(frame) == (frame["x"] > 0.5)
    ).mean() > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_noise_with_uneven_weights_gives_one_leaf(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((3000, 5))).add_prefix("x")
    frame = frame.assign(w=random.lognormal(0, 1.5, 3000), y=random.random(3000) < 0.2)
    assert tc.train(frame, weight="w").n_leaves == 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("options", [{}, {"trees": 3}, {"target": "income"}])
def test_one_weight_that_dwarfs_the_rest_gives_a_valid_model(options):
    frame = risks(500)
    frame.insert(0, "w", [1e15] + [1] * 499)
    model = tc.train(frame, weight="w", **options)
    assert (model.n_leaves, from_json(to_json(model))) == (1, model)
