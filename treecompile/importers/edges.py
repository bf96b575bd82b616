"""Where, among the doubles, a monotone function crosses a value."""

import sys
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Curve = Callable[[Doubles], Doubles]
"""Rises or falls over one interval, and is NaN outside it."""

LARGEST = sys.float_info.max
_SIZES = 10.0 ** np.arange(-9, 19)
_TRIED = np.concatenate([-_SIZES, [0.0], _SIZES])


def last_alike(
    passes: Callable[[Doubles], NDArray[np.bool_]], low: Doubles, high: Doubles
) -> Doubles:
    """For each pair, the largest double up to `high` that passes or fails as `low` does."""
    first, start, stop = passes(low), _ranks(low), _ranks(high)
    start = np.where(passes(high) == first, stop, start)
    while (start + 1 < stop).any():
        middle = (start >> 1) + (stop >> 1) + (start & stop & 1)
        alike = passes(_doubles(middle)) == first
        start, stop = np.where(alike, middle, start), np.where(alike, stop, middle)
    return _doubles(start)


def domain(curve: Curve) -> tuple[float, float]:
    """The least and the greatest double at which the curve is a number."""
    inside = _TRIED[~np.isnan(curve(_TRIED))][:1]
    if not len(inside):
        return -LARGEST, LARGEST
    end = np.array([LARGEST])
    high = last_alike(lambda x: np.isnan(curve(x)), inside, end)
    low = -last_alike(lambda x: np.isnan(curve(-x)), -inside, end)
    return float(low[0]), float(high[0])


def crossings(curve: Curve, values: Sequence[float], within: tuple[float, float]) -> list[float]:
    """For each value, the last double before `curve(x) <= value` changes, or the domain's end."""
    limits = np.array(values, np.float64)
    low, high = (np.full(len(limits), end) for end in within)
    found: list[float] = last_alike(lambda x: curve(x) <= limits, low, high).tolist()
    return found


def _ranks(doubles: Doubles) -> NDArray[np.int64]:
    """Neighbouring doubles have neighbouring ranks."""
    sizes = np.abs(doubles).view(np.int64)
    return np.where(doubles < 0, -sizes, sizes)


def _doubles(ranks: NDArray[np.int64]) -> Doubles:
    return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))
