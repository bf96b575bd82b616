"""Chooses alpha, and how much to smooth, by the loss on held-out rows."""

from collections.abc import Sequence

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.backend import FoldTree
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.leaves.smoothing import smoothed
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.pruning.cost_complexity import Pruner, cheapest, mark_cheapest
from treecompile.learn.validation.folds import TRAINING_SHARE

NO_SPLIT_PAYS = 1e15
"""An alpha that no leaf can earn, and that can still be added up."""
CLEARLY = 1.5
"""Times its penalty, which a split on pure noise seldom gains."""

_STEP = 2 ** (1 / 3)
"""From one alpha to the next."""
_BLUR = 2.0
"""In steps. Held-out loss jumps about from one alpha to the next, mostly by luck."""
_FEW_RULES = 10
"""Added to the count of rules, because four are hardly more to read than two."""


def tuned(
    grown: NodeArrays, folds: Sequence[FoldTree], pruner: Pruner, smoothings: Sequence[float]
) -> tuple[Pruner, float]:
    """The pruner for a tree of all the rows, and the best of the smoothings under it."""
    objective = pruner.objective
    if not folds or not beats_chance(grown, objective):
        return pruner.at(NO_SPLIT_PAYS), smoothings[0]
    answers = [smoothed(fold.tree, objective, smoothings) for fold in folds]
    losses = [objective.loss(fold.held_out, own) for fold, own in zip(folds, answers, strict=True)]
    alpha, best = _best_alpha(folds, losses, pruner)
    if smoothings[best] > 1:
        # Knowing how much the leaves will be smoothed, prune for the answers that they will give.
        pruner = pruner._replace(smoothing=smoothings[best])
        alpha, best = _best_alpha(folds, losses, pruner)
    return pruner.at(alpha), smoothings[best]


def _best_alpha(
    folds: Sequence[FoldTree], losses: list[Array], pruner: Pruner
) -> tuple[float, int]:
    """`losses` are each fold's, by (smoothing, node). Gives the best smoothing's position too."""
    objective = pruner.objective
    span = max(objective.training_loss(objective.root)[0] / objective.least_alpha, 1)
    steps = np.arange(int(np.log(span) / np.log(_STEP)) + 6)
    alphas = objective.least_alpha * _STEP**steps / TRAINING_SHARE
    curves = np.sum(
        [_curves(*both, pruner, alphas) for both in zip(folds, losses, strict=True)], axis=0
    )
    per_row = curves[:, :-1] / sum(objective.rows(fold.held_out[0]) for fold in folds)
    blur = np.exp(-0.5 * ((steps[:, None] - steps) / _BLUR) ** 2)
    blurred = (blur[:, :, None] * per_row).sum(axis=1) / blur.sum(axis=1)[:, None]
    constant, doublings = per_row[-1, 0], np.log2(curves[:, -1] / len(folds) + _FEW_RULES)
    costs = blurred.min(axis=1) + objective.cost_of_doubling(per_row.min(), constant) * doublings
    best = len(costs) - 1 - (costs / (constant or 1)).round(9)[::-1].argmin()
    return float(alphas[best]), int(per_row[best].argmin())


def _curves(fold: FoldTree, losses: Array, pruner: Pruner, alphas: Array) -> Array:
    """For each alpha: the held-out loss under each smoothing, and then the number of leaves."""
    pruner, n_nodes = pruner.at(1.0).for_part(fold.tree), len(fold.held_out)
    by_node = np.ascontiguousarray(np.vstack([losses, np.ones(n_nodes)]).T)
    curves = np.zeros((len(alphas), by_node.shape[1]))
    scratch = np.zeros((2, n_nodes)), np.empty((2, n_nodes), np.bool_)
    leaf_costs = pruner.leaf_costs(fold.tree)
    _add_up_leaves(fold.tree.nodes, leaf_costs, alphas * pruner.alpha, by_node, curves, *scratch)
    return curves


@kernel
def _add_up_leaves(
    nodes: Array,
    leaf_costs: Array,
    alphas: Array,
    by_node: Array,
    totals: Array,
    numbers: Array,
    flags: Array,
) -> None:
    """For each alpha, add up `by_node` over the pruned tree's leaves. The last two are scratch."""
    costs, split_costs, kept, reached = numbers[0], numbers[1], flags[0], flags[1]
    for step in range(len(alphas)):
        for index in range(len(nodes)):
            costs[index], reached[index] = leaf_costs[index], index == 0
        mark_cheapest(nodes, costs, split_costs, alphas[step], kept)
        for index in range(len(nodes)):
            if reached[index] and kept[index]:
                for branch in range(nodes[index]["n_children"]):
                    reached[nodes[index]["first_child"] + branch] = True
            elif reached[index]:
                for column in range(totals.shape[1]):
                    totals[step, column] += by_node[index, column]


def beats_chance(tree: NodeArrays, objective: Objective) -> bool:
    """Whether some pruning gains clearly more than its penalties. On noise, folds can get lucky."""
    outputs = np.maximum(np.count_nonzero(objective.counts(tree.sums), axis=1), 2)
    outputs[0] += 2
    costs = CLEARLY * tree.nodes["penalty"] + outputs * objective.noise(tree.sums)
    return bool(cheapest(tree, objective.impurity(tree.sums), costs)[1][0])
