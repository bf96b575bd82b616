"""Retrains from a base model, keeping each of its splits unless the data clearly says otherwise."""

from collections.abc import Callable

import numpy as np

from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.ground import Ground
from treecompile.learn.pruning import cut, errors, labels_of, pruned
from treecompile.learn.search import Criteria
from treecompile.learn.sizing import within_limit

_EVIDENCE = 2.0
"""How many standard deviations a subtree's errors must be beaten by."""


def retrain(
    ground: Ground,
    old: Draft,
    criteria: Criteria,
    price: float,
    max_leaves: int | None,
    labels: Callable[[Draft], Array],
) -> Draft:
    draft = _revise(ground, ground.recount(old), criteria, price)
    draft = within_limit(draft, criteria, max_leaves, 0.0)
    return _without_idle_splits(draft, labels(draft)) if criteria.for_pruning else draft


def _revise(ground: Ground, old: Draft, criteria: Criteria, price: float) -> Draft:
    """Grow afresh from every node, and take a fresh subtree where it is clearly the cheaper."""
    wrong = errors(old, criteria)
    allowed = old.nodes["depth"] < criteria.max_depth
    for node in old.splits():
        allowed[node] &= wrong[old.children(node)].max() < np.inf
    old = cut(old, allowed & (old.nodes["n_children"] > 0))
    depths, splits = old.nodes["depth"], old.nodes["n_children"] > 0
    # A level-by-level draft that is cut at some depth keeps its nodes' positions.
    levels = range(depths.max() + 1)
    starts = [cut(old, splits & (depths < level)) for level in levels]
    regrown = ground.extend(starts, criteria)
    # By node, with the best changes below it: its errors, and what those changes cost besides.
    wrong, fees, n_leaves = errors(old, criteria), np.zeros(len(depths)), np.ones(len(depths))
    scions = {}
    for node in reversed(range(len(wrong))):
        if children := old.children(node):
            for sums in (wrong, fees, n_leaves):
                sums[node] = sums[children].sum()
        fresh = pruned(cut(regrown[depths[node]], root=node), criteria, price)
        leaves = fresh.leaves()
        at_stake = wrong[node] if children else min(wrong[node], _relabelled(fresh, criteria))
        # Each fresh leaf was fitted to these very rows, which flatters it by about one of them.
        doubt = _EVIDENCE * np.sqrt(at_stake + 1) + len(leaves)
        added = price * max(len(leaves) - n_leaves[node], 0)
        # Splitting a leaf loses no old split, and its price already stands for such doubt.
        fee = added + doubt if children else max(added, doubt)
        fresh_wrong = errors(fresh, criteria)[leaves].sum()
        if fresh_wrong + fee < wrong[node] + fees[node]:
            wrong[node], fees[node], scions[node] = fresh_wrong, fee, fresh
            fresh.nodes["origin"] = 0
    # Of nested replacements, the topmost comes last and so prevails.
    return cut(old.grafted(scions))


def _relabelled(fresh: Draft, criteria: Criteria) -> float:
    """The weight of the rows whose leaves give another label than the root would."""
    labels, leaves = labels_of(fresh, criteria), fresh.leaves()
    return float((fresh.counts[leaves[labels[leaves] != labels[0]]] @ criteria.weights).sum())


def _without_idle_splits(draft: Draft, labels: Array) -> Draft:
    """Drop each split that now has one label throughout."""
    labels, kept = labels.copy(), draft.nodes["n_children"] > 0
    for node in draft.splits()[::-1]:
        children = draft.children(node)
        if not kept[children].any() and len(set(labels[children])) == 1:
            kept[node], labels[node] = False, labels[children[0]]
    return cut(draft, kept)
