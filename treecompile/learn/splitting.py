"""Chooses how one column best divides a node, by information gain, from its tally alone.

Gains are in bits for the whole node: rows times the fall in entropy. A split's charge is the bits
it takes to say which of the column's possible splits it is, so that a column cannot win just by
offering many.
"""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inner
from treecompile.learn.tally import Tally, sort_by_key, sort_roughly, x_log_x

NO_SPLIT = -np.inf

# The shares of their description length that splits are charged. Neighbouring thresholds gain
# much the same, so they are fewer chances than they seem.
_THRESHOLD_SHARE, _SUBSET_SHARE = 0.5, 1.2
_IMAGINED_ROWS = 2.0
_STARTS = 3
_MANY_CATEGORIES = 48


class Totals(NamedTuple):
    """The node being split."""

    n_classes: int
    rows: int
    weight: float
    bits: float
    """Its weight times its entropy."""
    min_leaf: int
    fee: float
    """What one bit of description is charged, in bits of gain."""
    tie: float
    """Scores closer than this are equal."""


@inner
def best_cut(tally: Tally, size: int, node: Totals, subset_fee: float) -> tuple[float, float, int]:
    """The gain, charge and position of the best cut through the first `size` of `tally.order`."""
    classes, table, terms = tally.classes, tally.x_log_x, 0.0
    for slot in range(node.n_classes):
        classes[slot]["left"] = 0.0
        classes[slot]["term"] = x_log_x(classes[slot]["total"], table)
        terms += classes[slot]["term"]
    best_gain, best_charge, best_position = NO_SPLIT, 0.0, 0
    left_rows, left_weight = 0, 0.0
    for position in range(1, size):
        entry = tally.order[np.uint64(position - 1)]
        left_rows += tally.entries[entry]["rows"]
        for slot in range(node.n_classes):
            # Among many classes, most are absent from any one entry and keep their term.
            if node.n_classes <= 4 or tally.counts[entry, slot]:
                share = classes[slot]
                moved = tally.counts[entry, slot] * share["weight"]
                left = share["left"] + moved
                term = x_log_x(left, table) + x_log_x(share["total"] - left, table)
                left_weight, terms = left_weight + moved, terms + (term - share["term"])
                share["left"], share["term"] = left, term
        bits = x_log_x(left_weight, table) + x_log_x(node.weight - left_weight, table) - terms
        charge = 0.0
        if subset_fee:
            unlisted = x_log_x(float(position), table) + x_log_x(float(size - position), table)
            charge = subset_fee * (x_log_x(float(size), table) - unlisted - 2)
        better = node.bits - bits - charge > best_gain - best_charge + node.tie
        if better and min(left_rows, node.rows - left_rows) >= node.min_leaf:
            best_gain, best_charge, best_position = node.bits - bits, charge, position
    return best_gain, best_charge, best_position


@inner
def _assign(tally: Tally, size: int, cut: int) -> None:
    for position in range(size):
        tally.entries[tally.order[position]]["branch"] = position >= cut


@inner
def split_numbers(tally: Tally, n_entries: int, node: Totals) -> tuple[float, float]:
    """The best threshold, with missing values tried above it and then below it."""
    has_missing = tally.entries[0]["rows"] > 0
    size = n_entries - 1 + has_missing
    best_gain = NO_SPLIT
    for missing_first in range(1 + has_missing):
        for position in range(size):
            tally.order[position] = position + 1 - missing_first
        if has_missing and not missing_first:
            tally.order[size - 1] = 0
        gain, _, cut = best_cut(tally, size, node, 0.0)
        if gain > best_gain + node.tie:
            best_gain = gain
            _assign(tally, size, cut)
    return best_gain, _THRESHOLD_SHARE * node.fee * np.log2(max(size - 1, 1) * (1.0 + has_missing))


@inner
def split_in_two(tally: Tally, n_entries: int, node: Totals) -> tuple[float, float]:
    """The best two groups of categories.

    With two classes they lie either side of a cut through the categories sorted by class share.
    With more, each of the largest classes starts a sort, and its best cut suggests a second one.
    """
    first = 0 if tally.entries[0]["rows"] else 1
    size = n_entries - first
    simple = node.n_classes == 2 or size <= 2
    best_gain, best_charge = NO_SPLIT, 0.0
    for start in range(1 if simple else min(node.n_classes, _STARTS)):
        for slot in range(node.n_classes):
            tally.classes[slot]["lean"] = slot == start
        for again in range(1 if simple or size == 3 else 2, 0, -1):
            _sort_by_lean(tally, first, n_entries, node)
            gain, charge, cut = best_cut(tally, size, node, _SUBSET_SHARE * node.fee)
            if gain - charge > best_gain - best_charge + node.tie:
                best_gain, best_charge = gain, charge
                _assign(tally, size, cut)
            if again > 1:
                _lean_from_cut(tally, cut, node)
    return best_gain, best_charge


@inner
def _sort_by_lean(tally: Tally, first: int, n_entries: int, node: Totals) -> None:
    average = 0.0
    for slot in range(node.n_classes):
        average += tally.classes[slot]["lean"] * tally.classes[slot]["total"] / node.weight
    for entry in range(first, n_entries):
        # Imagined average rows keep rare categories from the ends of the order.
        lean, weight = 0.0, _IMAGINED_ROWS * node.fee
        for slot in range(node.n_classes):
            share = tally.counts[entry, slot] * tally.classes[slot]["weight"]
            lean += share * (tally.classes[slot]["lean"] - average)
            weight += share
        tally.keys[entry] = lean / weight
        tally.order[entry - first] = entry
    if n_entries > _MANY_CATEGORIES:
        sort_roughly(tally, first, n_entries)
    sort_by_key(tally.order, tally.keys, n_entries - first)


@inner
def _lean_from_cut(tally: Tally, cut: int, node: Totals) -> None:
    for slot in range(node.n_classes):
        share, left = tally.classes[slot], 0.0
        for position in range(cut):
            left += tally.counts[tally.order[position], slot] * share["weight"]
        share["lean"] = np.log2((share["total"] - left + 0.5) / (left + 0.5))


@inner
def split_by_category(tally: Tally, n_entries: int, node: Totals) -> tuple[float, float]:
    """Textbook ID3: a branch for each category, and one for missing values if there are any."""
    first = 0 if tally.entries[0]["rows"] else 1
    bits = 0.0
    for entry in range(first, n_entries):
        if tally.entries[entry]["rows"] < node.min_leaf:
            return NO_SPLIT, 0.0
        weight = 0.0
        for slot in range(node.n_classes):
            share = tally.counts[entry, slot] * tally.classes[slot]["weight"]
            bits -= x_log_x(share, tally.x_log_x)
            weight += share
        bits += x_log_x(weight, tally.x_log_x)
        tally.entries[entry]["branch"] = entry - 1 if entry else n_entries - 1
    return node.bits - bits if n_entries - first > 1 else NO_SPLIT, 0.0
