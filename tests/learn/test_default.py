import time
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import treecompile as tc
from tests.learn import reference
from tests.learn.tables import accuracy, loans, small_tables
from treecompile import kernels
from treecompile.learn.memory import backend
from treecompile.model.tree import GroupSplit, Leaf


def uniform(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((rows, columns))).add_prefix("x")


def test_a_planted_rule_comes_back_through_noise():
    model = tc.train(loans(4000))
    assert model.n_leaves <= 12
    assert "luck" not in [column.name for column in model.columns]
    assert accuracy(model, loans(2000, seed=1, noise=0)) > 0.97


def test_categories_that_behave_alike_are_grouped():
    random = np.random.default_rng(0)
    kinds = {"x": "aeim", "y": "bfjn", "z": "cgko"}
    letters = random.choice([letter * 2 for group in kinds.values() for letter in group], 900)
    label = {letter * 2: name for name, group in kinds.items() for letter in group}
    frame = pd.DataFrame({"code": letters, "y": [label[letter] for letter in letters]})
    model = tc.train(frame)
    assert (model.n_leaves, accuracy(model, frame)) == (3, 1)


@pytest.mark.parametrize("label", ["low", "high", "absent"])
def test_missing_values_go_where_they_do_best(label):
    frame = pd.DataFrame(
        {"x": [1, 2, 8, 9, None] * 30, "y": ["low", "low", "high", "high", label] * 30}
    )
    model = tc.train(frame)
    assert (model.n_leaves, accuracy(model, frame)) == (frame["y"].nunique(), 1)


@pytest.mark.parametrize("seed", range(12))
def test_pure_noise_gives_one_leaf(seed):
    random = np.random.default_rng(seed)
    rows = (100, 1000, 12_000)[seed % 3]
    frame = uniform(rows, 6, seed).assign(
        code=random.integers(0, 30, rows).astype(str), y=random.integers(0, 2 + seed % 2, rows)
    )
    assert tc.train(frame).n_leaves == 1


@pytest.mark.parametrize("rows", [1000, 150_000])
def test_columns_that_matter_only_together_are_found_among_many(rows):
    frame = uniform(rows, 20)
    frame["y"] = (frame["x7"] > 0.5) ^ (frame["x13"] > 0.5)
    model = tc.train(frame)
    assert [column.name for column in model.columns] == ["x13", "x7"]
    assert model.n_leaves <= 6
    assert accuracy(model, frame) > 0.998


def test_a_pair_that_matters_in_one_segment_is_found():
    frame = uniform(6000, 15)
    frame["side"] = np.where(frame.pop("x3") > 0.5, "left", "right")
    frame["y"] = (frame["x0"] > 0.4) & ((frame["side"] == "left") ^ (frame["x9"] > 0.5))
    model = tc.train(frame)
    assert model.n_leaves <= 7
    assert accuracy(model, frame) > 0.995


def test_parity_of_four_flags_is_found():
    frame = pd.DataFrame(list(product([False, True], repeat=4)) * 20).add_prefix("flag")
    frame["y"] = frame.sum(axis=1) % 2
    assert accuracy(tc.train(frame), frame) == 1


@settings(max_examples=80)
@given(small_tables(most_rows=25))
def test_no_split_is_redundant_and_the_unseen_takes_the_largest_branch(frame):
    frame = pd.concat([frame] * 15).assign(turn=np.arange(15 * len(frame)) / 7)
    check_splits(tc.train(frame, "y", labels_only=True), frame)


@pytest.mark.parametrize("options", [{}, {"balance": True}, {"max_leaves": 4}, {"min_leaf": 9}])
@pytest.mark.parametrize("seed", range(3))
def test_polished_splits_describe_the_rows_that_reach_them(seed, options):
    frame = loans(500, seed, noise=0.2)
    check_splits(tc.train(frame, labels_only=True, **options), frame)


def check_splits(model, frame):
    nodes = model.trees[0].nodes
    labels = [None] * len(nodes)
    for at, node in reversed(list(enumerate(nodes))):
        leaf = isinstance(node, Leaf)
        labels[at] = {node.label} if leaf else set().union(*(labels[c] for c in node.children))
        assert leaf or len(labels[at]) > 1
    for node, _, rows, parts in reference.visits(model, frame):
        if isinstance(node, Leaf):
            assert node.counts == tuple(sum(r["y"] == c for r in rows) for c in model.classes)
            continue
        assert all(parts)
        most, seen = max(map(len, parts)), {row[node.column] for row in rows}
        assert None in seen or len(parts[node.missing]) == most
        if isinstance(node, GroupSplit):
            assert len(parts[node.other]) == most
            assert {value for group in node.groups for value in group} == seen - {None}


@pytest.mark.parametrize("rows", [400, 30_000])
@pytest.mark.parametrize("options", [{}, {"prune": False, "max_depth": 7}, {"balance": True}])
def test_order_of_rows_and_columns_and_threads_do_not_change_the_code(rows, options, monkeypatch):
    frame = loans(rows, noise=0.3)
    frame["score"] = np.random.default_rng(1).normal(size=rows) + (frame["y"] == "bad")
    frame = pd.concat([frame, frame[: rows // 3]])
    monkeypatch.setattr(kernels, "THREADS", 4)
    monkeypatch.setattr(backend, "_WORTH_THREADS", 1000)
    code = tc.to_python(tc.train(frame, "y", **options))
    monkeypatch.setattr(kernels, "THREADS", 1)
    shuffled = frame.sample(frac=1, random_state=2).iloc[:, ::-1]
    assert tc.to_python(tc.train(shuffled, "y", **options)) == code


def test_tied_columns_go_to_the_name_that_sorts_first():
    frame = pd.DataFrame({"b": [1, 9] * 30, "a": [1, 9] * 30, "c": [1, 9] * 30, "y": [0, 1] * 30})
    assert [column.name for column in tc.train(frame).columns] == ["a"]


def test_max_leaves_is_not_the_first_splits_that_greed_would_make():
    frame = uniform(3000, 2)
    frame["y"] = (frame["x0"] > 0.5) ^ (frame["x1"] > 0.5)
    frame["hint"] = frame["y"] ^ (np.random.default_rng(1).random(3000) < 0.3)
    model = tc.train(frame, "y", max_leaves=4)
    assert accuracy(model, frame) > 0.99


@pytest.mark.parametrize("most", [2, 3, 5, 8])
def test_max_leaves_picks_the_best_pruning_of_the_grown_tree(most):
    frame = loans(120, noise=0.4)
    tree = tc.train(frame, prune=False, max_depth=4).trees[0]
    counts = tree.counts()

    def prunings(at):
        found = {(1, sum(counts[at]) - max(counts[at]))}
        if not isinstance(tree.nodes[at], Leaf):
            left, right = map(prunings, tree.nodes[at].children)
            found |= {(a + c, b + d) for a, b in left for c, d in right}
        return found

    model = tc.train(frame, prune=False, max_depth=4, max_leaves=most)
    fewest = min(errors for leaves, errors in prunings(0) if leaves <= most)
    assert (model.predict(frame) != frame["y"]).sum() == fewest


def test_balance_finds_the_rare_class_and_keeps_raw_counts():
    frame = uniform(20_000, 4)
    chance = np.where(frame["x1"] > 0.8, 0.04, 0.003)
    frame["y"] = np.where(np.random.default_rng(1).random(20_000) < chance, "fraud", "ok")
    assert set(tc.train(frame).predict(frame)) == {"ok"}
    model = tc.train(frame, balance=True)
    flagged = model.predict(frame) == "fraud"
    assert (flagged == (frame["x1"] > 0.8)).mean() > 0.97
    assert model.predict_proba(frame)["fraud"].mean() == pytest.approx(
        (frame["y"] == "fraud").mean(), rel=0.05
    )


def test_a_column_of_many_levels_wins_only_where_it_predicts_new_rows():
    random = np.random.default_rng(0)
    frame = uniform(100_000, 2).assign(shop=random.integers(0, 1000, 100_000))
    flips = random.random(100_000) < 0.2
    options = {"target": "y", "categorical": ["shop"]}
    noise = tc.train(frame.assign(y=(frame["x0"] > 0.5) ^ flips), **options)
    signal = tc.train(frame.assign(y=(frame["shop"] % 3 == 0) ^ flips), **options)
    assert [column.name for column in noise.columns] == ["x0"]
    assert [column.name for column in signal.columns] == ["shop"]


def test_cross_validated_accuracy_is_near_that_on_new_rows():
    model = tc.train(loans(3000, noise=0.3))
    assert model.training.accuracy == pytest.approx(accuracy(model, loans(9000, 1, 0.3)), abs=0.025)
    grown = tc.train(loans(3000, noise=0.3), prune=False, cross_validate=True)
    assert grown.training.accuracy == pytest.approx(accuracy(grown, loans(9000, 1, 0.3)), abs=0.035)


@pytest.mark.parametrize(
    "options", [{}, {"textbook": True, "cross_validate": True}, {"max_leaves": 1}]
)
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1], "y": ["a"]},
        {"y": ["a", "a", "b"]},
        {"x": [1, 2, 3], "y": ["a"] * 3},
        {"x": [5, 5, 5], "y": ["a", "b", "a"]},
    ],
)
def test_a_table_with_nothing_to_learn_gives_one_leaf(columns, options):
    frame = pd.DataFrame(columns)
    model = tc.train(frame, **options)
    assert (model.n_leaves, model.predict(frame).tolist()) == (1, ["a"] * len(frame))


@pytest.mark.parametrize("options", [{}, {"labels_only": True}])
def test_in_a_large_table_leaves_count_the_rows_that_reach_them_after_pairs(options):
    random, frame = np.random.default_rng(1), uniform(120_000, 6)
    frame["shop"] = random.choice(list("abcdefghij"), 120_000, p=[0.111] * 9 + [0.001])
    paired = (frame["x1"] > 0.5) ^ np.where(
        frame["x0"] > 0.3, frame["x2"] > 0.5, frame["shop"] < "e"
    )
    frame["y"] = np.where(frame["x0"] > 0.8, frame["x3"] > 0.1, paired) ^ (
        random.random(120_000) < 0.05
    )
    model = tc.train(frame, **options)
    assert accuracy(model, frame) > 0.94
    for node, _, rows, parts in reference.visits(model, frame):
        if isinstance(node, Leaf):
            assert node.counts == (sum(not r["y"] for r in rows), sum(r["y"] for r in rows))
        else:
            assert len(parts[node.missing]) == max(map(len, parts))


def test_work_in_other_threads_stops_at_ctrl_c(monkeypatch):
    monkeypatch.setattr(kernels, "THREADS", 2)
    rounds = []

    def work(item):
        if item == 0:
            raise KeyboardInterrupt
        for _ in range(2000):
            kernels.stop_if_abandoned()
            rounds.append(time.sleep(0.005))

    with pytest.raises(KeyboardInterrupt):
        kernels.in_parallel(work, range(3))
    assert len(rounds) < 2000
