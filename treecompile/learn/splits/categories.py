"""How a column of categories best divides a node: in two groups, or a branch for each."""

from treecompile.kernels import boolean, inner, uint32
from treecompile.learn.histograms.column_histogram import ColumnHistogram, Totals
from treecompile.learn.histograms.sorting import sort_by_key, sort_roughly
from treecompile.learn.splits.best_cut import NO_SPLIT, assign_branches, best_cut
from treecompile.learn.splits.entropy import class_weight, x_log_x
from treecompile.learn.splits.impurity import lean_from_cut, lean_of
from treecompile.learn.splits.squared_error import weight_and_excess

_SUBSET_SHARE = 1.2
"""Of a subset's bits. More than all of them, since a wrong group costs rules further down."""
_PRIOR_ROWS = 2.0
"""Imagined average rows, which keep a rare category from the ends of the order."""
_STARTS = 3
"""Orders tried among many classes. More find little."""
_MANY_CATEGORIES = 48
"""From here a bucket sort pays for itself."""


@inner
def best_two_groups(
    histogram: ColumnHistogram, n_entries: int, node: Totals
) -> tuple[float, float]:
    """For two classes or a number, they lie either side of a cut through the sorted categories.

    With more classes, each of the largest starts a sort, and its best cut suggests a second one.
    """
    first = 0 if histogram.entries[0]["rows"] else 1
    size = n_entries - first
    one_order = node.n_outputs <= 2 or size <= 2
    best_gain, best_penalty = NO_SPLIT, 0.0
    for start in range(1 if one_order else min(node.n_outputs, _STARTS)):
        for place in range(node.n_outputs):
            histogram.outputs[place]["lean"] = place == start
        for again in range(1 if one_order or size == 3 else 2, 0, -1):
            _sort_by_lean(histogram, first, n_entries, node)
            gain, penalty, cut = best_cut(
                histogram, size, node, _SUBSET_SHARE * node.bit, boolean(False)
            )
            if gain - penalty > best_gain - best_penalty + node.tie:
                best_gain, best_penalty = gain, penalty
                assign_branches(histogram, size, cut)
            if again > 1:
                lean_from_cut(histogram, cut, node)
    return best_gain, best_penalty


@inner
def _sort_by_lean(histogram: ColumnHistogram, first: int, n_entries: int, node: Totals) -> None:
    prior = _PRIOR_ROWS * node.weight / node.rows if node.bit else 1e-300
    for entry in range(first, n_entries):
        weight, lean = lean_of(histogram, uint32(entry), node)
        histogram.keys[entry] = lean / (weight + prior)
        histogram.order[entry - first] = entry
    if n_entries > _MANY_CATEGORIES:
        sort_roughly(histogram, first, n_entries)
    sort_by_key(histogram.order, histogram.keys, n_entries - first)


@inner
def branch_for_each(histogram: ColumnHistogram, n_entries: int, node: Totals) -> float:
    """Textbook ID3: a branch for each category, and one for missing values if there are any."""
    first = 0 if histogram.entries[0]["rows"] else 1
    gain = node.impurity if node.is_entropy else 0.0
    for entry in range(first, n_entries):
        if histogram.entries[entry]["rows"] < node.min_leaf:
            return NO_SPLIT
        histogram.entries[entry]["branch"] = entry - 1 if entry else n_entries - 1
        weight = 0.0
        for place in range(node.n_outputs):
            if node.is_entropy:
                own = class_weight(histogram, uint32(entry), place, node)
                gain, weight = gain + x_log_x(own, histogram.x_log_x), weight + own
            else:
                own, excess = weight_and_excess(histogram, uint32(entry), place)
                gain += excess * excess / own if own else 0.0
        gain -= x_log_x(weight, histogram.x_log_x)
    return gain if n_entries - first > 1 else NO_SPLIT
