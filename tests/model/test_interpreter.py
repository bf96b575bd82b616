import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from tests.model.trees import COLUMNS, FRAME, ROWS, chain, loans, meant, models, walk
from treecompile.model.entropy import average_entropy, entropy, gain
from treecompile.model.model import Ensemble, Model
from treecompile.model.rules import rules
from treecompile.model.tree import Leaf, ThresholdSplit, Tree


@settings(max_examples=60)
@given(models())
def test_interpreter_agrees_with_a_plain_walk(model):
    leaves = [walk(model, row) for row in ROWS]
    assert model.predict(FRAME).tolist() == [model.classes[leaf.label] for leaf in leaves]
    counts = np.array([leaf.counts for leaf in leaves])
    assert np.allclose(model.predict_proba(FRAME), counts / counts.sum(axis=1, keepdims=True))


@settings(max_examples=40)
@given(models())
def test_each_row_meets_the_conditions_of_its_own_rule_and_no_other(model):
    listed = rules(model.trees[0], model.columns)
    for row in map(meant, ROWS[::3]):
        met = [r.leaf for r in listed if all(c.holds(row[name]) for name, c in r.region.items())]
        assert met == [walk(model, row)]


def test_many_rows_keep_their_order_and_index_through_a_deep_tree():
    ages = np.random.default_rng(0).integers(0, 2001, 20_000)
    frame = pd.DataFrame({"age": ages}, index=ages * 3)
    labels = chain(2000).predict(frame)
    assert labels.tolist() == ["good" if age % 2 else "bad" for age in ages]
    assert labels.index.equals(frame.index)


def stumps(ensemble, *scores, output=0):
    split = ThresholdSplit("age", 1.0, (1, 2), 1)
    trees = [Tree((split, Leaf(scores=low), Leaf(scores=high)), output) for low, high in scores]
    return Model("y", (0, 1), COLUMNS[:1], tuple(trees), ensemble)


def test_boosted_scores_add_up_and_ties_go_where_the_model_says():
    model = stumps(Ensemble("softmax", (0, 0.5)), ((1.0,), (-1.0,)), ((0.5,), (0.5,)), output=1)
    rows = pd.DataFrame({"age": [0, 2]})
    assert model.predict_proba(rows)[1].tolist() == pytest.approx([1 / (1 + math.exp(-2)), 0.5])
    assert model.predict(rows).tolist() == [1, 0]
    ties_last = replace(model, ensemble=Ensemble("softmax", (0, 0.5), "last"))
    assert ties_last.predict(rows).tolist() == [1, 1]


def test_a_forest_averages_its_trees():
    model = stumps(Ensemble("mean", (0, 0)), ((1.0, 0.0), (0.0, 1.0)), ((0.5, 0.5), (0.2, 0.8)))
    assert model.predict_proba({"age": [0, 2]}).to_numpy().tolist() == [[0.75, 0.25], [0.1, 0.9]]


def test_explanation_names_each_column_once_in_words():
    told = loans().explain({"home": "rent", "age": 40})
    assert told == 'Rule 2: bad, because home is "rent" and age is over 30 and at most 45'
    assert loans().explain({"home": "rent", "age": None}).endswith("age is missing")


def test_entropy_matches_the_textbook_restaurant_split():
    by_patrons = [(2, 0), (0, 4), (4, 2)]
    assert entropy((6, 6)) == 1
    assert average_entropy(by_patrons) == pytest.approx(0.4591, abs=5e-5)
    assert gain(by_patrons) == pytest.approx(0.5409, abs=5e-5)
