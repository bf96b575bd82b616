"""ID3's loop: take a node, split it on the best column, and queue its children."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inner, kernel
from treecompile.learn.binning import Bins
from treecompile.learn.columns import Array
from treecompile.learn.counting import count_all
from treecompile.learn.draft import RIVALS, Draft
from treecompile.learn.routing import divide
from treecompile.learn.search import (
    Bench,
    Criteria,
    search_column,
    take_best,
    total_up,
    write_split,
)
from treecompile.learn.splitting import NO_SPLIT

ANY_COLUMN = -1
_CHANCE = 0.75
"""A split that gains less than this share of its charge has stalled."""

PROGRESS = np.dtype([("n_nodes", "i8"), ("n_ways", "i8"), ("n_waiting", "i8")])
TASK = np.dtype([("node", "i8"), ("shelf", "i2"), ("counted", "?")], align=True)


class Histograms(NamedTuple):
    """Counts of every column at once, kept for large nodes so that a child can subtract."""

    shelves: Array
    starts: Array
    min_rows: int


@inner
def is_open(draft: Draft, index: int, criteria: Criteria) -> bool:
    """Whether the criteria let a node be split."""
    rows, weight, heaviest = 0, 0.0, 0.0
    for label in range(len(criteria.weights)):
        share = draft.counts[index, label] * criteria.weights[label]
        rows += draft.counts[index, label]
        weight, heaviest = weight + share, max(heaviest, share)
    roomy = draft.nodes[index]["depth"] < criteria.max_depth and rows >= 2 * criteria.min_leaf
    return roomy and weight - heaviest > criteria.price


@inner
def split_node(
    bins: Bins,
    labels: Array,
    criteria: Criteria,
    draft: Draft,
    index: int,
    histogram: Array,
    column: int,
    progress: Array,
    bench: Bench,
) -> bool:
    """Split a leaf on the given column, or on the best, unless no split will do."""
    node, used = draft.nodes[index], progress[0]
    rows = draft.rows[node["start"] : node["stop"]]
    totals = total_up(draft.counts[index], criteria, bench.tally)
    n_columns, rivals = len(bins.columns), bench.rivals
    for place in range(RIVALS):
        rivals[place] = node["rivals"][place]
    gain, charge, size = NO_SPLIT, 0.0, 0
    # The last turn searches the winner again, exactly, and leaves its split in the tally.
    for turn in range(0 if column == ANY_COLUMN else n_columns, n_columns + 1):
        last = turn == n_columns
        if last and column == ANY_COLUMN:
            column = take_best(bench.scores, totals, node["rivals"], rivals)
            if column == ANY_COLUMN:
                return False
        gain, charge, size = search_column(
            bins, column if last else turn, labels, rows, histogram, totals, bench, last
        )
        if not last:
            bench.scores[turn] = gain - charge
    charge += totals.fee * np.log2(n_columns)
    stalls = node["stalls"] + 1 if gain < charge * _CHANCE else 0
    if gain == NO_SPLIT or stalls > criteria.patience:
        return False
    node["column"], node["charge"] = column, charge
    node["first_child"], node["first_way"] = used["n_nodes"], used["n_ways"]
    write_split(draft, node, bins.columns[column], bench.tally, size, totals)
    for child in draft.nodes[used["n_nodes"] : used["n_nodes"] + node["n_children"]]:
        child["depth"], child["stalls"] = node["depth"] + 1, stalls
        for place in range(RIVALS):
            child["rivals"][place] = node["rivals"][place] = rivals[place]
    used["n_nodes"] += node["n_children"]
    used["n_ways"] += node["n_ways"]
    return True


@kernel
def grow(
    bins: Bins,
    labels: Array,
    criteria: Criteria,
    draft: Draft,
    root_column: int,
    waiting: Array,
    progress: Array,
    bench: Bench,
    histograms: Histograms,
    room: tuple[int, int],
) -> None:
    """Split waiting nodes until none is left, or the draft has less `room` (nodes, ways) left."""
    used = progress[0]
    while used["n_waiting"] and len(draft.nodes) - used["n_nodes"] >= room[0]:
        if len(draft.ways) - used["n_ways"] < room[1]:
            return
        used["n_waiting"] -= 1
        task = waiting[used["n_waiting"]]
        index, shelf, counted = task["node"], task["shelf"], task["counted"]
        if not is_open(draft, index, criteria):
            continue
        node = draft.nodes[index]
        rows = draft.rows[node["start"] : node["stop"]]
        column = root_column if index == 0 else ANY_COLUMN
        large = len(rows) >= histograms.min_rows and column == ANY_COLUMN
        histogram = histograms.shelves[shelf]
        if large and not counted:
            count_all(bins, labels, rows, histogram, histograms.starts)
        usable = histogram if large else histogram[:0]
        if not split_node(bins, labels, criteria, draft, index, usable, column, progress, bench):
            continue
        divide(bins.columns, draft, index, bench.shelves)
        queued = waiting[used["n_waiting"] : used["n_waiting"] + node["n_children"]]
        used["n_waiting"] += len(queued)
        for branch in range(len(queued)):
            task = queued[branch]
            task["node"], task["shelf"], task["counted"] = (
                node["first_child"] + branch,
                shelf,
                False,
            )
        if large and len(queued) == 2:
            _count_by_subtraction(bins, labels, criteria, draft, queued, histograms)


@inner
def _count_by_subtraction(
    bins: Bins, labels: Array, criteria: Criteria, draft: Draft, pair: Array, histograms: Histograms
) -> None:
    """Count the smaller child, to be grown first; the larger is its parent less that."""
    left, right = draft.nodes[pair[0]["node"]], draft.nodes[pair[1]["node"]]
    if left["stop"] - left["start"] < right["stop"] - right["start"]:
        pair[0]["node"], pair[1]["node"] = pair[1]["node"], pair[0]["node"]
    larger, smaller = draft.nodes[pair[0]["node"]], draft.nodes[pair[1]["node"]]
    worthwhile = larger["stop"] - larger["start"] >= histograms.min_rows
    if worthwhile and is_open(draft, pair[0]["node"], criteria):
        pair[1]["shelf"] += 1
        whole, part = histograms.shelves[pair[0]["shelf"]], histograms.shelves[pair[1]["shelf"]]
        rows = draft.rows[smaller["start"] : smaller["stop"]]
        count_all(bins, labels, rows, part, histograms.starts)
        for cell in range(len(whole)):
            whole[cell] -= part[cell]
        pair[0]["counted"] = pair[1]["counted"] = True
