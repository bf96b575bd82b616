"""One thread's working memory, since kernels allocate none."""

from typing import NamedTuple

import numpy as np

from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import RIVALS
from treecompile.learn.growth.routing import RowBuffers
from treecompile.learn.histograms.column_histogram import ENTRY, OUTPUT, ColumnHistogram, SparseBins
from treecompile.learn.histograms.refinement import REFINED_BINS
from treecompile.learn.histograms.sums import aligned_zeros
from treecompile.learn.splits.entropy import X_LOG_X


class Workspace(NamedTuple):
    histogram: ColumnHistogram
    sparse: SparseBins
    buffers: RowBuffers
    scores: Array
    """Each column's gain less its penalty, at the node last searched."""
    rivals: Array


def new_workspace(bins: Bins, width: int) -> Workspace:
    """`width` is the length of one node's sums."""
    n_bins, n_rows = int(bins.columns["n_bins"].max(initial=REFINED_BINS)), len(bins.cells)
    n_entries = n_bins + 1
    histogram = ColumnHistogram(
        np.empty(n_entries, ENTRY),
        np.empty((n_entries, width), np.int64),
        np.empty(width, OUTPUT),
        np.empty(n_entries, np.uint32),
        np.empty(n_entries),
        np.empty(n_entries + 1, np.uint32),
        X_LOG_X,
    )
    marks = np.zeros(n_bins // 64 + 1, np.uint64)
    return Workspace(
        histogram,
        SparseBins(aligned_zeros(n_bins * width), marks, np.empty(n_bins), np.empty(n_bins), width),
        RowBuffers(
            np.empty(n_rows),
            np.empty(n_rows),
            np.empty(n_rows, np.uint32),
            np.empty(n_bins, np.int32),
        ),
        np.empty(len(bins.columns)),
        np.empty(RIVALS, np.int32),
    )
