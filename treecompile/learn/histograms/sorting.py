"""Sorting inside kernels, where NumPy's sorts would allocate."""

import numpy as np

from treecompile.kernels import inner
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.column_histogram import ColumnHistogram


@inner
def sort_roughly(histogram: ColumnHistogram, first: int, stop: int) -> None:
    """Order these entries by buckets of their keys, which leaves a full sort little to move."""
    keys, buckets, size = histogram.keys, histogram.buckets, stop - first
    least = greatest = keys[first]
    for entry in range(first, stop):
        least, greatest = min(least, keys[entry]), max(greatest, keys[entry])
        buckets[entry - first] = 0
    scale = (size - 1.5) / max(greatest - least, 1e-300)
    for entry in range(first, stop):
        buckets[np.uint32((keys[entry] - least) * scale) + 1] += 1
    for bucket in range(1, size):
        buckets[bucket] += buckets[bucket - 1]
    for entry in range(first, stop):
        own = np.uint32((keys[entry] - least) * scale)
        histogram.order[buckets[own]] = entry
        buckets[own] += 1


@inner
def sort_by_key(order: Array, keys: Array, size: int) -> None:
    """Sort `order[:size]` by `keys`, by Shell's method."""
    gap = 1
    while gap * 4 < size:
        gap = gap * 9 // 4 + 2
    while gap > 0:
        for position in range(gap, size):
            item, hole = order[position], position
            while hole >= gap and keys[order[hole - gap]] > keys[item]:
                order[hole] = order[hole - gap]
                hole -= gap
            order[hole] = item
        gap = ((gap - 2) * 4 + 8) // 9 if gap > 1 else 0
