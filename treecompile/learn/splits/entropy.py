"""The impurity of classes: entropy in bits, times the weight of the rows.

With f(x) = x log2 x, a weight of n in classes of n1, n2, ... holds f(n) - f(n1) - f(n2) ... bits.
"""

import numpy as np

from treecompile.kernels import inlined, inner
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.column_histogram import ColumnHistogram, Totals
from treecompile.learn.histograms.sums import WEIGHT

_COUNTS = np.arange(2**16, dtype=np.float64)
X_LOG_X = _COUNTS * np.log2(np.maximum(_COUNTS, 1))
_FEW_CLASSES = 4
"""Among more, most are absent from any one bin, and are quicker skipped."""


@inlined
def x_log_x(weight: float, table: Array) -> float:
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(table)):
        return table[np.uint64(whole)]  # type: ignore[no-any-return]
    return weight * np.log2(weight) if weight > 0 else 0.0


@inner
def entropy(sums: Array, lanes: int, scales: Array, table: Array) -> float:
    """Of a node."""
    weight, terms = 0.0, 0.0
    for label in range(len(scales)):
        of_class = sums[label * lanes + (WEIGHT if lanes > 1 else 0)] * scales[label]
        weight, terms = weight + of_class, terms + x_log_x(of_class, table)
    return x_log_x(weight, table) - terms


@inlined
def class_weight(histogram: ColumnHistogram, entry: int, place: int, node: Totals) -> float:
    lane = place * node.lanes + (WEIGHT if node.lanes > 1 else 0)
    return histogram.sums[entry, np.uint64(lane)] * histogram.outputs[place]["scale"]  # type: ignore[no-any-return]


@inner
def information_gains(histogram: ColumnHistogram, size: int, node: Totals) -> None:
    """Note the fall in entropy from each cut through the first `size` of `histogram.order`."""
    classes, table, terms = histogram.outputs, histogram.x_log_x, 0.0
    are_counts = node.lanes == 1 and classes[0]["scale"] == 1 and node.rows < len(table)
    if are_counts and node.n_outputs == 2 and classes[1]["scale"] == 1:
        _gains_of_two_counts(histogram, size, node)
        return
    for place in range(node.n_outputs):
        classes[place]["left"] = 0.0
        classes[place]["term"] = x_log_x(classes[place]["weight"], table)
        terms += classes[place]["term"]
    left_weight = 0.0
    for position in range(1, size):
        entry = histogram.order[np.uint64(position - 1)]
        for place in range(node.n_outputs):
            moved = class_weight(histogram, entry, place, node)
            if node.n_outputs <= _FEW_CLASSES or moved:
                of_class = classes[place]
                left = of_class["left"] + moved
                term = x_log_x(left, table) + x_log_x(of_class["weight"] - left, table)
                left_weight, terms = left_weight + moved, terms + (term - of_class["term"])
                of_class["left"], of_class["term"] = left, term
        after = x_log_x(left_weight, table) + x_log_x(node.weight - left_weight, table) - terms
        histogram.entries[np.uint64(position)]["gain"] = node.impurity - after


@inner
def _gains_of_two_counts(histogram: ColumnHistogram, size: int, node: Totals) -> None:
    """The commonest case, in which every term is in the table."""
    f, classes = histogram.x_log_x, histogram.outputs
    all_a, all_b = np.uint64(classes[0]["weight"]), np.uint64(classes[1]["weight"])
    a, b = np.uint64(0), np.uint64(0)
    for position in range(1, size):
        moved = histogram.sums[histogram.order[np.uint64(position - 1)]]
        a, b = a + np.uint64(moved[0]), b + np.uint64(moved[1])
        left = f[a + b] - f[a] - f[b]
        right = f[all_a + all_b - a - b] - f[all_a - a] - f[all_b - b]
        histogram.entries[np.uint64(position)]["gain"] = node.impurity - left - right
