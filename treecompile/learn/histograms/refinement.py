"""Looks inside coarse bins, so that binning never limits a threshold."""

import numpy as np

from treecompile.kernels import inner, int64
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.column_histogram import (
    ColumnHistogram,
    SparseBins,
    Totals,
    add_entry,
    add_to_bin,
    mark,
)
from treecompile.learn.histograms.sorting import sort_by_key
from treecompile.learn.histograms.sums import Targets

SMALL_NODE = 64
"""A node of at most this many rows is searched value by value."""

# A refined histogram has missing values, all below the window, its two halves, and all above it.
_HALF = 128
_BELOW, _WINDOW, _ABOVE = 1, 2, 2 + 2 * _HALF
REFINED_BINS = _ABOVE + 1


@inner
def add_by_value(
    values: Array, targets: Targets, rows: Array, order: Array, sparse: SparseBins
) -> None:
    """Give each of a small node's values a bin of its own."""
    size = int64(0)
    for position in range(len(rows)):
        if values[position] == values[position]:
            order[size] = position
            size += 1
        else:
            add_to_bin(sparse, int64(0), targets, rows[position])
    sort_by_key(order, values, size)
    cell, previous = 0, np.nan
    for position in order[:size]:
        cell += values[position] != previous
        previous = sparse.low[cell] = sparse.high[cell] = values[position]
        add_to_bin(sparse, cell, targets, rows[position])


@inner
def open_window(sparse: SparseBins) -> None:
    sparse.high[_BELOW], sparse.low[_ABOVE] = -np.inf, np.inf


@inner
def keep_window(
    values: Array,
    rows: Array,
    window: Array,
    kept: Array,
    low: float,
    high: float,
    sparse: SparseBins,
) -> int:
    """Copy out the values and rows from `low` to `high`, and note the nearest values outside."""
    below, above = sparse.high[_BELOW], sparse.low[_ABOVE]
    size = 0
    for position in range(len(rows)):
        value = values[position]
        # One test that is seldom true, where two comparisons would each be a toss-up.
        if max(min(value, above), below) == value:
            if value < low:
                below = value
            elif value > high:
                above = value
            else:
                window[size], kept[size] = value, rows[position]
                size += 1
    sparse.low[_BELOW] = sparse.high[_BELOW] = below
    sparse.low[_ABOVE] = sparse.high[_ABOVE] = above
    return size


@inner
def add_outside(
    histogram: ColumnHistogram, size: int, node: Totals, first: int, last: int, sparse: SparseBins
) -> None:
    """Lump together the entries before `first`, and those after `last`."""
    for entry in range(size):
        if not first <= entry <= last:
            cell = 0 if entry == 0 else _BELOW if entry < first else _ABOVE
            mark(sparse.marks, cell)
            add_entry(sparse.sums, cell * sparse.width, histogram, entry, node)


@inner
def add_window(
    values: Array, targets: Targets, rows: Array, pivot: float, sparse: SparseBins
) -> None:
    """Add up the values on each side of `pivot`, in equal steps from least to greatest."""
    for half in range(2):
        start = _WINDOW + half * _HALF
        for cell in range(start, start + _HALF):
            sparse.low[cell], sparse.high[cell] = np.inf, -np.inf
        least, greatest = np.inf, -np.inf
        for value in values[: len(rows)]:
            if (value > pivot) == half:
                least, greatest = min(least, value), max(greatest, value)
        scale = (_HALF - 3) / (greatest - least)
        for position in range(len(rows)):
            value = values[position]
            if (value > pivot) == half:
                # The two ends get bins of their own, so each round gains, even among infinities.
                step = (value - least) * scale
                inside = 1 + (int(step) if step < _HALF - 2 else 0)
                cell = start + (0 if value == least else _HALF - 1 if value == greatest else inside)
                add_to_bin(sparse, cell, targets, rows[position])
                sparse.low[cell] = min(sparse.low[cell], value)
                sparse.high[cell] = max(sparse.high[cell], value)
