"""Turns a fitted sum into whole points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from treecompile.learn.binning.cells import Array
from treecompile.learn.leaves.export import with_leaves
from treecompile.learn.leaves.monotone import pooled
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.scorecard.link import Link
from treecompile.model.model import Ensemble
from treecompile.model.tree import Leaf, Tree


class Block(NamedTuple):
    """One tree of the sum: its nodes' sums and values, and its leaves that must be in order."""

    tree: Tree
    sums: Array
    values: Array
    ordered_pairs: Array


def in_points(
    start: Array, blocks: Sequence[Block], link: Link, objective: Objective, error: float
) -> tuple[tuple[Tree, ...], Ensemble]:
    """Each tree's points average 0 over the rows, so that a rule's own say how much it matters."""
    scale, trees = link.points_per_unit(error), []
    for tree, sums, values, pairs in blocks:
        weights = objective.weights(sums).sum(axis=1)
        leaves = [at for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)]
        values = pooled(values, weights, pairs)[leaves]
        average = weights[leaves] @ values / weights[0]
        start, points = start + average, (np.rint((values - average) * scale) + 0.0).tolist()
        counts = objective.counts(sums[leaves]).tolist()
        made = (
            Leaf(None, None, tuple(n), tuple(own)) for n, own in zip(counts, points, strict=True)
        )
        trees.append(replace(with_leaves(tree, made), output=link.output))
    return tuple(trees), link.ensemble(start, error)
