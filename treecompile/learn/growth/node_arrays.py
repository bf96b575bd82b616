"""A tree in the making: arrays that kernels can grow, route rows through and prune."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.binning.cells import Array

RIVALS = 4
"""How many of a node's best columns are remembered."""
NO_ROWS = np.empty(0, np.uint32)
_EXTRA_STALLS = 4
"""Extra stalls allowed until some split gains, so that a parity of several columns is found."""

NODE = np.dtype(
    [
        ("threshold", "f8"),
        ("below", "f8"),  # the node's nearest values on either side of the threshold
        ("above", "f8"),
        ("gain", "f8"),  # as the search scored it, before the penalty
        ("penalty", "f8"),
        ("start", "i8"),  # its rows, in `NodeArrays.rows`
        ("stop", "i8"),
        ("first_category", "i8"),  # its categories, in `NodeArrays.categories`
        ("n_categories", "i4"),
        ("column", "i4"),
        ("first_child", "i4"),  # children are adjacent, and come after their parent
        ("n_children", "i4"),  # 0 in a leaf
        ("missing", "i4"),
        ("other", "i4"),
        ("depth", "i4"),
        ("stalls", "i4"),  # splits in a row, just above it, that gained no more than chance
        ("rivals", "i4", (RIVALS,)),  # the best columns here, or -1; in a leaf, its parent's
        ("origin", "i4"),  # 1 + the node of a base model that it stands for, or 0
    ],
    align=True,
)
CATEGORY = np.dtype([("code", "i4"), ("branch", "i4")])


@kernel
def _reach(nodes: Array, kept: Array, root: int, order: Array) -> int:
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


class NodeArrays(NamedTuple):
    nodes: Array
    sums: Array
    """By node, as `histograms/sums.py` lays them out."""
    categories: Array
    """The branch that each category takes, for one split after another."""
    rows: Array
    """Positions in the table, arranged so that each node's are adjacent."""

    def rows_of(self, node: int) -> Array:
        return self.rows[self.nodes["start"][node] : self.nodes["stop"][node]]

    def children(self, node: int) -> range:
        first = self.nodes["first_child"][node]
        return range(first, first + self.nodes["n_children"][node])

    def categories_of(self, node: int) -> Array:
        first = self.nodes["first_category"][node]
        return self.categories[first : first + self.nodes["n_categories"][node]]

    def is_split(self) -> Array:
        return np.asarray(self.nodes["n_children"] > 0)

    def splits(self) -> Array:
        return np.flatnonzero(self.nodes["n_children"])

    def leaves(self, kept: Array | None = None) -> Array:
        """Its leaves, or those that it would have if only the `kept` nodes still split."""
        if kept is None:
            return np.flatnonzero(self.nodes["n_children"] == 0)
        order = self.reached(kept)
        return order[~kept[order]]

    def reached(self, kept: Array, root: int = 0) -> Array:
        """The nodes that kept splits lead to, level by level."""
        order = np.empty(len(kept), np.int64)
        return order[: _reach(self.nodes, kept, root, order)]

    def depths(self) -> Array:
        depths = np.zeros(len(self.nodes), np.int32)
        for node in self.splits():
            depths[self.children(node)] = depths[node] + 1
        return depths

    def subtree(self, kept: Array | None = None, root: int = 0) -> NodeArrays:
        """A compact copy of the subtree at `root`, in which only the `kept` nodes still split."""
        kept = self.is_split() if kept is None else kept
        order = self.reached(kept, root)
        nodes = self.nodes.view(f"V{NODE.itemsize}").take(order).view(NODE)
        sizes = nodes["n_children"]
        sizes *= kept[order]
        nodes["first_child"] = sizes.cumsum() - sizes + 1
        start = nodes["start"][0]
        nodes["start"] -= start
        nodes["stop"] -= start
        lengths = nodes["n_categories"]
        lengths *= kept[order]
        firsts = lengths.cumsum() - lengths
        moves = (nodes["first_category"] - firsts).repeat(lengths)
        nodes["first_category"] = firsts
        categories = self.categories.take(moves + np.arange(len(moves)))
        return NodeArrays(nodes, self.sums.take(order, axis=0), categories, self.rows_of(root))

    def with_subtrees(self, subtrees: dict[int, NodeArrays]) -> NodeArrays:
        """A copy in which other trees, grown on the same rows, replace the given nodes.

        Their other nodes follow this tree's, in turn.
        """
        trees = subtrees.values()
        nodes = _joined([self.nodes, *(tree.nodes[1:] for tree in trees)])
        sums = np.concatenate([self.sums, *(tree.sums[1:] for tree in trees)])
        categories = _joined([self.categories, *(tree.categories for tree in trees)])
        rows = self.rows.copy()
        end, first_category = len(self.nodes), len(self.categories)
        for node, tree in subtrees.items():
            start, moved = self.nodes["start"][node], _joined([tree.nodes])
            rows[start : start + len(tree.rows)] = tree.rows
            moved["first_child"] += end - 1
            moved["first_category"] += first_category
            moved["start"] += start
            moved["stop"] += start
            nodes[node], nodes[end : end + len(moved) - 1] = moved[0], moved[1:]
            end, first_category = end + len(moved) - 1, first_category + len(tree.categories)
        return NodeArrays(nodes, sums, categories, rows)

    def leaf(self, node: int) -> NodeArrays:
        """One node alone, to be grown afresh from its depth."""
        alone = lone_leaf(self.sums[node], self.rows_of(node))
        for field in ("depth", "stalls", "rivals"):
            alone.nodes[field] = self.nodes[field][node]
        return alone

    def copy(self) -> NodeArrays:
        nodes, sums, rows = _joined([self.nodes]), self.sums.copy(), self.rows.copy()
        return NodeArrays(nodes, sums, self.categories, rows)

    def with_room(self, n_nodes: int, n_categories: int) -> NodeArrays:
        """A copy with this many more nodes and categories, all blank."""
        return NodeArrays(
            _joined([self.nodes, np.zeros(n_nodes, NODE)]),
            np.concatenate([self.sums, np.zeros((n_nodes, self.sums.shape[1]), np.int64)]),
            _joined([self.categories, np.zeros(n_categories, CATEGORY)]),
            self.rows,
        )

    def first(self, n_nodes: int, n_categories: int) -> NodeArrays:
        nodes, sums = self.nodes[:n_nodes], self.sums[:n_nodes]
        return NodeArrays(nodes, sums, self.categories[:n_categories], self.rows)


def lone_leaf(sums: Array, rows: Array, more_nodes: int = 0, categories: int = 0) -> NodeArrays:
    """In a database, `rows` is empty."""
    nodes, all_sums = (
        np.zeros(1 + more_nodes, NODE),
        np.zeros((1 + more_nodes, len(sums)), np.int64),
    )
    root, all_sums[0] = nodes[0], sums
    root["stop"], root["rivals"], root["stalls"] = len(rows), -1, -_EXTRA_STALLS
    return NodeArrays(nodes, all_sums, np.zeros(categories, CATEGORY), rows)


def _joined(records: list[Array]) -> Array:
    # As bytes, because NumPy copies records one field at a time.
    return np.concatenate([part.view(np.uint8) for part in records]).view(records[0].dtype)
