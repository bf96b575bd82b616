"""A tree in the making: arrays that kernels can grow, route rows through and prune."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treecompile.learn.columns import Array

RIVALS = 4
NO_ROWS = np.empty(0, np.uint32)
_EXTRA_STALLS = 4
"""Extra stalls allowed until some split gains, so that a parity of several columns is found."""

NODE = np.dtype(
    [
        ("threshold", "f8"),
        ("below", "f8"),  # the node's nearest values on either side of the threshold
        ("above", "f8"),
        ("charge", "f8"),
        ("start", "i8"),  # its rows, in `Draft.rows`
        ("stop", "i8"),
        ("first_way", "i8"),  # its categories, in `Draft.ways`
        ("n_ways", "i4"),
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
WAY = np.dtype([("code", "i4"), ("branch", "i4")])


class Draft(NamedTuple):
    nodes: Array
    counts: Array
    """Rows by (node, class)."""
    ways: Array
    """The branch that each category takes, for one split after another."""
    rows: Array
    """Positions in the table, arranged so that each node's are adjacent."""

    def rows_of(self, node: int) -> Array:
        return self.rows[self.nodes["start"][node] : self.nodes["stop"][node]]

    def children(self, node: int) -> range:
        first = self.nodes["first_child"][node]
        return range(first, first + self.nodes["n_children"][node])

    def ways_of(self, node: int) -> Array:
        first = self.nodes["first_way"][node]
        return self.ways[first : first + self.nodes["n_ways"][node]]

    def leaves(self) -> Array:
        return np.flatnonzero(self.nodes["n_children"] == 0)

    def splits(self) -> Array:
        return np.flatnonzero(self.nodes["n_children"])

    def depths(self) -> Array:
        depths = np.zeros(len(self.nodes), np.int32)
        for node in self.splits():
            depths[self.children(node)] = depths[node] + 1
        return depths

    def grafted(self, scions: dict[int, Draft]) -> Draft:
        """A copy in which other drafts, grown on the same rows, replace the given nodes."""
        nodes = _joined([self.nodes, *(scion.nodes for scion in scions.values())])
        counts = np.concatenate([self.counts, *(scion.counts for scion in scions.values())])
        ways = _joined([self.ways, *(scion.ways for scion in scions.values())])
        rows = self.rows.copy()
        root, first_way = len(self.nodes), len(self.ways)
        for node, scion in scions.items():
            start = self.nodes["start"][node]
            rows[start : start + len(scion.rows)] = scion.rows
            moved = nodes[root : root + len(scion.nodes)]
            moved["first_child"] += root
            moved["first_way"] += first_way
            moved["start"] += start
            moved["stop"] += start
            nodes[node] = nodes[root]
            root, first_way = root + len(scion.nodes), first_way + len(scion.ways)
        return Draft(nodes, counts, ways, rows)

    def leaf(self, node: int) -> Draft:
        """One node alone, to be grown afresh from its depth."""
        alone = seedling(self.counts[node], self.rows_of(node))
        for field in ("depth", "stalls", "rivals"):
            alone.nodes[field] = self.nodes[field][node]
        return alone

    def first(self, n_nodes: int, n_ways: int) -> Draft:
        return Draft(self.nodes[:n_nodes], self.counts[:n_nodes], self.ways[:n_ways], self.rows)

    def copy(self) -> Draft:
        return Draft(_joined([self.nodes]), self.counts.copy(), self.ways, self.rows.copy())

    def with_room(self, n_nodes: int, n_ways: int) -> Draft:
        """A copy with this many more nodes and ways, all blank."""
        return Draft(
            _joined([self.nodes, np.zeros(n_nodes, NODE)]),
            np.concatenate([self.counts, np.zeros((n_nodes, self.counts.shape[1]), np.int64)]),
            _joined([self.ways, np.zeros(n_ways, WAY)]),
            self.rows,
        )


def seedling(counts: Array, rows: Array) -> Draft:
    """A lone root. In a database, `rows` is empty."""
    nodes = np.zeros(1, NODE)
    nodes["stop"], nodes["rivals"], nodes["stalls"] = len(rows), -1, -_EXTRA_STALLS
    return Draft(nodes, counts.astype(np.int64)[None], np.empty(0, WAY), rows)


def _joined(records: list[Array]) -> Array:
    # As bytes, because NumPy copies records one field at a time.
    return np.concatenate([part.view(np.uint8) for part in records]).view(records[0].dtype)
