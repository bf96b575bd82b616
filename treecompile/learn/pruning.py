"""Cost-complexity pruning: the subtree with the least errors plus a price for each leaf."""

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.columns import Array
from treecompile.learn.draft import NODE, Draft
from treecompile.learn.search import Criteria


@kernel
def _cheapest(nodes: Array, costs: Array, split_costs: Array, price: float, kept: Array) -> None:
    """Turn each node's cost as a leaf into its least cost, and mark the splits that earn it."""
    for index in range(len(nodes) - 1, -1, -1):
        first, n_children = nodes[index]["first_child"], nodes[index]["n_children"]
        cost = price * (n_children - 1) + split_costs[index]
        for child in range(first, first + n_children):
            cost += costs[child]
        kept[index] = n_children > 0 and cost < costs[index] - 1e-9
        if kept[index]:
            costs[index] = cost


@kernel
def _reach(nodes: Array, kept: Array, root: int, order: Array) -> int:
    """List the nodes that kept splits lead to, level by level."""
    order[0] = root
    size, position = 1, 0
    while position < size:
        node = nodes[order[position]]
        if kept[order[position]]:
            for branch in range(node["n_children"]):
                order[size + branch] = node["first_child"] + branch
            size += node["n_children"]
        position += 1
    return size


def reached(draft: Draft, kept: Array, root: int = 0) -> Array:
    order = np.empty(len(kept), np.int64)
    return order[: _reach(draft.nodes, kept, root, order)]


def cut(draft: Draft, kept: Array | None = None, root: int = 0) -> Draft:
    """A compact copy of the subtree at `root`, in which only the `kept` nodes still split."""
    kept = draft.nodes["n_children"] > 0 if kept is None else kept
    order = reached(draft, kept, root)
    nodes = draft.nodes.view(f"V{NODE.itemsize}").take(order).view(NODE)
    sizes = nodes["n_children"]
    sizes *= kept[order]
    nodes["first_child"] = sizes.cumsum() - sizes + 1
    start = nodes["start"][0]
    nodes["start"] -= start
    nodes["stop"] -= start
    n_ways = nodes["n_ways"]
    n_ways *= kept[order]
    first_ways = n_ways.cumsum() - n_ways
    moves = (nodes["first_way"] - first_ways).repeat(n_ways)
    nodes["first_way"] = first_ways
    ways = draft.ways.take(moves + np.arange(len(moves)))
    return Draft(nodes, draft.counts.take(order, axis=0), ways, draft.rows_of(root))


def cheapest(
    draft: Draft, leaf_costs: Array, split_costs: Array, price: float
) -> tuple[float, Array]:
    """The least cost of any pruning, and which nodes it keeps as splits."""
    costs, kept = leaf_costs.copy(), np.empty(len(leaf_costs), np.bool_)
    _cheapest(draft.nodes, costs, split_costs, price, kept)
    return costs[0], kept


def leaves_kept(draft: Draft, kept: Array) -> Array:
    order = reached(draft, kept)
    return order[~kept[order]]


def labels_of(draft: Draft, criteria: Criteria) -> Array:
    """Each node's heaviest class; the first, in a tie. A node without rows has its parent's."""
    labels: Array = (draft.counts * criteria.weights).round(6).argmax(axis=1)
    if not draft.counts.any(axis=1).all():
        for node in draft.splits():
            children = np.array(draft.children(node))
            labels[children[~draft.counts[children].any(axis=1)]] = labels[node]
    return labels


def errors(draft: Draft, criteria: Criteria) -> Array:
    """The weight that each node gets wrong as a leaf, or infinity if it is too small to be one."""
    weighted = draft.counts * criteria.weights
    wrong: Array = weighted.sum(axis=1) - weighted.max(axis=1)
    if criteria.min_leaf > 1:
        rows = draft.counts[1:].sum(axis=1)
        wrong[1:][(rows > 0) & (rows < criteria.min_leaf)] = np.inf
    return wrong


def bits(draft: Draft, criteria: Criteria) -> Array:
    """Each node's weight times its entropy."""
    weighted = draft.counts * criteria.weights
    shares = weighted / np.maximum(weighted.sum(axis=1, keepdims=True), 1e-300)
    return -(weighted * np.log2(np.where(weighted > 0, shares, 1))).sum(axis=1)  # type: ignore[no-any-return]


def cost(draft: Draft, criteria: Criteria, price: float) -> tuple[float, Array]:
    """The least errors plus `price` for each leaf after the first, and the splits kept for it."""
    return cheapest(draft, errors(draft, criteria), np.zeros(len(draft.nodes)), price)


def pruned(draft: Draft, criteria: Criteria, price: float) -> Draft:
    return cut(draft, cost(draft, criteria, price)[1])
