"""One column's occupied bins at one node: all that a split is chosen from."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from treecompile.kernels import inlined, inner, int64
from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import SQUARES, TOTAL, WEIGHT, Targets, add_row

ENTRY = np.dtype(
    [
        ("rows", "i8"),
        ("low", "f8"),
        ("high", "f8"),
        ("branch", "i8"),  # where the best split found sends these rows
        ("gain", "f8"),  # by position in `order`: of a cut just before it
    ]
)
OUTPUT = np.dtype(
    [
        ("start", "i8"),  # of its lanes, in a node's sums
        ("scale", "f8"),  # the weight of one unit of them
        ("weight", "f8"),  # of all its rows at the node
        ("mean", "f8"),  # at the node: its share of the weight, or its number
        ("left", "f8"),  # the weight so far to the left of a cut
        ("term", "f8"),  # what else a scan of cuts keeps
        ("lean", "f8"),  # how much more at home it is on the right
    ]
)


class Totals(NamedTuple):
    """The node being split. Its outputs are listed in the column histogram."""

    is_entropy: bool
    n_outputs: int
    lanes: int
    rows: int
    weight: float
    impurity: float
    bit: float
    """The gain that one bit of description is worth, or 0 if splits are not penalised."""
    tie: float
    """Scores closer than this are equal."""
    min_leaf: int
    ridge: float


class ColumnHistogram(NamedTuple):
    """Entry 0 is for missing values and may be empty. The rest are occupied bins, ascending."""

    entries: Array
    sums: Array
    """By entry: the lanes of each of `outputs` in turn."""
    outputs: Array
    """Those present at the node, heaviest first."""
    order: Array
    """Room to arrange the entries."""
    keys: Array
    buckets: Array
    x_log_x: Array


class SparseBins(NamedTuple):
    """Room to add up one column, of which only the marked bins are visited. Zero between uses."""

    sums: Array
    marks: Array
    low: Array
    high: Array
    width: int


@inlined
def mark(marks: Array, cell: Any) -> None:
    marks[np.uint64(cell) >> np.uint64(6)] |= np.uint64(1) << (np.uint64(cell) & np.uint64(63))


@inlined
def add_to_bin(sparse: SparseBins, cell: int, targets: Targets, row: int) -> None:
    add_row(sparse.sums, cell * sparse.width, targets, row)
    mark(sparse.marks, cell)


@inlined
def _copy_bin(
    source: Array, start: int, histogram: ColumnHistogram, entry: Any, node: Totals
) -> int:
    """Copy the sums that begin at `start` to an entry, and give their rows."""
    rows, sums, outputs = 0, histogram.sums[entry], histogram.outputs
    if node.lanes == 1 and node.n_outputs == 2:
        sums[0] = first = source[np.uint64(start + outputs[0]["start"])]
        sums[1] = second = source[np.uint64(start + outputs[1]["start"])]
        return int64(first + second)
    for place in range(node.n_outputs):
        at, to = start + outputs[place]["start"], place * node.lanes
        sums[np.uint64(to)] = source[np.uint64(at)]
        rows += source[np.uint64(at)]
        if node.lanes > 1:
            for lane in (WEIGHT, TOTAL, SQUARES):
                sums[np.uint64(to + lane)] = source[np.uint64(at + lane)]
    return rows


@inner
def take_marked(
    sparse: SparseBins, n_bins: int, low: Array, high: Array, into: ColumnHistogram, node: Totals
) -> int:
    """Move the marked bins into the column histogram, and give its number of entries."""
    sparse.marks[0] |= np.uint64(1)
    n_entries = np.uint64(0)
    for word in range((n_bins + 63) // 64):
        marks = sparse.marks[word]
        sparse.marks[word] = 0
        while marks:
            cell = np.uint64(word * 64) + trailing_zeros(marks)
            marks &= marks - np.uint64(1)
            start, entry = int64(cell) * sparse.width, into.entries[n_entries]
            entry["rows"] = _copy_bin(sparse.sums, start, into, n_entries, node)
            entry["low"], entry["high"] = low[cell], high[cell]
            n_entries += np.uint64(1)
            for place in range(node.n_outputs):
                at = start + into.outputs[place]["start"]
                sparse.sums[np.uint64(at)] = 0
                if node.lanes > 1:
                    for lane in (WEIGHT, TOTAL, SQUARES):
                        sparse.sums[np.uint64(at + lane)] = 0
    return int64(n_entries)


@inner
def take_column(
    sums: Array, width: int, bins: Bins, index: int, into: ColumnHistogram, node: Totals
) -> int:
    """Copy one column's occupied bins out of a node's histogram, and give the number of entries."""
    first = bins.columns[index]["first_bin"]
    n_entries = np.uint64(0)
    for cell in range(first, first + bins.columns[index]["n_bins"]):
        rows = _copy_bin(sums, cell * width, into, n_entries, node)
        entry, at = into.entries[n_entries], np.uint64(cell)
        entry["rows"], entry["low"], entry["high"] = rows, bins.low[at], bins.high[at]
        n_entries += np.uint64((rows > 0) | (cell == first))
    return int64(n_entries)


@inner
def add_entry(
    sums: Array, start: int, histogram: ColumnHistogram, entry: int, node: Totals
) -> None:
    """Add an entry to the sums of a node or bin, which begin at `start`."""
    for place in range(node.n_outputs):
        at = start + histogram.outputs[place]["start"]
        for lane in range(node.lanes):
            sums[at + lane] += histogram.sums[entry, place * node.lanes + lane]
