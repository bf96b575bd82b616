"""What a row adds to its bin or node. Sums are whole numbers, so their order never matters.

Sums have a part for each output: a class, or the one number. Where rows of classes are just
counted, that part is one lane. Otherwise it is four lanes, the last three in fixed point.
"""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inlined
from treecompile.learn.binning.cells import Array
from treecompile.learn.intrinsics import add_four

ROWS, WEIGHT, TOTAL, SQUARES = range(4)
"""The lanes: 1, w, wy and wy²."""
LANES = 4
PART_BYTES = 8 * LANES
NO_ADDENDS = np.empty((0, 0), np.int64)


class Targets(NamedTuple):
    """What each row of the table adds."""

    outputs: Array
    """The output that it adds to, or the first of several."""
    addends: Array = NO_ADDENDS
    """Its lanes, for one output after another. Without any, a row adds 1."""


def aligned_zeros(size: int) -> Array:
    """Sums in which no output's lanes straddle two cache lines."""
    room = np.zeros(size + LANES, np.int64)
    start = -room.ctypes.data % PART_BYTES // 8
    return room[start : start + size]


@inlined
def add_row(sums: Array, start: int, targets: Targets, row: int) -> None:
    """Add a row to the sums that begin at `start`."""
    n_addends = targets.addends.shape[1]
    if n_addends == 0:
        sums[np.uint64(start + targets.outputs[row])] += 1
    else:
        into = np.int64(sums.ctypes.data) + 8 * start + PART_BYTES * targets.outputs[row]
        addends = np.int64(targets.addends.ctypes.data) + 8 * n_addends * row
        for part in range(n_addends // LANES):
            add_four(into + PART_BYTES * part, addends + PART_BYTES * part)
