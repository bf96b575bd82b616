"""Counts a node's rows by (bin, class), and turns one column's counts into a tally."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from treecompile.kernels import inner
from treecompile.learn.binning import Bins
from treecompile.learn.columns import Array, prefetch
from treecompile.learn.tally import Tally

_AHEAD = 24


class Cells(NamedTuple):
    """Counts for one column, of which only the marked bins are visited. All zero between uses."""

    counts: Array
    marks: Array
    low: Array
    high: Array


def new_cells(n_bins: int, n_classes: int) -> Cells:
    marks = np.zeros(n_bins // 64 + 1, np.uint64)
    return Cells(np.zeros((n_bins, n_classes), np.int32), marks, np.empty(n_bins), np.empty(n_bins))


@inner
def count_all(bins: Bins, labels: Array, rows: Array, histogram: Array, starts: Array) -> None:
    """Fill a flat (bin, class) histogram of every column. `starts` is where each column begins."""
    for cell in range(len(histogram)):
        histogram[cell] = 0
    n_classes = np.uint64(len(histogram) // len(bins.low))
    first, stride = np.int64(bins.cells.ctypes.data), bins.cells.strides[0]
    for position in range(len(rows)):
        # A node's rows lie far apart, and waiting for each would take most of the time.
        ahead = first + stride * rows[min(position + _AHEAD, len(rows) - 1)]
        prefetch(ahead)
        prefetch(ahead + stride - 1)
        row = rows[position]
        line, of_class = bins.cells[row], histogram[labels[row] :]
        for column in range(len(starts)):
            of_class[starts[column] + line[column] * n_classes] += 1


@inner
def mark(marks: Array, cell: Any) -> None:
    marks[np.uint64(cell) >> np.uint64(6)] |= np.uint64(1) << (np.uint64(cell) & np.uint64(63))


@inner
def count_column(bins: Bins, index: int, labels: Array, rows: Array, cells: Cells) -> None:
    for row in rows:
        cell = bins.cells[row, np.uint64(index)]
        cells.counts[cell, labels[row]] += 1
        mark(cells.marks, cell)


@inner
def tally_marked(
    cells: Cells, n_bins: int, low: Array, high: Array, tally: Tally, n_classes: int
) -> int:
    """Move the marked bins into the tally, and return its number of entries."""
    cells.marks[0] |= np.uint64(1)
    n_entries = np.uint64(0)
    for word in range((n_bins + 63) // 64):
        marks = cells.marks[word]
        cells.marks[word] = 0
        while marks:
            cell = np.uint64(word * 64) + trailing_zeros(marks)
            marks &= marks - np.uint64(1)
            rows = 0
            for slot in range(n_classes):
                label = np.uint64(tally.classes[slot]["label"])
                tally.counts[n_entries, slot] = cells.counts[cell, label]
                rows += cells.counts[cell, label]
                cells.counts[cell, label] = 0
            entry = tally.entries[n_entries]
            entry["rows"], entry["low"], entry["high"] = rows, low[cell], high[cell]
            n_entries += np.uint64(1)
    return np.int64(n_entries)  # type: ignore[return-value]


@inner
def tally_histogram(histogram: Array, bins: Bins, index: int, tally: Tally, n_classes: int) -> int:
    """Copy one column's occupied bins into the tally, and return its number of entries."""
    first, width = bins.columns[index]["first_bin"], len(histogram) // len(bins.low)
    n_entries = np.uint64(0)
    for cell in range(first, first + bins.columns[index]["n_bins"]):
        rows = 0
        for slot in range(n_classes):
            count = histogram[np.uint64(cell * width + tally.classes[slot]["label"])]
            tally.counts[n_entries, slot] = count
            rows += count
        entry, at = tally.entries[n_entries], np.uint64(cell)
        entry["rows"], entry["low"], entry["high"] = rows, bins.low[at], bins.high[at]
        n_entries += np.uint64((rows > 0) | (cell == first))
    return np.int64(n_entries)  # type: ignore[return-value]
