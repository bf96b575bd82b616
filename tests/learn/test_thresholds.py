import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treecompile as tc
from tests.learn import reference
from tests.learn.tables import accuracy
from treecompile.model.tree import Leaf


def threshold(low, high, dtype=float):
    values = np.array([*low, *high], dtype)
    frame = pd.DataFrame({"x": values, "y": [0] * len(low) + [1] * len(high)})
    model = tc.train(frame, textbook=True)
    assert (model.n_leaves, accuracy(model, frame)) == (2, 1)
    return model.trees[0].nodes[0].threshold


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ([40.1, 42.2], [42.4, 45.0], 42.25),
        ([0.1], [0.2], 0.15),
        ([-0.2], [-0.1], -0.15),
        ([1234.55, 1234.56], [1234.57], 1234.565),
        ([29, 30], [31], 30),
        ([1], [9], 5),
        ([4013], [5978], 5000),
    ],
)
def test_a_threshold_is_short_and_off_the_columns_grid(low, high, expected, dtype):
    assert threshold(low, high, dtype) == expected


def test_a_continuous_column_gets_few_digits():
    assert threshold([0.123456789], [0.287654321]) == 0.2


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True))
def test_any_two_doubles_are_divided_by_a_finite_threshold(pair):
    low, high = sorted(pair)
    if (low, high) != (-np.inf, -np.finfo(float).max):
        assert low <= threshold([low], [high]) < high


def test_integers_too_large_for_a_double_are_divided_exactly():
    assert 2**60 + 1 <= threshold([2**60 + 1], [2**60 + 1000], "int64") < 2**60 + 1000


def test_a_planted_threshold_in_a_million_rows_is_exact():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"amount": random.lognormal(7, 1, 10**6).round(2), "other": random.random(10**6)}
    )
    frame["y"] = frame["amount"] > 1234.56
    model = tc.train(frame)
    assert (model.n_leaves, accuracy(model, frame)) == (2, 1)
    assert model.trees[0].nodes[0].threshold == pytest.approx(1234.565, abs=0.011)


def test_a_pattern_inside_one_bin_is_found():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(200_000)})
    frame["y"] = frame["x"].between(0.5004, 0.5008) | frame["x"].between(0.5012, 0.5016)
    model = tc.train(frame)
    assert (model.n_leaves, accuracy(model, frame)) == (5, 1)


def test_an_unpruned_tree_on_coarse_bins_fits_every_row_and_small_nodes_exactly():
    random = np.random.default_rng(0)
    x = random.standard_cauchy(9000)
    x[:40], x[40:60], x[60:400] = np.inf, -np.inf, np.nan
    frame = pd.DataFrame({"x": x, "z": random.random(9000), "y": random.random(9000) < 0.03})
    model = tc.train(frame, textbook=True)
    assert accuracy(model, frame) == 1
    for node, _, rows, parts in reference.visits(model, frame):
        if len(rows) <= 30 and not isinstance(node, Leaf):
            least = min(reference.least_entropy(rows, name) for name in "xz")
            assert reference.average_entropy(reference.labels_of(parts)) == pytest.approx(least)


def test_a_strided_view_and_any_dtype_give_the_same_tree():
    numbers = np.random.default_rng(0).integers(0, 100, (500, 3))
    labels = numbers[:, 0] + numbers[:, 2] > 100
    models = {
        tc.to_python(tc.train(pd.DataFrame(numbers.astype(dtype), copy=False).assign(y=labels)))
        for dtype in ("f8", "f4", "i8", "i4", "i2", "i1", "u1", "u8")
    }
    assert len(models) == 1


@pytest.mark.parametrize("rows", [60, 30_000])
def test_leaves_count_the_rows_that_reach_them_at_the_ends_of_the_doubles(rows):
    least = -np.finfo(float).max
    frame = pd.DataFrame({"x": [-np.inf, least, 0.0] * (rows // 3), "y": [0, 1, 0] * (rows // 3)})
    frame.loc[2::3, "x"] = np.arange(rows // 3) / 7
    model = tc.train(frame, textbook=True)
    for node, _, reached, _ in reference.visits(model, frame):
        assert not isinstance(node, Leaf) or sum(node.counts) == len(reached)
