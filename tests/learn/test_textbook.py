import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import treecompile as tc
from tests.learn import reference
from tests.learn.tables import EXAMPLES, accuracy, loans, small_tables
from treecompile.model.tree import Leaf

RESTAURANT = EXAMPLES / "restaurant.csv"


def figures(block):
    return dict(re.findall(r"^  (\w+) +(\d\.\d{4})", block, re.MULTILINE))


def test_the_restaurant_gains_are_those_of_the_book(capsys):
    model = tc.train(RESTAURANT, textbook=True, gains=True)
    _, root, full, *_ = capsys.readouterr().out.split("\n\n")
    assert root.startswith("Root: 12 rows, entropy 1.0000")
    assert figures(root) == {
        "Alt": "1.0000", "Bar": "1.0000", "Fri": "0.9793", "Hun": "0.8043", "Pat": "0.4591",
        "Price": "0.8043", "Rain": "1.0000", "Res": "0.9793", "Type": "1.0000", "Est": "0.7925",
    }  # fmt: skip
    assert full.startswith("Pat = Full: 6 rows, entropy 0.9183")
    best = {name for name, figure in figures(full).items() if figure == "0.6667"}
    assert best == {"Hun", "Price", "Res", "Type", "Est"}
    assert model.trees[0].nodes[0].column == "Pat"
    assert accuracy(model, pd.read_csv(RESTAURANT)) == 1


@settings(max_examples=150)
@given(small_tables())
def test_each_split_is_the_best_that_brute_force_finds(frame):
    model = tc.train(frame, textbook=True)
    for node, _, rows, parts in reference.visits(model, frame):
        best = {name: reference.least_entropy(rows, name) for name in sorted(frame.columns[:-1])}
        least = min(best.values())
        if isinstance(node, Leaf):
            assert len({row["y"] for row in rows}) <= 1 or least == np.inf
            assert node.counts == tuple(sum(r["y"] == c for r in rows) for c in model.classes)
        else:
            assert reference.average_entropy(reference.labels_of(parts)) == pytest.approx(least)
            assert node.column == next(name for name in best if best[name] < least + 1e-9)


@settings(max_examples=60)
@given(small_tables())
def test_without_pruning_the_default_grows_until_nothing_divides_the_rows(frame):
    frame = frame.assign(y=frame["y"] == "yes")
    model = tc.train(frame, prune=False, keep=list(frame.columns))
    for node, _, rows, parts in reference.visits(model, frame):
        if isinstance(node, Leaf):
            assert len({row["y"] for row in rows}) == 1 or not any(
                any(reference.partitions(rows, name, two_way=True)) for name in frame.columns[:-1]
            )
        else:
            assert all(parts)


def test_a_new_category_gets_the_majority_of_the_node_that_meets_it():
    frame = pd.DataFrame({"sky": ["sun", "rain", "snow", "snow"], "y": ["yes", "yes", "no", "yes"]})
    model = tc.train(frame, textbook=True)
    new = pd.DataFrame({"sky": ["fog", None]})
    assert model.predict(new).tolist() == ["yes", "yes"]
    assert model.predict_proba(new)["yes"].tolist() == [0.75, 0.75]


def test_an_identifier_is_used_as_given():
    frame = pd.DataFrame({"customer_id": range(60), "y": ["a"] * 30 + ["b"] * 30})
    assert tc.train(frame, textbook=True).n_leaves == 2


@pytest.mark.parametrize("mode", [{"textbook": True}, {"prune": False}, {}])
@pytest.mark.parametrize("limits", [{"max_depth": 2}, {"max_leaves": 7}, {"min_leaf": 40}])
def test_limits_hold_and_a_mixed_leaf_predicts_its_majority(mode, limits):
    frame = loans(1500, noise=0.05)
    model = tc.train(frame, **mode, **limits)
    assert 1 < model.n_leaves <= limits.get("max_leaves", np.inf)
    for node, depth, rows, _ in reference.visits(model, frame):
        assert depth <= limits.get("max_depth", np.inf)
        if isinstance(node, Leaf) and rows:
            assert len(rows) == sum(node.counts) >= limits.get("min_leaf", 1)
            assert node.counts[node.label] == max(node.counts)


@pytest.mark.parametrize("limits", [{"max_depth": -1}, {"max_leaves": 0}, {"min_leaf": 0.5}])
def test_an_impossible_limit_names_its_option(limits):
    with pytest.raises(tc.TreecompileError, match="--" + next(iter(limits)).replace("_", "-")):
        tc.train(RESTAURANT, **limits)
