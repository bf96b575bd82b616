"""Sends rows down a tree, a node at a time."""

from typing import Any, NamedTuple

import numpy as np

from treecompile.kernels import boolean, inner, int64, kernel
from treecompile.learn.binning.cells import Array, gather
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.histograms.sums import Targets, add_row


class RowBuffers(NamedTuple):
    """Room to rearrange a node's rows."""

    values: Array
    window: Array
    """Those of the values that lie near a threshold."""
    rows: Array
    branches: Array
    """By category code, plus one for missing."""


@inner
def divide(
    columns: Array, tree: NodeArrays, index: int, buffers: RowBuffers, gathered: bool
) -> None:
    """Arrange a split's rows by branch, and give each child its stretch of them."""
    node = tree.nodes[index]
    column, rows = columns[node["column"]], tree.rows[node["start"] : node["stop"]]
    children = tree.nodes[node["first_child"] : node["first_child"] + node["n_children"]]
    values = buffers.values
    if not gathered:
        gather(column, rows, values)
    if column["categorical"]:
        _codes_to_branches(node, tree.categories, values[: len(rows)], buffers.branches)
    if len(children) == 2:
        threshold = 0.5 if column["categorical"] else node["threshold"]
        middle = _divide_in_two(rows, values, threshold, node["missing"] == 1, buffers.rows)
        children[0]["stop"], children[1]["stop"] = middle, len(rows)
    else:
        _divide_in_many(rows, values, children, buffers.rows)
    start = node["start"]
    for child in children:
        child["start"], child["stop"] = start, node["start"] + child["stop"]
        start = child["stop"]


@inner
def _codes_to_branches(node: Any, categories: Array, codes: Array, branches: Array) -> None:
    if len(branches) < len(codes):
        for code in range(len(branches)):
            branches[code] = node["other"]
    else:
        for value in codes:
            branches[np.uint64(int64(value) + 1)] = node["other"]
    branches[0] = node["missing"]
    for category in categories[
        node["first_category"] : node["first_category"] + node["n_categories"]
    ]:
        branches[category["code"] + 1] = category["branch"]
    for position in range(len(codes)):
        codes[position] = branches[np.uint64(int64(codes[position]) + 1)]


@inner
def _divide_in_two(
    rows: Array, values: Array, threshold: float, missing_right: bool, spare: Array
) -> int:
    # Each row is written to both sides and kept on one, which needs no unpredictable branch.
    n_left, n_right = np.uint64(0), np.uint64(0)
    for position in range(len(rows)):
        value = values[position]
        right = np.uint64((value > threshold) | ((value != value) & missing_right))
        rows[n_left] = spare[n_right] = rows[position]
        n_left += np.uint64(1) - right
        n_right += right
    tail = rows[n_left:]
    for position in range(len(tail)):
        tail[position] = spare[position]
    return len(rows) - len(tail)


@inner
def _divide_in_many(rows: Array, branches: Array, children: Array, spare: Array) -> None:
    for child in children:
        child["start"] = 0
    for position in range(len(rows)):
        children[int(branches[position])]["start"] += 1
        spare[position] = rows[position]
    filled = 0
    for child in children:
        child["stop"] = filled
        filled += child["start"]
    for position in range(len(rows)):
        child = children[int(branches[position])]
        rows[child["stop"]] = spare[position]
        child["stop"] += 1


@kernel
def route(columns: Array, targets: Targets, tree: NodeArrays, buffers: RowBuffers) -> None:
    """Send all of `tree.rows` down from the root, adding them to each node's blank sums."""
    nodes, sums = tree.nodes, tree.sums
    nodes[0]["start"], nodes[0]["stop"] = 0, len(tree.rows)
    for index in range(len(nodes)):
        if nodes[index]["n_children"]:
            divide(columns, tree, index, buffers, boolean(False))
        else:
            own = sums[index]
            for row in tree.rows[nodes[index]["start"] : nodes[index]["stop"]]:
                add_row(own, int64(0), targets, row)
    for index in range(len(nodes) - 1, -1, -1):
        first = nodes[index]["first_child"]
        for child in range(first, first + nodes[index]["n_children"]):
            for lane in range(sums.shape[1]):
                sums[index, lane] += sums[child, lane]
