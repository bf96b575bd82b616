"""Two ways to send a block of rows down trees that are laid out as arrays, neither branching."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import NEW
from treecompile.kernels import inner, kernel

# One node. `exits` is where its run of next nodes starts: for a threshold they are
# (at most, above, missing), and for groups (new, missing, level 0, level 1, ...).
# An exit to a leaf holds `~position`, so that its sign tells a row to stop.
# `few` is the run's length where groups have two branches and one bit for each exit fits in 64.
STEP = np.dtype(
    [("threshold", "f8"), ("exits", "u4"), ("slot", "u2"), ("coded", "?"), ("few", "u1")],
    align=True,
)
NO_EXITS = 2**32 - 1


@kernel
def descend(
    steps: NDArray[Any],
    exits: NDArray[np.int32],
    block: NDArray[np.float64],
    nodes: NDArray[np.int32],
    moving: NDArray[np.uint32],
) -> None:
    """Set `nodes` to each row's leaf. `block` has a line for each slot; `moving` is scratch."""
    for row in range(len(nodes)):
        nodes[row], moving[row] = 0, row
    n_moving = len(nodes) if len(exits) else 0
    while n_moving:
        still_moving = 0
        for position in range(n_moving):
            row = moving[position]
            step = steps[np.uint32(nodes[row])]
            value = block[step["slot"], row]
            if step["coded"]:
                way = np.int64(value) - NEW
            else:
                way = (value > step["threshold"]) + 2 * (value != value)
            node = exits[np.uint64(step["exits"] + way)]
            nodes[row] = node
            moving[np.uint32(still_moving)] = row
            still_moving += node >= 0
        n_moving = still_moving
    for row in range(len(nodes)):
        nodes[row] = max(nodes[row], ~nodes[row])


@inner
def _position(way: int) -> np.uint8:
    return np.uint8(max(way, ~way))


@inner
def _by_threshold(
    values: NDArray[Any], threshold: float, ways: NDArray[Any], here: np.uint8, nodes: NDArray[Any]
) -> None:
    low, high = _position(ways[0]), _position(ways[1])
    if ways[2] == ways[0]:
        for row in range(len(nodes)):
            onward = high if values[row] > threshold else low
            nodes[row] = onward if nodes[row] == here else nodes[row]
    else:
        for row in range(len(nodes)):
            onward = low if values[row] <= threshold else high
            nodes[row] = onward if nodes[row] == here else nodes[row]


@inner
def _by_bits(codes: NDArray[Any], ways: NDArray[Any], here: np.uint8, nodes: NDArray[Any]) -> None:
    usual = other = _position(ways[0])
    bits = 0
    for at in range(len(ways)):
        if ways[at] != ways[0]:
            bits, other = bits | 1 << at, _position(ways[at])
    for row in range(len(nodes)):
        onward = other if bits >> (np.int32(codes[row]) - NEW) & 1 else usual
        nodes[row] = onward if nodes[row] == here else nodes[row]


@kernel
def sweep(
    steps: NDArray[Any],
    exits: NDArray[np.int32],
    scores: NDArray[np.float64],
    starts: NDArray[np.int64],
    block: NDArray[np.float64],
    nodes: NDArray[np.uint8],
    totals: NDArray[np.float64],
) -> None:
    """Add small trees' scores to `totals`, a line for each. A tree's `starts` are its first step,
    exit and total. Every row meets every split, in loops that the processor runs 32 rows at a time.
    """
    for tree in range(len(starts) - 1):
        first, first_exit, first_total = starts[tree]
        nodes[:] = 0
        for index in range(starts[tree + 1, 0] - first):
            step, here = steps[first + index], np.uint8(index)
            if step["exits"] == NO_EXITS:
                continue
            values, ways = block[step["slot"]], exits[first_exit + step["exits"] :]
            if step["few"]:
                _by_bits(values, ways[: step["few"]], here, nodes)
            elif step["coded"]:
                for row in range(len(nodes)):
                    way = _position(ways[np.uint32(np.int32(values[row]) - NEW)])
                    nodes[row] = way if nodes[row] == here else nodes[row]
            else:
                _by_threshold(values, step["threshold"], ways, here, nodes)
        for offset in range(len(scores)):
            line, own = totals[first_total + offset], scores[offset, first:]
            for row in range(len(nodes)):
                line[row] += own[nodes[row]]
