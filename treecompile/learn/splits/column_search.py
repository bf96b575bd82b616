"""One column's best split at one node."""

import numpy as np

from treecompile.kernels import inner, int64
from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array, gather
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.growth.workspace import Workspace
from treecompile.learn.histograms.column_histogram import (
    ColumnHistogram,
    Totals,
    add_to_bin,
    take_column,
    take_marked,
)
from treecompile.learn.histograms.node_histogram import NodeHistogram
from treecompile.learn.histograms.refinement import (
    REFINED_BINS,
    SMALL_NODE,
    add_by_value,
    add_outside,
    add_window,
    keep_window,
    open_window,
)
from treecompile.learn.histograms.sums import Targets
from treecompile.learn.splits.best_cut import NO_SPLIT, best_threshold
from treecompile.learn.splits.categories import best_two_groups, branch_for_each

_FEW_BINS = 8
"""A node whose rows crowd into no more coarse bins than this has them divided before any choice."""


@inner
def search_column(
    bins: Bins,
    index: int,
    targets: Targets,
    rows: Array,
    whole: NodeHistogram,
    node: Totals,
    parameters: GrowthParameters,
    work: Workspace,
    exact: bool,
) -> tuple[float, float, int]:
    """The column's best gain, its penalty, and the number of entries left in the workspace.

    `exact` asks for the very threshold, rather than the best edge between coarse bins. It leaves a
    coarse column's cells in the workspace too.
    """
    column, histogram, sparse = bins.columns[index], work.histogram, work.sparse
    values, coarse, direction = work.buffers.values, column["coarse"], parameters.directions[index]
    if coarse and node.rows <= SMALL_NODE:
        gather(column, rows, values)
        add_by_value(values, targets, rows, histogram.order, sparse)
        size = take_marked(sparse, int64(SMALL_NODE + 1), sparse.low, sparse.high, histogram, node)
        coarse = False
    elif not len(whole.sums):
        for row in rows:
            add_to_bin(sparse, int64(bins.cells[row, np.uint64(index)]), targets, row)
        low, high = bins.low[column["first_bin"] :], bins.high[column["first_bin"] :]
        size = take_marked(sparse, column["n_bins"], low, high, histogram, node)
    elif whole.packed:
        size = take_column(whole.sums.view(np.int32), sparse.width, bins, index, histogram, node)
    else:
        size = take_column(whole.sums, sparse.width, bins, index, histogram, node)
    if column["categorical"]:
        if parameters.multiway:
            return branch_for_each(histogram, size, node), 0.0, size
        gain, penalty = best_two_groups(histogram, size, node)
        return gain, penalty, size
    gain, penalty = best_threshold(histogram, size, node, direction)
    crowded = 1 < size <= _FEW_BINS
    if not (coarse and (exact or crowded)):
        return gain, penalty, size
    gather(column, rows, values)
    open_window(sparse)
    while crowded or gain > NO_SPLIT:
        cut = size if crowded else first_above(histogram, size)
        first, last = (1, size - 1) if crowded else (cut - 1, cut)
        if last == size:
            break
        left, right = histogram.entries[first], histogram.entries[last]
        if not coarse and left["low"] == left["high"] and right["low"] == right["high"]:
            break
        window, kept = work.buffers.window, work.buffers.rows
        n_kept = keep_window(values, rows, window, kept, left["low"], right["high"], sparse)
        values, rows = window, kept[:n_kept]
        add_outside(histogram, size, node, first, last, sparse)
        add_window(values, targets, rows, histogram.entries[cut - 1]["high"], sparse)
        size = take_marked(sparse, int64(REFINED_BINS), sparse.low, sparse.high, histogram, node)
        gain, finer_penalty = best_threshold(histogram, size, node, direction)
        penalty, coarse, crowded = max(penalty, finer_penalty), False, False
    return gain, penalty, size


@inner
def first_above(histogram: ColumnHistogram, size: int) -> int:
    entry = 1
    while entry < size and not histogram.entries[entry]["branch"]:
        entry += 1
    return entry
