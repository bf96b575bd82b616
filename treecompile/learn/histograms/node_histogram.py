"""A node's sums by (bin, output, lane), for all columns in one pass over its rows."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inner
from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import LANES, PART_BYTES, Targets
from treecompile.learn.intrinsics import add_four, prefetch

_AHEAD = 32
"""Rows fetched in advance. A node's rows lie far apart, and waiting would take most of the time."""


class NodeHistogram(NamedTuple):
    sums: Array
    """Flat. Empty where a node is small, and its columns are added up one at a time instead."""
    packed: bool
    """Whether it holds plain counts as 32-bit halves, so that twice as many stay in the cache."""


@inner
def fill(histogram: Array, bins: Bins, targets: Targets, rows: Array, starts: Array) -> None:
    """`starts` is where each column begins, and after those comes the width of one bin's sums."""
    for cell in range(len(histogram)):
        histogram[cell] = 0
    counts, width, n_addends = histogram.view(np.int32), starts[-1], targets.addends.shape[1]
    first, stride = np.int64(bins.cells.ctypes.data), bins.cells.strides[0]
    addends, sums = np.int64(targets.addends.ctypes.data), np.int64(histogram.ctypes.data)
    outputs = np.int64(targets.outputs.ctypes.data)
    for position in range(len(rows)):
        row, ahead = rows[position], rows[min(position + _AHEAD, len(rows) - 1)]
        prefetch(first + stride * ahead)
        prefetch(first + stride * ahead + stride - 1)
        prefetch(outputs + targets.outputs.itemsize * ahead)
        line = bins.cells[row]
        if n_addends == 0:
            of_class = counts[targets.outputs[row] :]
            for column in range(len(line)):
                of_class[starts[column] + line[column] * width] += 1
            continue
        prefetch(addends + 8 * n_addends * ahead)
        for part in range(n_addends // LANES):
            into = sums + PART_BYTES * (targets.outputs[row] + part)
            addend = addends + 8 * n_addends * row + PART_BYTES * part
            for column in range(len(line)):
                add_four(into + 8 * np.int64(starts[column] + line[column] * width), addend)


@inner
def subtract(whole: Array, part: Array) -> None:
    """Leave in a parent's histogram its other child's. Packed counts never borrow."""
    for cell in range(len(whole)):
        whole[cell] -= part[cell]
