import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, r2_score, roc_auc_score

import treecompile as tc
from tests.learn import reference
from tests.learn.tables import accuracy, loans, risks
from treecompile import kernels
from treecompile.model.file import from_json, to_json
from treecompile.model.tree import Leaf


def effects(rows, seed=0, target="number"):
    """Six flags that each add their own amount."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((rows, 8))).add_prefix("x")
    score = (frame.iloc[:, :6] > 0.5) @ np.array([1.5, -1.3, 1.1, -1, 0.9, -0.8])
    if target == "number":
        return frame.assign(y=score + random.normal(size=rows) / 2)
    return frame.assign(y=random.random(rows) < 1 / (1 + np.exp(1 - score)), truth=score - 1)


def test_independent_effects_take_a_block_each():
    model, new = tc.train(effects(3000), trees=8), effects(20_000, seed=1)
    assert [column.name for column in model.columns][:6] == [f"x{n}" for n in range(6)]
    assert model.n_leaves <= 17
    r2 = r2_score(new["y"], model.predict(new))
    assert r2 > 0.865 and model.training.validation.scores["r2"] == pytest.approx(r2, abs=0.015)


def test_probabilities_are_near_the_true_ones():
    model = tc.train(effects(10_000, target="class"), "y", trees=8, ignore=["truth"])
    new = effects(50_000, 1, "class")
    stated, true = model.predict_proba(new)[True], 1 / (1 + np.exp(-new["truth"]))
    assert log_loss(new["y"], stated) < log_loss(new["y"], true) + 0.005
    assert model.training.validation.scores["auc"] == pytest.approx(
        roc_auc_score(new["y"], stated), abs=0.012
    )


def test_many_classes_share_each_rule():
    model = tc.train(loans(4000), trees=4)
    assert accuracy(model, loans(4000, seed=1, noise=0)) > 0.97
    assert from_json(to_json(model)) == model


@pytest.mark.parametrize(
    "limits", [{"max_leaves": 7}, {"max_leaves": 1}, {"max_depth": 1}, {"min_leaf": 400}]
)
def test_limits_hold_and_each_rule_counts_the_rows_that_reach_it(limits):
    frame = risks(3000, shift=2)
    model = tc.train(frame, trees=3, **limits)
    assert len(model.trees) <= 3 and model.n_leaves <= limits.get("max_leaves", 99)
    for tree in range(len(model.trees)):
        for node, depth, rows, _ in reference.visits(model, frame, tree):
            assert depth <= limits.get("max_depth", 99) and len(rows) >= limits.get("min_leaf", 1)
            if isinstance(node, Leaf):
                assert node.counts == tuple(sum(r["y"] == c for r in rows) for c in model.classes)


@pytest.mark.parametrize("seed", range(6))
def test_pure_noise_gives_a_constant(seed):
    random, rows = np.random.default_rng(seed), (200, 3000)[seed % 2]
    frame = pd.DataFrame(random.random((rows, 6))).add_prefix("x")
    frame["y"] = [random.normal(size=rows), random.random(rows) < 0.2, random.integers(0, 3, rows)][
        seed % 3
    ]
    model = tc.train(frame, trees=8)
    assert (model.n_leaves, model.columns, model.predict(frame).nunique()) == (1, (), 1)


@pytest.mark.parametrize("target", ["y", "income"])
def test_order_of_rows_and_columns_and_threads_do_not_change_the_model(target, monkeypatch):
    frame = risks(9000).assign(w=np.random.default_rng(0).random(9000))
    saved = to_json(tc.train(frame, target, trees=5, weight="w"))
    monkeypatch.setattr(kernels, "THREADS", 1)
    shuffled = frame.sample(frac=1, random_state=2).iloc[:, ::-1]
    assert to_json(tc.train(shuffled, target, trees=5, weight="w")) == saved


@pytest.mark.parametrize(
    ("options", "cut"), [({"threshold": 0.12}, 0.12), ({"balance": True}, None)]
)
def test_the_cut_off_is_kept_in_points(options, cut):
    frame = risks(5000)
    model, cut = tc.train(frame, trees=4, **options), cut or (frame["y"] == "bad").mean()
    assert ((model.predict(frame) == "bad") == (model.predict_proba(frame)["bad"] >= cut)).all()


def test_refreshing_keeps_every_rule_and_renews_its_points():
    old, frame = tc.train(risks(6000), trees=4), risks(6000, seed=1, shift=1)
    new = tc.train(frame, base=old, refresh=True)
    assert [[n for n in t.nodes if not isinstance(n, Leaf)] for t in new.trees] == [
        [n for n in t.nodes if not isinstance(n, Leaf)] for t in old.trees
    ]
    assert new.predict_proba(frame)["bad"].mean() == pytest.approx(
        (frame["y"] == "bad").mean(), abs=0.003
    )


def test_with_a_time_the_latest_rows_are_scored():
    frame = effects(2000).assign(day=range(2000))
    frame.loc[1600:, "y"] *= -1
    assert tc.train(frame, "y", trees=6, time="day").training.validation.scores["r2"] < -1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"textbook": True}, "--textbook"),
        ({"gains": True}, "--gains"),
        ({"out_of_core": True}, "--trees needs the rows in memory"),
        ({"balance": True, "target": "home"}, "--balance"),
        ({"base": "scorecard"}, "--refresh"),
        ({"base": "tree"}, "--trees"),
    ],
)
def test_what_a_scorecard_cannot_do_is_refused_by_name(options, cause):
    frame = risks(300)
    if "base" in options:
        options = {"base": tc.train(risks(300, 1), trees=1 + (options["base"] == "scorecard"))}
    with pytest.raises(tc.TreecompileError, match=cause):
        tc.train(frame, trees=2, **options)
