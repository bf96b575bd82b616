"""A file made from a changed tree fails verification exactly when it behaves differently."""

import re
from math import inf, nan, nextafter

import numpy as np
import pytest
from msgspec.structs import replace

import treecompile as tc
from tests.emit import models
from tests.emit.targets import write
from treecompile.columns.schema import MISSING, NEW
from treecompile.columns.table import Table, Values
from treecompile.model.tree import Leaf, ThresholdSplit


def changed_nodes(node, model):
    if isinstance(node, Leaf):
        yield replace(node, label=(node.label + 1) % len(model.classes))
        return
    branches = range(len(node.children))
    if isinstance(node, ThresholdSplit):
        if (cut := node.threshold) is not None:
            # The double just below stands for `<` in place of `<=`.
            for moved in (nextafter(cut, -inf), nextafter(cut, inf), cut - 6, cut + 6):
                yield replace(node, threshold=moved)
            yield replace(node, missing=1 - node.missing)
            yield replace(node, children=node.children[::-1])
        return
    column = next(column for column in model.columns if column.name == node.column)
    for branch in branches:
        yield replace(node, missing=branch)
        yield replace(node, other=branch)
        for value in column.categories or [value for group in node.groups for value in group]:
            rest = [tuple(other for other in group if other != value) for group in node.groups]
            rest[branch] += (value,)
            yield replace(node, groups=tuple(rest))


def mutants(model):
    [tree] = model.trees
    for at, node in enumerate(tree.nodes):
        for changed in changed_nodes(node, model):
            nodes = (*tree.nodes[:at], changed, *tree.nodes[at + 1 :])
            yield replace(model, trees=(replace(tree, nodes=nodes),))


def every_row(model):
    """Each combination of the values that the tree, or a mutant, can tell apart."""
    axes = []
    for column in model.columns:
        splits = [n for n in model.trees[0].nodes if getattr(n, "column", None) == column.name]
        cuts = [n.threshold for n in splits if getattr(n, "threshold", None) is not None]
        numbers = [nan, 99, 0, 1, 2.5, -3, 7] if column.name == "code" else [nan, 0.0]
        numbers += [near for cut in cuts for near in (cut, nextafter(cut, inf))]
        codes = [MISSING, *range(len(column.levels)), *[NEW] * (column.kind == "text")]
        axes.append(np.array(numbers if column.kind == "number" else codes))
    grids = [grid.ravel() for grid in np.meshgrid(*axes)]
    values = {c.name: Values(c, grid) for c, grid in zip(model.columns, grids, strict=True)}
    return Table(values, len(grids[0]))


@pytest.mark.parametrize("seed", range(5))
def test_every_change_of_behaviour_is_caught_by_labels_alone(seed, tmp_path):
    model = models.random_tree(seed, n_leaves=14)
    rows, path, caught = every_row(model), tmp_path / "score.sql", 0
    labels = model.interpreter.answer(rows).labels
    for mutant in mutants(model):
        differs = (mutant.interpreter.answer(rows).labels != labels).any()
        path.write_text(tc.to_sql(mutant, "sqlite"))
        assert tc.verify(model, path).ok != differs
        caught += differs
    assert caught > 15


EDITS = [
    (r"(?<=ncome)(\W*) <= ", r"\1 < "),
    (r"142\.5(?=:|\)| THEN)", "142.50000000000003"),
    (r"(['\"])other\1, ", ""),
    (r", (['\"])Rent \1", ""),
    (r"([=(,] ?['\"])yes", r"\1Yes"),
    (r"(3: \(|THEN |label: |\{)(['\"])bad\2(?=, \[310|, 3\b|, rule: 3|  -- rule 3)", r"\1\2good\2"),
]


@pytest.mark.parametrize("target", ["py", "mjs", "c", "sqlite"])
@pytest.mark.parametrize(("pattern", "edit"), EDITS)
def test_an_edit_to_the_file_is_caught(target, pattern, edit, tmp_path):
    path = write(models.loans(), target, tmp_path)
    text, n_edits = re.subn(pattern, edit, path.read_text(), count=1)
    path.write_text(text)
    report = tc.verify(models.loans(), path)
    assert n_edits == 1 and report.n_different and not report.failure


@pytest.mark.parametrize(
    ("target", "exact", "loose"),
    [
        ("sqlite", "COLLATE BINARY", "COLLATE NOCASE"),
        ("sqlite", "COLLATE BINARY", "COLLATE RTRIM"),
        ("duckdb", 'NOT isnan(t."x0")', "true"),
        ("py", "[402 / 602, 200 / 602]", "[403 / 602, 199 / 602]"),
    ],
)
def test_a_lost_safeguard_is_caught(target, exact, loose, tmp_path):
    model = models.chain(2) if "x0" in exact else models.loans()
    path = write(model, target, tmp_path)
    path.write_text(path.read_text().replace(exact, loose))
    assert tc.verify(model, path).n_different


def test_a_changed_leaf_of_an_ensemble_is_caught(tmp_path):
    path = write(models.stumps(20), "py", tmp_path)
    path.write_text(path.read_text().replace("-= 0.01", "-= 0.010001", 1))
    assert tc.verify(models.stumps(20), path).n_different


def changed_sums(model):
    """A point more on each rule in turn."""
    for at, tree in enumerate(model.trees):
        for index, node in enumerate(tree.nodes):
            if isinstance(node, Leaf):
                leaf = replace(node, scores=(node.scores[0] + 1, *node.scores[1:]))
                changed = replace(tree, nodes=(*tree.nodes[:index], leaf, *tree.nodes[index + 1 :]))
                yield replace(model, trees=(*model.trees[:at], changed, *model.trees[at + 1 :]))


@pytest.mark.parametrize("target", ["py", "sqlite"])
def test_a_point_more_on_any_rule_of_a_scorecard_is_caught(target, tmp_path):
    model = models.scorecard(cutoff=-50.0, seed=1)
    caught = [not tc.verify(model, write(m, target, tmp_path)) for m in changed_sums(model)]
    assert sum(caught) == tc.verify(model, write(model, target, tmp_path)).rules_covered > 5


@pytest.mark.parametrize("target", ["py", "c", "sqlite"])
@pytest.mark.parametrize("cutoff", [-49.0, -100.0])
def test_a_moved_cutoff_is_caught(target, cutoff, tmp_path):
    stale = write(models.scorecard(cutoff=cutoff, seed=1), target, tmp_path)
    assert tc.verify(models.scorecard(cutoff=-50.0, seed=1), stale).n_different


@pytest.mark.parametrize("target", ["py", "mjs", "c", "sqlite"])
def test_a_predicted_number_that_is_off_in_its_last_digit_is_caught(target, tmp_path):
    def with_value(value):
        leaves = Leaf(1, None, (3,), (value,)), Leaf(2, None, (3,), (1.0,))
        tree = models.tree_of(models.at_most("x", 1, *leaves))
        return models.model_of(models.stumps(1).columns, [tree], ())

    stale = write(with_value(nextafter(1e-9, 1)), target, tmp_path)
    assert tc.verify(with_value(1e-9), stale).n_different


@pytest.mark.parametrize("cutoff", [36.0, 38.0])
def test_a_cutoff_one_point_out_is_caught_although_one_row_in_64_shows_it(cutoff, tmp_path):
    def binary(cutoff):
        def tree(bit):
            leaves = (Leaf(on + 1, None, (1, 1), (float(on << bit),)) for on in (0, 1))
            return models.tree_of(models.at_most(f"x{bit}", 0.5, *leaves), 1)

        ensemble = models.Ensemble("softmax", (0.0, 0.0), decimals=2)
        model = models.model_of(models.chain(6).columns, [*map(tree, range(6))], ensemble=ensemble)
        return replace(model, positive=1, ensemble=replace(ensemble, cutoff=cutoff))

    assert tc.verify(binary(37.0), write(binary(cutoff), "py", tmp_path)).n_different == 1
