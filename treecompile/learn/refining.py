"""Looks inside coarse bins, so that binning never limits a threshold."""

import numpy as np

from treecompile.kernels import inner
from treecompile.learn.columns import Array
from treecompile.learn.counting import Cells, mark
from treecompile.learn.tally import Tally, sort_by_key

SMALL_NODE = 64
"""A node of at most this many rows is searched value by value."""

# A zoomed count has missing values, all below the window, its two halves, and all above it.
_HALF = 128
_BELOW, _WINDOW, _ABOVE = 1, 2, 2 + 2 * _HALF
ZOOM_BINS = _ABOVE + 1


@inner
def count_by_value(values: Array, labels: Array, rows: Array, tally: Tally, cells: Cells) -> None:
    """Give each of a small node's values a bin of its own."""
    size = 0
    for position in range(len(rows)):
        if values[position] == values[position]:
            tally.order[size] = position
            size += 1
        else:
            cells.counts[0, labels[rows[position]]] += 1
    sort_by_key(tally.order, values, size)
    cell, previous = 0, np.nan
    for position in tally.order[:size]:
        cell += values[position] != previous
        previous = cells.low[cell] = cells.high[cell] = values[position]
        cells.counts[cell, labels[rows[position]]] += 1
        mark(cells.marks, cell)


@inner
def keep_window(
    values: Array, rows: Array, kept: Array, low: float, high: float, cells: Cells
) -> int:
    """Move the rows from `low` to `high` to the front, and note the nearest values outside."""
    below, above = cells.high[_BELOW], cells.low[_ABOVE]
    size = 0
    for position in range(len(rows)):
        value = values[position]
        if (value > below) & (value < above):
            if value < low:
                below = value
            elif value > high:
                above = value
        if (value >= low) & (value <= high):
            values[size], kept[size] = value, rows[position]
            size += 1
    cells.low[_BELOW] = cells.high[_BELOW] = below
    cells.low[_ABOVE] = cells.high[_ABOVE] = above
    return size


@inner
def open_window(cells: Cells) -> None:
    cells.high[_BELOW], cells.low[_ABOVE] = -np.inf, np.inf


@inner
def count_outside(
    tally: Tally, n_entries: int, n_classes: int, first: int, last: int, cells: Cells
) -> None:
    """Lump together the entries before `first`, and those after `last`."""
    for entry in range(n_entries):
        if not first <= entry <= last:
            cell = 0 if entry == 0 else _BELOW if entry < first else _ABOVE
            mark(cells.marks, cell)
            for slot in range(n_classes):
                cells.counts[cell, tally.classes[slot]["label"]] += tally.counts[entry, slot]


@inner
def count_window(values: Array, labels: Array, rows: Array, pivot: float, cells: Cells) -> None:
    """Count the values on each side of `pivot`, in equal steps from least to greatest."""
    for half in range(2):
        start = _WINDOW + half * _HALF
        for cell in range(start, start + _HALF):
            cells.low[cell], cells.high[cell] = np.inf, -np.inf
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
                cells.counts[cell, labels[rows[position]]] += 1
                cells.low[cell] = min(cells.low[cell], value)
                cells.high[cell] = max(cells.high[cell], value)
                mark(cells.marks, cell)
