"""The impurity of numbers: their weighted squared error about their mean."""

import numpy as np

from treecompile.kernels import inlined, inner
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.column_histogram import ColumnHistogram, Totals
from treecompile.learn.histograms.sums import LANES, ROWS, SQUARES, TOTAL, WEIGHT


@inner
def squared_error(sums: Array, scales: Array) -> float:
    """Of a node. What the rounding of its sums could explain counts as none."""
    error = 0.0
    for output in range(len(scales)):
        at = output * LANES
        if sums[at + WEIGHT] > 0:
            total, squares = float(sums[at + TOTAL]), float(sums[at + SQUARES])
            own = squares - total * total / sums[at + WEIGHT]
            error += own * scales[output] if own > 2 * sums[ROWS] + 1e-14 * squares else 0.0
    return error


@inlined
def weight_and_excess(histogram: ColumnHistogram, entry: int, place: int) -> tuple[float, float]:
    """An entry's weight, and how far its total lies above what the node's mean would give it."""
    output, at = histogram.outputs[place], np.uint64(place * LANES)
    weight = histogram.sums[entry, at + np.uint64(WEIGHT)] * output["scale"]
    total = histogram.sums[entry, at + np.uint64(TOTAL)] * output["scale"]
    return weight, total - weight * output["mean"]


@inner
def variance_gains(histogram: ColumnHistogram, size: int, node: Totals) -> None:
    """Note the fall in error from each cut through the first `size` of `histogram.order`."""
    for place in range(node.n_outputs):
        whole, left, excess = histogram.outputs[place]["weight"], 0.0, 0.0
        for position in range(1, size):
            moved = weight_and_excess(histogram, histogram.order[np.uint64(position - 1)], place)
            left, excess = left + moved[0], excess + moved[1]
            both = left * (whole - left)
            gain = excess * excess * whole / both if both > 1e-12 * whole * whole else 0.0
            cut = histogram.entries[np.uint64(position)]
            cut["gain"] = cut["gain"] + gain if place else gain
