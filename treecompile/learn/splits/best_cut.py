"""The best cut through a column's bins, once they stand in some order.

A split scores its gain less a penalty: the bits it takes to say which of the column's possible
splits it is. So a column cannot win just by offering many.
"""

import numpy as np

from treecompile.kernels import inlined, inner
from treecompile.learn.histograms.column_histogram import ColumnHistogram, Totals
from treecompile.learn.splits.entropy import x_log_x
from treecompile.learn.splits.impurity import lean_of, note_gains

NO_SPLIT = -np.inf
LARGEST = np.finfo(np.float64).max

_THRESHOLD_SHARE = 0.5
"""Of a threshold's bits. Its neighbours gain much the same, so they are fewer chances."""
_MOST_FORFEITED = 8.0
"""Bits that a lopsided cut can lose, so that a few rows are still cut off on clear evidence."""


@inner
def best_cut(
    histogram: ColumnHistogram, size: int, node: Totals, subset_bit: float, rising: bool
) -> tuple[float, float, int]:
    """The gain, penalty and position of the best cut through the first `size` of the order.

    With `rising`, the left may not lean to the right, unless only missing values are cut off.
    """
    note_gains(histogram, size, node)
    entries, order, table = histogram.entries, histogram.order, histogram.x_log_x
    best_gain, best_penalty, best_position = NO_SPLIT, 0.0, 0
    left_rows, left_lean = 0, 0.0
    for position in range(1, size):
        before, after = order[np.uint64(position - 1)], order[np.uint64(position)]
        left_rows += entries[before]["rows"]
        if rising:
            left_lean += lean_of(histogram, before, node)[1]
        gain, penalty = entries[np.uint64(position)]["gain"], 0.0
        if subset_bit:
            unlisted = x_log_x(float(position), table) + x_log_x(float(size - position), table)
            penalty = subset_bit * (x_log_x(float(size), table) - unlisted - 2)
        if not gain - penalty > best_gain - best_penalty + node.tie:
            continue
        gain -= min(gain * (1 - _evenness(left_rows, node)), _MOST_FORFEITED * node.bit)
        is_allowed = (
            min(left_rows, node.rows - left_rows) >= node.min_leaf
            and (left_lean <= 0 or after == 0)
            # No finite threshold divides minus infinity from the least double.
            and entries[after]["high"] != -LARGEST
        )
        if is_allowed and gain - penalty > best_gain - best_penalty + node.tie:
            best_gain, best_penalty, best_position = gain, penalty, position
    return best_gain, best_penalty, best_position


@inlined
def _evenness(left_rows: int, node: Totals) -> float:
    """The share of its gain that a cut keeps. A few rows cut off will be smoothed back anyway."""
    if not node.ridge:
        return 1.0
    rows, even = left_rows * (node.rows - left_rows) / node.rows, node.rows / 4
    return rows / (rows + node.ridge) * (even + node.ridge) / even


@inner
def assign_branches(histogram: ColumnHistogram, size: int, cut: int) -> None:
    for position in range(size):
        histogram.entries[histogram.order[position]]["branch"] = position >= cut


@inner
def best_threshold(
    histogram: ColumnHistogram, n_entries: int, node: Totals, direction: int
) -> tuple[float, float]:
    """With missing values tried above it and then below it. `direction` is 1, -1, or 0 for free."""
    for output in histogram.outputs[: node.n_outputs]:
        output["lean"] = direction * (output["start"] == 0)
    has_missing = histogram.entries[0]["rows"] > 0
    size = n_entries - 1 + has_missing
    best_gain = NO_SPLIT
    for missing_first in range(1 + has_missing):
        for position in range(size):
            histogram.order[position] = position + 1 - missing_first
        if has_missing and not missing_first:
            histogram.order[size - 1] = 0
        gain, _, cut = best_cut(histogram, size, node, 0.0, direction != 0)
        # Missing values alone on the left are the same split as alone on the right.
        if gain > best_gain + node.tie and not (missing_first and cut == 1):
            best_gain = gain
            assign_branches(histogram, size, cut)
    return best_gain, _THRESHOLD_SHARE * node.bit * np.log2(max(size - 1, 1) * (1.0 + has_missing))
