"""ID3's loop: take a node, split it on the best column, and queue its children."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inner, kernel
from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.growth.routing import divide
from treecompile.learn.growth.workspace import Workspace
from treecompile.learn.histograms.node_histogram import NodeHistogram, fill, subtract
from treecompile.learn.histograms.sums import Targets
from treecompile.learn.splits.best_split import ANY_COLUMN, split_node
from treecompile.learn.splits.impurity import impurity

TASK = np.dtype([("node", "i8"), ("level", "i2"), ("filled", "?")], align=True)
_CELLS_PER_CALL = 100_000_000
"""About a tenth of a second's work, after which Python gets the chance to notice Ctrl-C."""


class HistogramStack(NamedTuple):
    """Large nodes' histograms, kept so that a child can be had by subtraction."""

    levels: Array
    """Each holds a node of at most half the rows of the one before."""
    starts: Array
    min_rows: int
    packed: bool


@kernel
def is_open(tree: NodeArrays, index: int, parameters: GrowthParameters, table: Array) -> bool:
    """Whether the parameters let a node be split."""
    rows = 0
    for start in range(0, tree.sums.shape[1], parameters.criterion.lanes):
        rows += tree.sums[index, start]
    if tree.nodes[index]["depth"] >= parameters.max_depth or rows < 2 * parameters.min_leaf:
        return False
    return impurity(tree.sums[index], parameters.criterion, table) > parameters.min_impurity


@kernel
def grow(
    bins: Bins,
    targets: Targets,
    parameters: GrowthParameters,
    tree: NodeArrays,
    root_column: int,
    waiting: Array,
    progress: Array,
    work: Workspace,
    stack: HistogramStack,
    room: tuple[int, int],
) -> None:
    """Split waiting nodes for a while, or until the tree has less `room` (nodes, categories)."""
    used, table, cells = progress[0], work.histogram.x_log_x, 0
    while used["n_waiting"] and cells < _CELLS_PER_CALL:
        if len(tree.nodes) - used["n_nodes"] < room[0]:
            return
        if len(tree.categories) - used["n_categories"] < room[1]:
            return
        used["n_waiting"] -= 1
        task = waiting[used["n_waiting"]]
        index, level, filled = task["node"], task["level"], task["filled"]
        if not is_open(tree, index, parameters, table):
            continue
        node = tree.nodes[index]
        rows = tree.rows[node["start"] : node["stop"]]
        cells += len(rows) * len(bins.columns)
        column = root_column if index == 0 else ANY_COLUMN
        large = filled or (len(rows) >= stack.min_rows and column == ANY_COLUMN)
        sums = stack.levels[level]
        if large and not filled:
            fill(sums, bins, targets, rows, stack.starts)
        histogram = NodeHistogram(sums if large else sums[:0], stack.packed)
        if not split_node(
            bins, targets, parameters, tree, index, histogram, column, progress, work
        ):
            continue
        divide(bins.columns, tree, index, work.buffers, bins.columns[node["column"]]["coarse"])
        queued = waiting[used["n_waiting"] : used["n_waiting"] + node["n_children"]]
        used["n_waiting"] += len(queued)
        for branch in range(len(queued)):
            task = queued[branch]
            task["node"], task["level"], task["filled"] = node["first_child"] + branch, level, False
        if large and len(queued) == 2 and len(rows) >= stack.min_rows:
            _fill_by_subtraction(bins, targets, parameters, tree, queued, stack, table)


@inner
def _fill_by_subtraction(
    bins: Bins,
    targets: Targets,
    parameters: GrowthParameters,
    tree: NodeArrays,
    pair: Array,
    stack: HistogramStack,
    table: Array,
) -> None:
    """Add up the smaller child, to be grown first; the larger is its parent less that."""
    left, right = tree.nodes[pair[0]["node"]], tree.nodes[pair[1]["node"]]
    if left["stop"] - left["start"] < right["stop"] - right["start"]:
        pair[0]["node"], pair[1]["node"] = pair[1]["node"], pair[0]["node"]
    larger, smaller = tree.nodes[pair[0]["node"]], tree.nodes[pair[1]["node"]]
    worthwhile = larger["stop"] - larger["start"] >= stack.min_rows
    if worthwhile and is_open(tree, pair[0]["node"], parameters, table):
        pair[1]["level"] += 1
        whole, part = stack.levels[pair[0]["level"]], stack.levels[pair[1]["level"]]
        fill(part, bins, targets, tree.rows[smaller["start"] : smaller["stop"]], stack.starts)
        subtract(whole, part)
        pair[0]["filled"] = pair[1]["filled"] = True
