"""The best tree of a given size."""

from collections.abc import Sequence

import numpy as np

from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.grove import Grove
from treecompile.learn.polishing import polish
from treecompile.learn.pricing import LOWEST_PRICE
from treecompile.learn.pruning import bits, cost, cut, errors, leaves_kept, pruned, reached
from treecompile.learn.search import Criteria


def within_limit(draft: Draft, criteria: Criteria, max_leaves: int | None, price: float) -> Draft:
    if max_leaves and len(draft.leaves()) > max_leaves:
        return cut(draft, fit_within(draft, criteria, max_leaves, price))
    return draft


def fit_within(draft: Draft, criteria: Criteria, max_leaves: int, price: float) -> Array:
    """The splits of the cheapest pruning with at most `max_leaves`: a knapsack over the tree."""
    usable = draft.nodes["n_children"] > 0
    if len(leaves_kept(draft, usable)) > 8 * max_leaves + 100:
        usable = cost(draft, criteria, _price_for(draft, criteria, 8 * max_leaves + 100))[1]
    # Where errors are equal, purer leaves are better.
    leaf_costs = errors(draft, criteria) + 1e-7 * bits(draft, criteria) + price
    costs: dict[int, Array] = {}  # by number of leaves
    shares: dict[int, list[Array]] = {}
    for node in reached(draft, usable)[::-1].tolist():
        merged, shares[node] = np.zeros(1), []
        for child in draft.children(node) if usable[node] else ():
            merged, share = _merge(merged, costs.pop(child), max_leaves)
            shares[node].append(share)
        costs[node] = np.concatenate([[np.inf, leaf_costs[node]], merged[2:]])
    kept = np.zeros(len(usable), np.bool_)
    pending = [(0, int(costs[0].argmin()))]
    while pending:
        node, n_leaves = pending.pop()
        kept[node] = n_leaves > 1
        for child, share in zip(
            draft.children(node)[::-1], shares[node][::-1] * (n_leaves > 1), strict=False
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


def _price_for(draft: Draft, criteria: Criteria, max_leaves: int) -> float:
    price = LOWEST_PRICE
    while len(leaves_kept(draft, cost(draft, criteria, price)[1])) > max_leaves:
        price *= 1.2
    return price


def search_within(
    grove: Grove, drafts: Sequence[Draft], criteria: Criteria, max_leaves: int, price: float
) -> Draft:
    """Rebuild the best draft at prices near the one that gives this size, and keep the cheapest."""

    def fitted(draft: Draft) -> Draft:
        return pruned(cut(draft, fit_within(draft, criteria, max_leaves, price)), criteria, price)

    def total(draft: Draft) -> float:
        return round(cost(draft, criteria, price)[0], 6)

    best = min((fitted(grove.recount(draft)) for draft in drafts), key=total)
    tight = _price_for(drafts[0], criteria, max_leaves)
    for factor in (1.0, 0.5, 0.7):
        rebuilt = polish(grove, best, criteria, max(tight * factor, price), regrow=True)
        rebuilt.nodes["depth"] = rebuilt.depths()
        best = min(
            best, fitted(grove.grow_leaves(rebuilt, criteria._replace(price=price))), key=total
        )
    return polish(grove, best, criteria, price)
