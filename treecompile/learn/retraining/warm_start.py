"""Keeps each split of a base tree, unless the new rows clearly say otherwise."""

import numpy as np

from treecompile.learn.backend import Backend
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.pruning.cost_complexity import Pruner

_EVIDENCE = 2.0
"""How many standard deviations a subtree's loss must be beaten by."""


def revised(
    backend: Backend, old: NodeArrays, pruner: Pruner, parameters: GrowthParameters
) -> NodeArrays:
    """Grow afresh from every node, and take a fresh subtree where it is clearly the cheaper."""
    loss = pruner.leaf_costs(old)
    allowed = old.is_split() & (old.nodes["depth"] < parameters.max_depth)
    for node in old.splits():
        allowed[node] &= loss[old.children(node)].max() < np.inf
    old = old.subtree(allowed)
    depths = old.nodes["depth"]
    # A level-by-level tree that is cut at some depth keeps its nodes' positions.
    tops = [old.subtree(old.is_split() & (depths < level)) for level in range(depths.max() + 1)]
    regrown = backend.extend(tops, pruner.bounded(parameters))
    # By node, with the best changes below it: its loss, and what those changes cost besides.
    loss, costs, n_leaves = pruner.leaf_costs(old), np.zeros(len(depths)), np.ones(len(depths))
    noise, replaced = pruner.objective.noise(old.sums), {}
    for node in reversed(range(len(depths))):
        if children := old.children(node):
            for sums in (loss, costs, n_leaves):
                sums[node] = sums[children].sum()
        fresh = pruner.prune(regrown[depths[node]].subtree(root=node))
        leaves = fresh.leaves()
        fresh_loss = pruner.leaf_costs(fresh)[leaves].sum()
        # A leaf's own splits are nested in it, so only what they save is in doubt.
        at_stake = loss[node] if children else min(loss[node], 2 * (loss[node] - fresh_loss))
        # Each fresh leaf was fitted to these very rows, which flatters it.
        doubt = _EVIDENCE * np.sqrt(noise[node] * (max(at_stake, 0) + noise[node])) + noise[
            node
        ] * len(leaves)
        added = pruner.alpha * max(len(leaves) - n_leaves[node], 0)
        cost = added + doubt
        if fresh_loss + cost < loss[node] + costs[node]:
            loss[node], costs[node], replaced[node] = fresh_loss, cost, fresh
            fresh.nodes["origin"] = 0
    # Of nested replacements, the topmost comes last and so prevails.
    return old.with_subtrees(replaced).subtree()
