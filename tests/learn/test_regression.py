import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import treecompile as tc
from tests.learn import reference
from tests.learn.tables import in_memory_and_duckdb, prices
from treecompile.model.tree import Leaf
from treecompile.review.summary import summary


@in_memory_and_duckdb
def test_planted_steps_come_back_with_the_stated_r2(train):
    model, new = train(prices(3000)), prices(20_000, seed=1)
    r2 = r2_score(new["y"], model.predict(new))
    assert (model.n_leaves, r2 > 0.91) == (4, True)
    assert model.training.validation.scores["r2"] == pytest.approx(r2, abs=0.01)
    assert "a regression" in summary(model, None, [])


@pytest.mark.parametrize("options", [{}, {"trees": 4}])
@pytest.mark.parametrize(("scale", "offset"), [(1e-11, 0), (1e10, 0), (1, 1e12), (-1, 0)])
def test_the_targets_scale_and_offset_cost_nothing(scale, offset, options):
    frame, new = prices(3000), prices(20_000, seed=1)
    plain = r2_score(new["y"], tc.train(frame, **options).predict(new))
    moved = tc.train(frame.assign(y=frame["y"] * scale + offset), **options)
    assert r2_score(new["y"], (moved.predict(new) - offset) / scale) > plain - 0.001


@in_memory_and_duckdb
def test_far_outliers_leave_the_sums_fine_enough_for_the_other_rows(train):
    frame, new = prices(3000).assign(estate=False), prices(20_000, seed=1).assign(estate=False)
    plain = train(frame, "y", prune=False, max_depth=2)
    far = prices(40, seed=2).assign(estate=True, y=10_000 * frame["y"].std())
    model = train(pd.concat([frame, far]), "y", textbook=True, max_depth=3)
    assert r2_score(new["y"], model.predict(new)) > r2_score(new["y"], plain.predict(new)) - 0.001


def test_a_textbook_leaf_holds_its_rows_mean_and_spread():
    frame = prices(300)
    model = tc.train(frame, textbook=True, max_depth=3)
    for node, _, rows, _ in reference.visits(model, frame):
        if isinstance(node, Leaf) and rows:
            numbers = [row["y"] for row in rows]
            assert node.counts == (len(rows),)
            assert node.scores[0] == pytest.approx(np.mean(numbers), abs=0.5)
            assert node.spread == pytest.approx(np.std(numbers), rel=0.01, abs=1e-4)


def test_a_number_is_rounded_to_what_means_something_and_an_exact_one_stays_exact():
    assert all(
        leaf.scores[0].is_integer()
        for leaf in tc.train(prices(3000).eval("y = y * 10")).trees[0].leaves()
    )
    frame = pd.DataFrame({"size": [1, 2, 3] * 20, "y": [0.125, 19.99, 1234.56] * 20})
    assert tc.train(frame, task="regression").predict(frame).tolist() == frame["y"].tolist()


@pytest.mark.parametrize("seed", range(6))
def test_pure_noise_gives_one_leaf(seed):
    random, rows = np.random.default_rng(seed), (100, 3000)[seed % 2]
    frame = pd.DataFrame(random.random((rows, 6))).add_prefix("x")
    frame["y"] = random.lognormal(0, 1, rows) if seed > 2 else random.normal(size=rows)
    assert tc.train(frame).n_leaves == 1


@in_memory_and_duckdb
def test_a_product_of_two_columns_is_found_among_many(train):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(4000, 12))).add_prefix("x")
    frame["y"] = np.sign(frame["x3"] * frame["x8"]) + random.normal(size=4000) / 4
    model = train(frame)
    assert [column.name for column in model.columns] == ["x3", "x8"]
    assert r2_score(frame["y"], model.predict(frame)) > 0.9


@pytest.mark.parametrize("options", [{}, {"prune": False}, {"trees": 2}])
def test_a_constant_target_gives_that_number(options):
    frame = pd.DataFrame({"x": np.arange(60) % 45 / 7, "y": 2.5})
    model = tc.train(frame, task="regression", **options)
    assert (model.n_leaves, set(model.predict(frame))) == (1, {2.5})


def test_the_gains_are_variances(capsys):
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0.0, 2.0, 6.0, 8.0]})
    tc.train(frame, task="regression", textbook=True, gains=True)
    root = capsys.readouterr().out.split("\n\n")[1].splitlines()
    assert root == ["Root: 4 rows, variance 10", "  a  1  gain 9  <- chosen", "  b  9  gain 1"]
