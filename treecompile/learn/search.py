"""Picks the column that best splits a node, and writes that split into the draft."""

from typing import Any, NamedTuple

import numpy as np

from treecompile.kernels import inner
from treecompile.learn.binning import Bins
from treecompile.learn.columns import Array, gather
from treecompile.learn.counting import Cells, count_column, tally_histogram, tally_marked
from treecompile.learn.draft import RIVALS, Draft
from treecompile.learn.refining import (
    SMALL_NODE,
    ZOOM_BINS,
    count_by_value,
    count_outside,
    count_window,
    keep_window,
    open_window,
)
from treecompile.learn.routing import Shelves
from treecompile.learn.splitting import (
    NO_SPLIT,
    Totals,
    split_by_category,
    split_in_two,
    split_numbers,
)
from treecompile.learn.tally import Tally, x_log_x

UNLIMITED = 2**30
_FEW_BINS = 8
_HEAD_START = 1.5
"""Bits, for the parent's best column. Among few rows, many columns do equally well by chance."""
_LARGEST = np.finfo(np.float64).max


class Criteria(NamedTuple):
    weights: Array
    """Of one row of each class."""
    textbook: bool
    min_leaf: int
    max_depth: int
    patience: int
    """How many splits in a row may gain no more than chance would."""
    price: float
    """A node that gets no more weight wrong than this cannot pay for another leaf."""

    @property
    def for_pruning(self) -> bool:
        return self.patience < UNLIMITED


class Bench(NamedTuple):
    """One thread's working memory."""

    tally: Tally
    cells: Cells
    shelves: Shelves
    scores: Array
    """Each column's gain less its charge, at the node last searched."""
    rivals: Array


@inner
def total_up(counts: Array, criteria: Criteria, tally: Tally) -> Totals:
    """List the node's classes in the tally, heaviest first, and sum them."""
    n_classes, rows, weight, squares, bits = 0, 0, 0.0, 0.0, 0.0
    for label in range(len(counts)):
        if counts[label]:
            each = criteria.weights[label]
            total, slot = counts[label] * each, n_classes
            while slot and tally.classes[slot - 1]["total"] < total:
                tally.classes[slot] = tally.classes[slot - 1]
                slot -= 1
            share = tally.classes[slot]
            share["label"], share["weight"], share["total"] = label, each, total
            n_classes, rows, weight = n_classes + 1, rows + counts[label], weight + total
            squares += total * each
            bits -= x_log_x(total, tally.x_log_x)
    scale = x_log_x(weight, tally.x_log_x)
    # Chance gains grow with the weight of the rows that cause them.
    fee = 0.0 if criteria.textbook else squares / weight
    tie = 1e-12 * (1 + abs(scale))
    return Totals(n_classes, rows, weight, bits + scale, criteria.min_leaf, fee, tie)


@inner
def search_column(
    bins: Bins,
    index: int,
    labels: Array,
    rows: Array,
    histogram: Array,
    node: Totals,
    bench: Bench,
    exact: bool,
) -> tuple[float, float, int]:
    """The column's best gain and its charge, with that split's entries left in the tally.

    The counts come from `histogram`, unless that is empty. `exact` asks for the very threshold,
    rather than the best edge between coarse bins.
    """
    column, tally, cells = bins.columns[index], bench.tally, bench.cells
    values, coarse = bench.shelves.values, column["coarse"]
    if coarse and node.rows <= SMALL_NODE:
        gather(column, rows, values)
        count_by_value(values, labels, rows, tally, cells)
        size = tally_marked(cells, SMALL_NODE + 1, cells.low, cells.high, tally, node.n_classes)
        coarse = False
    elif len(histogram):
        size = tally_histogram(histogram, bins, index, tally, node.n_classes)
    else:
        count_column(bins, index, labels, rows, cells)
        low, high = bins.low[column["first_bin"] :], bins.high[column["first_bin"] :]
        size = tally_marked(cells, column["n_bins"], low, high, tally, node.n_classes)
    if column["coded"]:
        if node.fee:
            gain, charge = split_in_two(tally, size, node)
        else:
            gain, charge = split_by_category(tally, size, node)
        return gain, charge, size
    gain, charge = split_numbers(tally, size, node)
    crowded = 1 < size <= _FEW_BINS
    if not (coarse and (exact or crowded)):
        return gain, charge, size
    gather(column, rows, values)
    open_window(cells)
    while crowded or gain > NO_SPLIT:
        cut = size if crowded else _first_above(tally, size)
        first, last = (1, size - 1) if crowded else (cut - 1, cut)
        if last == size:
            break
        left, right = tally.entries[first], tally.entries[last]
        if not coarse and left["low"] == left["high"] and right["low"] == right["high"]:
            break
        n_kept = keep_window(values, rows, bench.shelves.rows, left["low"], right["high"], cells)
        rows = bench.shelves.rows[:n_kept]
        count_outside(tally, size, node.n_classes, first, last, cells)
        count_window(values, labels, rows, tally.entries[cut - 1]["high"], cells)
        size = tally_marked(cells, ZOOM_BINS, cells.low, cells.high, tally, node.n_classes)
        gain, finer_charge = split_numbers(tally, size, node)
        charge, coarse, crowded = max(charge, finer_charge), False, False
    return gain, charge, size


@inner
def _first_above(tally: Tally, size: int) -> int:
    entry = 1
    while entry < size and not tally.entries[entry]["branch"]:
        entry += 1
    return entry


@inner
def take_best(scores: Array, node: Totals, parents: Array, rivals: Array) -> int:
    """Rank the columns into `rivals`, and give the best or -1. Ties go to the first by name."""
    for place in range(RIVALS):
        if parents[place] >= 0:
            scores[parents[place]] += node.fee * _HEAD_START * (1 - place / RIVALS)
    for place in range(RIVALS):
        best, best_score = -1, NO_SPLIT
        for column in range(len(scores)):
            if scores[column] > best_score + node.tie:
                best, best_score = column, scores[column]
        if best >= 0:
            scores[best] = NO_SPLIT
        rivals[place] = best
    return np.int64(rivals[0])  # type: ignore[return-value]


@inner
def write_split(
    draft: Draft, node: Any, column: Any, tally: Tally, size: int, totals: Totals
) -> None:
    """Fill in a node, and its children's counts, from the branches chosen in the tally."""
    entries, first_child = tally.entries, node["first_child"]
    has_missing = entries[0]["rows"] > 0
    n_children = 0
    for entry in range(1 - has_missing, size):
        branch = entries[entry]["branch"]
        n_children = max(n_children, branch + 1)
        for slot in range(totals.n_classes):
            label = tally.classes[slot]["label"]
            draft.counts[first_child + branch, label] += tally.counts[entry, slot]
    largest, most_rows = 0, 0
    for branch in range(n_children):
        rows = 0
        for count in draft.counts[first_child + branch]:
            rows += count
        if rows >= most_rows:
            largest, most_rows = branch, rows
    added_leaf = column["open_ended"] and not totals.fee
    node["n_children"] = n_children + added_leaf
    node["other"] = n_children if added_leaf else largest
    node["missing"] = entries[0]["branch"] if has_missing else node["other"]
    node["n_ways"] = size - 1 if column["coded"] else 0
    for entry in range(node["n_ways"]):
        way = draft.ways[node["first_way"] + entry]
        way["code"], way["branch"] = entries[entry + 1]["low"], entries[entry + 1]["branch"]
    node["threshold"] = np.inf
    cut = _first_above(tally, size)
    if cut < size and not column["coded"]:
        below, above = entries[cut - 1]["high"], entries[cut]["low"]
        middle = max(below, -_LARGEST) / 2 + min(above, _LARGEST) / 2
        node["below"], node["above"] = below, above
        node["threshold"] = middle if below <= middle < above else below
