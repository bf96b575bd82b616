"""One pass over grown trees: reopen a subtree with a pair of columns, where that does better."""

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.binning.cells import Array
from treecompile.learn.binning.hashing import sample
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.pairs import SAMPLE_ROWS, TRIAL_LEVELS, strongest_pair
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.histograms.sums import Targets
from treecompile.learn.intrinsics import count_ones
from treecompile.learn.memory.grower import Grower
from treecompile.learn.memory.retracing import retraced
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.pruning.cost_complexity import shortest_description
from treecompile.learn.splits.impurity import Criterion

_MOST_QUESTIONS = 1024
"""Their pairs grow with the square."""
_PLACES = 3
"""Stalled nodes that are searched in each round."""


def with_pairs(
    grower: Grower, trees: list[NodeArrays], objective: Objective, parameters: GrowthParameters
) -> list[NodeArrays]:
    """Look for pairs in the first tree, at its root and then where it stalled."""
    if len(grower.schema) < 2 or parameters.directions.any():
        return trees
    for places in (_root, _stalled, _stalled):
        first = trees[0]
        found = [
            _opening(grower, first, at, objective, parameters) for at in places(first, objective)
        ]
        if openings := [opening for opening in found if opening]:
            trees = [
                _reopened(grower, tree, places(tree, objective), openings, objective, parameters)
                for tree in trees
            ]
        elif places is _stalled:
            break
    return trees


def _root(tree: NodeArrays, objective: Objective) -> list[int]:
    return [0]


def _stalled(tree: NodeArrays, objective: Objective) -> list[int]:
    """The least pure nodes among those where splitting stopped paying."""
    leaves = tree.leaves(shortest_description(tree, objective)[1])
    worst = np.argsort(-objective.impurity(tree.sums[leaves]), kind="stable")[:_PLACES]
    return [node for node in leaves[worst].tolist() if node]


def _reopened(
    grower: Grower,
    tree: NodeArrays,
    places: list[int],
    openings: list[NodeArrays],
    objective: Objective,
    parameters: GrowthParameters,
) -> NodeArrays:
    def length(tree: NodeArrays) -> float:
        return shortest_description(tree, objective)[0]

    better = {}
    for node in places:
        subtree, depth = tree.subtree(root=node), int(tree.nodes["depth"][node])
        shallow = parameters._replace(max_depth=min(parameters.max_depth, depth + TRIAL_LEVELS))
        top = subtree.subtree(subtree.is_split() & (subtree.nodes["depth"] < shallow.max_depth))
        best, least = None, length(top) - objective.noise(top.sums[:1])[0]
        for opening in openings if depth + 2 <= parameters.max_depth else ():
            start = grower.route(opening, subtree.rows)
            start.nodes["depth"] += depth
            if objective.rows(start.sums).min() >= parameters.min_leaf:
                tried = grower.grow_leaves(retraced(grower, start), shallow)
                if length(tried) < least:
                    best, least = tried, length(tried)
        if best is not None and length(grown := grower.grow_leaves(best, parameters)) < length(
            subtree
        ):
            better[node] = grown
    return tree.with_subtrees(better).subtree() if better else tree


def _opening(
    grower: Grower, tree: NodeArrays, node: int, objective: Objective, parameters: GrowthParameters
) -> NodeArrays | None:
    """A split on one column of the pair that best tells the node's hits from its other rows."""
    rows, sums = tree.rows_of(node), tree.sums[node : node + 1]
    chosen = rows[sample(grower.hashes.take(rows), SAMPLE_ROWS)]
    if not len(chosen):
        return None
    cells, categorical = grower.bins.cells.take(chosen, axis=0), grower.bins.columns["categorical"]
    # A question asks whether a number is at most a quartile, or a category is the one found there.
    quarters = (1, 2, 3) if 3 * len(categorical) <= _MOST_QUESTIONS else (2,)
    marks = np.sort(cells, axis=0)[[(len(cells) - 1) * quarter // 4 for quarter in quarters]]
    asked = np.unique(np.arange(len(categorical)) * 2**32 + marks)[: 2 * _MOST_QUESTIONS]
    columns, marks = asked >> 32, (asked & 2**32 - 1).astype(cells.dtype)

    def answers(cells: Array, questions: slice | int) -> Array:
        mark = marks[questions]
        return np.asarray(np.where(categorical[columns[questions]], cells == mark, cells <= mark))

    yes, is_hit = (
        answers(cells[:, columns], slice(None)),
        objective.hits(grower.targets, chosen, sums),
    )
    pair = strongest_pair(_both(yes), _both(yes[is_hit]), len(yes), int(is_hit.sum()))
    if pair is None:
        return None
    # Where two columns interact, the outcome flipped on one side of either is a split of the other.
    hits, side = np.zeros((2, len(grower.hashes)), np.bool_)
    hits[rows] = objective.hits(grower.targets, rows, sums)
    side[rows] = answers(grower.bins.cells[rows, columns[pair[1]]], pair[1])
    plain = parameters._replace(criterion=Criterion(True, 1, np.ones(2)), min_impurity=0.0)
    for question in (*pair, pair[0]):
        flipped = grower.for_targets(Targets((hits ^ side).astype(np.uint16)), 2)
        stump = flipped.stump(rows, plain, int(columns[question]))
        if len(stump.nodes) == 1:
            return None
        side[stump.rows_of(1)], side[stump.rows_of(2)] = True, False
    stump.nodes["penalty"] *= objective.noise(sums)[0]
    return stump


def _both(yes: Array) -> Array:
    """The rows that answer yes to each two questions."""
    bits = np.zeros((yes.shape[1], -(-len(yes) // 64) * 64), np.bool_)
    bits[:, : len(yes)] = yes.T
    both = np.empty((len(bits), len(bits)))
    _count_shared_bits(
        np.packbits(bits).view(np.uint64).reshape(len(bits), bits.shape[1] // 64), both
    )
    return both


@kernel
def _count_shared_bits(words: Array, both: Array) -> None:
    for first in range(len(words)):
        for second in range(first + 1):
            shared = 0
            for at in range(words.shape[1]):
                shared += count_ones(words[first, at] & words[second, at])
            both[first, second] = both[second, first] = shared
