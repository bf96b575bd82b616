"""The kernels' view of an objective: entropy or squared error, behind one set of functions."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inlined, inner, kernel
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.column_histogram import ColumnHistogram, Totals
from treecompile.learn.histograms.sums import TOTAL, WEIGHT
from treecompile.learn.splits.entropy import class_weight, entropy, information_gains
from treecompile.learn.splits.squared_error import squared_error, variance_gains, weight_and_excess

SQUARED_ERROR_PER_BIT = 2 * np.log(2)
"""In variances, under normal noise."""


class Criterion(NamedTuple):
    is_entropy: bool
    lanes: int
    scales: Array
    """By output, the weight of one unit of its sums. An average row weighs 1."""
    dispersion: float = 1.0
    """How many times as much chance gains because the rows' weights differ."""
    variance: float = 0.0
    """Of the noise in numbers, where it is known. Otherwise each node's own serves."""


@inner
def impurity(sums: Array, criterion: Criterion, table: Array) -> float:
    if criterion.is_entropy:
        return entropy(sums, criterion.lanes, criterion.scales, table)
    return squared_error(sums, criterion.scales)


@inner
def list_outputs(sums: Array, criterion: Criterion, outputs: Array) -> tuple[int, int, float]:
    """List a node's outputs, heaviest first. Gives their number, its rows and its weight."""
    lanes, n_outputs, rows, weight = criterion.lanes, 0, 0, 0.0
    for index in range(len(criterion.scales)):
        start, scale = index * lanes, criterion.scales[index]
        if criterion.is_entropy and not sums[start]:
            continue
        own, place = sums[start + (WEIGHT if lanes > 1 else 0)] * scale, n_outputs
        while place and outputs[place - 1]["weight"] < own:
            outputs[place] = outputs[place - 1]
            place -= 1
        outputs[place]["start"], outputs[place]["scale"] = start, scale
        outputs[place]["weight"] = own
        n_outputs, rows, weight = n_outputs + 1, rows + sums[start], weight + own
    for output in outputs[:n_outputs]:
        if criterion.is_entropy:
            output["mean"] = output["weight"] / weight
        else:
            output["mean"] = sums[output["start"] + TOTAL] / max(sums[output["start"] + WEIGHT], 1)
    return n_outputs, rows, weight


@inner
def gain_per_bit(sums: Array, criterion: Criterion, outputs: Array, error: float) -> float:
    """Chance gains grow with the weight of the rows that cause them, and with a number's noise."""
    if not criterion.is_entropy:
        variance = criterion.variance or error / max(sums[0] - 1, 1)
        return criterion.dispersion * SQUARED_ERROR_PER_BIT * variance  # type: ignore[no-any-return]
    row_weight = 0.0
    for output in outputs:
        row_weight += output["mean"] * output["weight"] / sums[output["start"]]
    return criterion.dispersion * row_weight


@inner
def note_gains(histogram: ColumnHistogram, size: int, node: Totals) -> None:
    if node.is_entropy:
        information_gains(histogram, size, node)
    else:
        variance_gains(histogram, size, node)


@inlined
def part_of(
    histogram: ColumnHistogram, entry: int, place: int, node: Totals
) -> tuple[float, float]:
    """An entry's weight in one output, and an amount that rises with that output's answer."""
    if node.is_entropy:
        weight = class_weight(histogram, entry, place, node)
        return weight, weight
    return weight_and_excess(histogram, entry, place)


@inlined
def lean_of(histogram: ColumnHistogram, entry: int, node: Totals) -> tuple[float, float]:
    """An entry's weight, and how much more than the node's average it leans to the right."""
    weight, lean, average = 0.0, 0.0, 0.0
    for place in range(node.n_outputs):
        output = histogram.outputs[place]
        own, amount = part_of(histogram, entry, place, node)
        weight, lean = weight + own, lean + amount * output["lean"]
        average += output["mean"] * output["lean"]
    return weight, lean - weight * average if node.is_entropy else lean


@inner
def lean_from_cut(histogram: ColumnHistogram, cut: int, node: Totals) -> None:
    """Let each output lean to the side of this cut where its answer is higher."""
    for place in range(node.n_outputs):
        output, left = histogram.outputs[place], 0.0
        for position in range(cut):
            left += part_of(histogram, histogram.order[position], place, node)[1]
        if node.is_entropy:
            output["lean"] = np.log2((max(output["weight"] - left, 0.0) + 0.5) / (left + 0.5))
        else:
            output["lean"] = -left / (output["weight"] + 0.5)


@kernel
def impurities(sums: Array, criterion: Criterion, table: Array, found: Array) -> None:
    for node in range(len(sums)):
        found[node] = impurity(sums[node], criterion, table)
