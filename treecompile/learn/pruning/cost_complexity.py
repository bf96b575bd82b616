"""The pruning rule: keep the subtree with the least loss plus alpha for each leaf."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.leaves.smoothing import smoothed
from treecompile.learn.objectives.objective import Objective

_ROUNDING = 1e-11
"""A split must save more than this share of its node's cost."""


@kernel
def mark_cheapest(
    nodes: Array, costs: Array, split_costs: Array, alpha: float, kept: Array
) -> None:
    """Turn each node's cost as a leaf into its least cost, and mark the splits that earn it."""
    for index in range(len(nodes) - 1, -1, -1):
        first, n_children = nodes[index]["first_child"], nodes[index]["n_children"]
        cost = alpha * (n_children - 1) + split_costs[index]
        for child in range(first, first + n_children):
            cost += costs[child]
        kept[index] = n_children > 0 and cost < costs[index] * (1 - _ROUNDING)
        if kept[index]:
            costs[index] = cost


def cheapest(
    tree: NodeArrays, leaf_costs: Array, split_costs: Array, alpha: float = 0.0
) -> tuple[float, Array]:
    """The least cost of any pruning, and which nodes it keeps as splits."""
    costs, kept = leaf_costs.copy(), np.empty(len(leaf_costs), np.bool_)
    mark_cheapest(tree.nodes, costs, split_costs, alpha, kept)
    return costs[0], kept


def shortest_description(tree: NodeArrays, objective: Objective) -> tuple[float, Array]:
    """The pruning with the least impurity plus the splits' penalties, which needs no alpha."""
    return cheapest(tree, objective.impurity(tree.sums), tree.nodes["penalty"].copy())


class Pruner(NamedTuple):
    objective: Objective
    min_leaf: int
    alpha: float = 0.0
    smoothing: float = 0.0
    """With any, loss is that of the smoothed answers, under which a tiny leaf saves little."""

    def leaf_costs(self, tree: NodeArrays) -> Array:
        """Each node's loss as a leaf, or infinity if it is too small to be one."""
        objective = self.objective
        if self.smoothing:
            loss = objective.loss(tree.sums, smoothed(tree, objective, [self.smoothing])[0])
        else:
            loss = objective.training_loss(tree.sums)
        if self.min_leaf > 1:
            rows = objective.rows(tree.sums[1:])
            loss[1:][(rows > 0) & (rows < self.min_leaf)] = np.inf
        return loss

    def cost(self, tree: NodeArrays) -> tuple[float, Array]:
        """The least loss plus alpha for each leaf after the first, and the splits kept for it."""
        return cheapest(tree, self.leaf_costs(tree), np.zeros(len(tree.nodes)), self.alpha)

    def prune(self, tree: NodeArrays) -> NodeArrays:
        return tree.subtree(self.cost(tree)[1])

    def for_part(self, tree: NodeArrays) -> "Pruner":
        """To cut a tree of some rows as this cuts one of all. Its leaves are large enough."""
        share = self.objective.rows(tree.sums[0]) / self.objective.rows(self.objective.root[0])
        return self._replace(alpha=self.alpha * float(share), min_leaf=1)

    def bounded(self, parameters: GrowthParameters) -> GrowthParameters:
        """Under these, no node is split that could not pay for another leaf."""
        least = self.alpha / self.objective.loss_per_impurity
        return parameters._replace(min_impurity=max(least, parameters.min_impurity))

    def at(self, alpha: float) -> "Pruner":
        return self._replace(alpha=alpha)
