"""The best pruning of a given size."""

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.pruning.cost_complexity import Pruner


def within_limit(tree: NodeArrays, pruner: Pruner, max_leaves: int | None) -> NodeArrays:
    if max_leaves and len(tree.leaves()) > max_leaves:
        return tree.subtree(best_splits(tree, pruner, max_leaves))
    return tree


def best_splits(tree: NodeArrays, pruner: Pruner, max_leaves: int) -> Array:
    """The splits of the cheapest pruning with at most `max_leaves`: a knapsack over the tree."""
    usable, enough = tree.is_split(), 8 * max_leaves + 100
    if len(tree.leaves(usable)) > enough:
        usable = pruner.at(alpha_for(tree, pruner, enough)).cost(tree)[1]
    # Where losses are equal, purer leaves are better.
    leaf_costs = (
        pruner.leaf_costs(tree) + 1e-7 * pruner.objective.impurity(tree.sums) + pruner.alpha
    )
    costs: dict[int, Array] = {}  # by number of leaves
    shares: dict[int, list[Array]] = {}
    for node in tree.reached(usable)[::-1].tolist():
        merged, shares[node] = np.zeros(1), []
        for child in tree.children(node) if usable[node] else ():
            merged, share = _merge(merged, costs.pop(child), max_leaves)
            shares[node].append(share)
        costs[node] = np.concatenate([[np.inf, leaf_costs[node]], merged[2:]])
    kept = np.zeros(len(usable), np.bool_)
    pending = [(0, int(costs[0].argmin()))]
    while pending:
        node, n_leaves = pending.pop()
        kept[node] = n_leaves > 1
        for child, share in zip(
            tree.children(node)[::-1], shares[node][::-1] * (n_leaves > 1), strict=False
        ):
            pending.append((child, int(share[n_leaves])))
            n_leaves -= pending[-1][1]
    return kept


def _merge(first: Array, second: Array, most: int) -> tuple[Array, Array]:
    """The least cost for each total of leaves, and how many of them `second` then has."""
    size = min(len(first) + len(second) - 1, most + 1)
    costs, shares = np.full(size, np.inf), np.zeros(size, np.int32)
    short, long = sorted((first, second), key=len)
    for taken in np.flatnonzero(short < np.inf):
        sums = short[taken] + long[: size - taken]
        better = np.flatnonzero(sums < costs[taken : taken + len(sums)])
        costs[better + taken] = sums[better]
        shares[better + taken] = taken if short is second else better
    return costs, shares


def alpha_for(tree: NodeArrays, pruner: Pruner, max_leaves: int) -> float:
    """About the least alpha that prunes the tree to this size."""
    alpha = pruner.objective.least_alpha
    while len(tree.leaves(pruner.at(alpha).cost(tree)[1])) > max_leaves:
        alpha *= 1.2
    return alpha
