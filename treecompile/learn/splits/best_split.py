"""The choice of split: search every column, take the best, and write it into the tree."""

from typing import Any

import numpy as np

from treecompile.kernels import inner, int64
from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import RIVALS, NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.growth.workspace import Workspace
from treecompile.learn.histograms.column_histogram import ColumnHistogram, Totals, add_entry
from treecompile.learn.histograms.node_histogram import NodeHistogram
from treecompile.learn.histograms.sums import Targets
from treecompile.learn.splits.best_cut import LARGEST, NO_SPLIT
from treecompile.learn.splits.column_search import first_above, search_column
from treecompile.learn.splits.impurity import gain_per_bit, impurity, list_outputs

ANY_COLUMN = -1
PROGRESS = np.dtype([("n_nodes", "i8"), ("n_categories", "i8"), ("n_waiting", "i8")])

_CHANCE = 0.75
"""A split that gains less than this share of its penalty has stalled."""
_HEAD_START = 1.5
"""Bits, for the parent's best column. Among few rows, many columns do equally well by chance."""


@inner
def split_node(
    bins: Bins,
    targets: Targets,
    parameters: GrowthParameters,
    tree: NodeArrays,
    index: int,
    histogram: NodeHistogram,
    column: int,
    progress: Array,
    work: Workspace,
) -> bool:
    """Split a leaf on the given column, or on the best, unless no split will do."""
    node, used = tree.nodes[index], progress[0]
    rows = tree.rows[node["start"] : node["stop"]]
    totals = _total_up(tree.sums[index], parameters, work.histogram)
    n_columns, rivals = len(bins.columns), work.rivals
    for place in range(RIVALS):
        rivals[place] = node["rivals"][place]
    gain, penalty, size = NO_SPLIT, 0.0, int64(0)
    # The last turn searches the winner again, exactly, and leaves its split in the workspace.
    for turn in range(0 if column == ANY_COLUMN else n_columns, n_columns + 1):
        last = turn == n_columns
        if last and column == ANY_COLUMN:
            column = _rank_columns(work.scores, totals, node["rivals"], rivals)
            if column == ANY_COLUMN:
                return False
        gain, penalty, size = search_column(
            bins, column if last else turn, targets, rows, histogram, totals, parameters, work, last
        )
        if not last:
            work.scores[turn] = gain - penalty
    penalty += totals.bit * np.log2(n_columns)
    stalls = node["stalls"] + 1 if gain < penalty * _CHANCE else 0
    if gain == NO_SPLIT or stalls > parameters.patience:
        return False
    node["column"], node["gain"], node["penalty"] = column, gain, penalty
    node["first_child"], node["first_category"] = used["n_nodes"], used["n_categories"]
    adds_leaf = parameters.multiway and bins.columns[column]["open_ended"]
    _write_branches(tree, node, work.histogram, size, totals, adds_leaf)
    _write_test(tree, node, bins.columns[column], work.histogram, size)
    for child in tree.nodes[used["n_nodes"] : used["n_nodes"] + node["n_children"]]:
        child["depth"], child["stalls"] = node["depth"] + 1, stalls
        for place in range(RIVALS):
            child["rivals"][place] = node["rivals"][place] = rivals[place]
    used["n_nodes"] += node["n_children"]
    used["n_categories"] += node["n_categories"]
    return True


def room_for_a_split(bins: Bins, parameters: GrowthParameters) -> tuple[int, int]:
    """The most nodes and categories that one split can add."""
    n_categories = int(bins.columns["n_bins"][bins.columns["categorical"]].max(initial=1))
    return n_categories + 1 if parameters.multiway else 2, n_categories


@inner
def _total_up(sums: Array, parameters: GrowthParameters, histogram: ColumnHistogram) -> Totals:
    criterion = parameters.criterion
    n_outputs, rows, weight = list_outputs(sums, criterion, histogram.outputs)
    own, bit = impurity(sums, criterion, histogram.x_log_x), 0.0
    if parameters.penalised:
        bit = gain_per_bit(sums, criterion, histogram.outputs[:n_outputs], own)
    # Entropy is a difference of terms as large as this, and as inexact.
    tie = 1e-12 * (1 + weight * np.log2(1 + weight)) if criterion.is_entropy else 1e-10 * own
    return Totals(
        criterion.is_entropy,
        n_outputs,
        criterion.lanes,
        rows,
        weight,
        own,
        bit,
        tie,
        parameters.min_leaf,
        parameters.ridge,
    )


@inner
def _rank_columns(scores: Array, node: Totals, parents: Array, rivals: Array) -> int:
    """Put the best columns in `rivals`, and give the first or -1. Ties go to the first by name."""
    for place in range(RIVALS):
        if parents[place] >= 0:
            scores[parents[place]] += node.bit * _HEAD_START * (1 - place / RIVALS)
    for place in range(RIVALS):
        best, best_score = -1, NO_SPLIT
        for column in range(len(scores)):
            if scores[column] > best_score + node.tie:
                best, best_score = column, scores[column]
        if best >= 0:
            scores[best] = NO_SPLIT
        rivals[place] = best
    return int64(rivals[0])


@inner
def _write_branches(
    tree: NodeArrays,
    node: Any,
    histogram: ColumnHistogram,
    size: int,
    totals: Totals,
    adds_leaf: bool,
) -> None:
    """Give the children their sums. What was not seen takes the largest, or an added leaf."""
    entries, first_child = histogram.entries, node["first_child"]
    has_missing = entries[0]["rows"] > 0
    n_children = 0
    for entry in range(1 - has_missing, size):
        branch = entries[entry]["branch"]
        n_children = max(n_children, branch + 1)
        add_entry(tree.sums[first_child + branch], int64(0), histogram, entry, totals)
    largest, most_rows = 0, 0
    for branch in range(n_children):
        rows = 0
        for start in range(0, tree.sums.shape[1], totals.lanes):
            rows += tree.sums[first_child + branch, start]
        if rows >= most_rows:
            largest, most_rows = branch, rows
    node["n_children"] = n_children + adds_leaf
    node["other"] = n_children if adds_leaf else largest
    node["missing"] = entries[0]["branch"] if has_missing else node["other"]


@inner
def _write_test(
    tree: NodeArrays, node: Any, column: Any, histogram: ColumnHistogram, size: int
) -> None:
    """Fill in a split's categories, or its threshold."""
    entries = histogram.entries
    node["n_categories"] = size - 1 if column["categorical"] else 0
    for entry in range(1, node["n_categories"] + 1):
        category = tree.categories[node["first_category"] + entry - 1]
        category["code"], category["branch"] = entries[entry]["low"], entries[entry]["branch"]
    node["threshold"] = np.inf
    cut = first_above(histogram, size)
    if cut < size and not column["categorical"]:
        below, above = entries[cut - 1]["high"], entries[cut]["low"]
        middle = max(below, -LARGEST) / 2 + min(above, LARGEST) / 2
        node["below"], node["above"] = below, above
        node["threshold"] = middle if below <= middle < above else below
