"""One column's class counts at one node: all that a split is chosen from."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inner
from treecompile.learn.columns import Array

ENTRY = np.dtype(
    [
        ("rows", "i8"),
        ("low", "f8"),
        ("high", "f8"),
        ("branch", "i8"),  # where the best split found sends these rows
    ]
)
CLASS = np.dtype(
    [
        ("label", "i8"),
        ("weight", "f8"),  # of one row
        ("total", "f8"),  # weight of all its rows at the node
        ("left", "f8"),  # weight so far to the left of a cut
        ("term", "f8"),  # x_log_x of that, plus x_log_x of the rest
        ("lean", "f8"),  # how much more at home it is on the right
    ]
)

_COUNTS = np.arange(2**16, dtype=np.float64)
_X_LOG_X = _COUNTS * np.log2(np.maximum(_COUNTS, 1))


class Tally(NamedTuple):
    """Entry 0 is for missing values and may be empty. The rest are occupied bins, ascending."""

    entries: Array
    counts: Array
    """Rows by (entry, position in `classes`)."""
    classes: Array
    """Those present at the node."""
    order: Array
    """Room to arrange the entries."""
    keys: Array
    buckets: Array
    x_log_x: Array


def new_tally(n_entries: int, n_classes: int) -> Tally:
    return Tally(
        np.empty(n_entries, ENTRY),
        np.empty((n_entries, n_classes), np.int64),
        np.empty(n_classes, CLASS),
        np.empty(n_entries, np.uint32),
        np.empty(n_entries),
        np.empty(n_entries + 1, np.uint32),
        _X_LOG_X,
    )


@inner
def x_log_x(weight: float, table: Array) -> float:
    """Entropy is made of these: n rows in classes of n1, n2, ... hold f(n) - f(n1) - ... bits."""
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(table)):
        return table[np.uint64(whole)]  # type: ignore[no-any-return]
    return weight * np.log2(weight) if weight > 0 else 0.0


@inner
def sort_roughly(tally: Tally, first: int, stop: int) -> None:
    """Order these entries by buckets of their keys, which leaves a full sort little to move."""
    keys, buckets, size = tally.keys, tally.buckets, stop - first
    least = greatest = keys[first]
    for entry in range(first, stop):
        least, greatest = min(least, keys[entry]), max(greatest, keys[entry])
        buckets[entry - first] = 0
    scale = (size - 1.5) / max(greatest - least, 1e-300)
    for entry in range(first, stop):
        buckets[np.uint32((keys[entry] - least) * scale) + 1] += 1
    for bucket in range(1, size):
        buckets[bucket] += buckets[bucket - 1]
    for entry in range(first, stop):
        own = np.uint32((keys[entry] - least) * scale)
        tally.order[buckets[own]] = entry
        buckets[own] += 1


@inner
def sort_by_key(order: Array, keys: Array, size: int) -> None:
    """Sort `order[:size]` by `keys`. A Shell sort, since NumPy's sorts allocate inside kernels."""
    gap = 1
    while gap * 4 < size:
        gap = gap * 9 // 4 + 2
    while gap > 0:
        for position in range(gap, size):
            item, hole = order[position], position
            while hole >= gap and keys[order[hole - gap]] > keys[item]:
                order[hole] = order[hole - gap]
                hole -= gap
            order[hole] = item
        gap = ((gap - 2) * 4 + 8) // 9 if gap > 1 else 0
