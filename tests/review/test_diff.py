import json

import pandas as pd
import pytest
from hypothesis import given, settings
from msgspec.structs import replace

import treecompile as tc
from tests.model.trees import (
    COLUMNS,
    FRAME,
    ROWS,
    chain,
    loans,
    models,
    one_split,
    prices,
    scorecard,
    walk,
)
from treecompile.model.tree import Leaf, ThresholdSplit, Tree


def label(model, row):
    return model.classes[walk(model, row).label]


def with_nodes(model, changes):
    nodes = [changes.get(at, node) for at, node in enumerate(model.trees[0].nodes)]
    return replace(model, trees=(Tree(tuple(nodes)),))


@settings(max_examples=120)
@given(models(), models())
def test_regions_hold_exactly_the_rows_whose_label_changes(old, new):
    diff = tc.diff(old, new, FRAME)
    rows_in = [0] * len(diff.changes)
    for row in ROWS:
        was, now = label(old, row), label(new, row)
        met = [
            (at, change.was, change.now)
            for at, change in enumerate(diff.changes)
            if all(condition.holds(row[name]) for name, condition in change.region.items())
        ]
        assert [found[1:] for found in met] == [(was, now)] * (was != now)
        for at, *_ in met:
            rows_in[at] += 1
    assert [change.rows for change in diff.changes] == rows_in == sorted(rows_in, reverse=True)
    assert 0 not in rows_in
    assert diff.changed_rows == sum(rows_in)
    assert diff.moved_rows == sum(move.rows for move in diff.moves)


def test_trees_of_different_shapes_that_always_agree_are_the_same():
    def both_low(first, second):
        low, high = Leaf(1, 0, (1, 0)), Leaf(2, 1, (0, 1))
        splits = ThresholdSplit(first, 1.0, (1, 2), 0), ThresholdSplit(second, 1.0, (3, 4), 0)
        nodes = (*splits, high, low, replace(high, rule=3))
        return replace(loans(), columns=COLUMNS[:2], trees=(Tree(nodes),))

    assert tc.diff(both_low("age", "debt"), both_low("debt", "age")).same


def test_a_moved_threshold_is_one_region_with_its_rows_and_accuracy():
    moved = with_nodes(loans(), {1: ThresholdSplit("age", 50.0, (3, 4), 0)})
    rows = {"age": [47, 48, 20, 60], "home": ["rent"] * 4, "status": ["bad"] * 4}
    text = str(tc.diff(loans(), moved, pd.DataFrame(rows)))
    assert "Accuracy was 25.0% and is now 75.0%" in text
    assert 'was good, now bad  (2 rows)\n  45 < age <= 50\n  and home is "Rent" or "rent"' in text


def test_cells_that_one_rule_can_cover_are_merged():
    def with_labels(labels):
        nodes = [ThresholdSplit("debt", 1.0, (1, 2), 0)]
        nodes += [ThresholdSplit("age", 30.0, children, 1) for children in [(3, 4), (5, 6)]]
        nodes += [Leaf(rule, label, (1, 1)) for rule, label in enumerate(labels, 1)]
        return replace(loans(), columns=COLUMNS[:2], trees=(Tree(tuple(nodes)),))

    text = str(tc.diff(with_labels([0, 1, 0, 1]), with_labels([1, 1, 1, 1])))
    assert "in 1 region" in text
    assert text.endswith("was bad, now good\n  age <= 30")


def test_a_spelling_that_only_one_model_knows_is_a_difference():
    forgetful = replace(loans(), columns=(COLUMNS[0], replace(COLUMNS[2], spellings={})))
    (change,) = tc.diff(loans(), forgetful).changes
    assert change.region["home"].only == {"Rent"}


def test_different_columns_and_classes_are_said():
    text = str(tc.diff(loans(), one_split("age", "old", ("bad", "fair"))))
    assert 'Columns that only the old model reads: "home"' in text
    assert 'Classes that only the new model has: "fair"' in text
    assert '"age" was number and is now text' in text


def test_deep_trees_are_compared():
    (change,) = tc.diff(chain(1000), chain(1001)).changes
    assert change.region["age"].low == 1000.5


def with_rate(bad, others=(100, 900)):
    """One rule with this rate of `bad` in 1,000 rows, and another."""
    nodes = (
        ThresholdSplit("age", 30.0, (1, 2), 1),
        Leaf(1, 1, (bad, 1000 - bad)),
        Leaf(2, 1, others),
    )
    return replace(loans(), columns=COLUMNS[:1], trees=(Tree(nodes),))


def test_a_probability_that_moves_past_the_tolerance_is_a_difference():
    found = tc.diff(with_rate(300), with_rate(400), pd.DataFrame({"age": [20, 25, 50]}))
    assert (found.same, found.changes, found.changed_rows, found.moved_rows) == (False, [], 0, 2)
    assert str(found).endswith("still good; was 30% bad, now 40%  (2 rows)\n  age <= 30")
    assert json.loads(found.to_json())["moves"] == [
        {"conditions": ["age <= 30"], "was": 0.3, "now": 0.4, "of": "bad", "rows": 2}
    ]
    assert tc.diff(with_rate(300), with_rate(350)).same
    assert tc.diff(with_rate(300), with_rate(400), tolerance=0.1).same
    assert not tc.diff(with_rate(300), with_rate(301), tolerance=0).same


def test_a_rare_events_rate_that_collapses_is_a_difference():
    assert not tc.diff(with_rate(40, (9, 8991)), with_rate(5, (9, 8991))).same
    assert tc.diff(with_rate(40, (9, 8991)), with_rate(50, (9, 8991))).same


def test_a_predicted_number_that_moves_is_a_difference():
    dearer = with_nodes(prices(), {3: Leaf(2, None, (10,), (170.0,), 20.0)})
    assert str(tc.diff(prices(), dearer)).endswith(
        "was 150, now 170\n  age <= 30\n  and grade is C to E"
    )
    with pytest.raises(tc.TreecompileError, match="a number and the other a class"):
        tc.diff(prices(), loans())


def test_a_sum_of_trees_is_compared_on_rows():
    rows = pd.DataFrame({"age": [25, 40, 50], "home": ["rent", "rent", "own"]})
    found = tc.diff(loans(), scorecard(), rows)
    # By hand: 100%, 75% and 10% bad become 57%, 33% and 21%.
    assert (found.same, found.changed_rows, found.moved_rows) == (False, 1, 2)
    assert tc.diff(scorecard(), scorecard()).same
    with pytest.raises(tc.TreecompileError, match="--data"):
        tc.diff(loans(), scorecard())


def test_labels_of_another_type_are_named():
    old, new = (replace(loans(), classes=classes) for classes in ((0, 1), (False, True)))
    assert "The labels were 0 and 1 and are now false and true." in str(tc.diff(old, new))
