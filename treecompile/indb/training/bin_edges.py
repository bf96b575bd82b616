"""Bins for a column of numbers that an engine can work out by arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from treecompile.learn.binning.cells import Array

STEPS = 512
_SEGMENTS = 4
_ARMS = 16
_SMALL_TABLE = 100_000


class Segment(NamedTuple):
    """The numbers from `least` to `greatest`, in equal steps."""

    least: float
    greatest: float
    steps: int

    @property
    def scale(self) -> float:
        width = self.greatest - self.least
        scale = (self.steps - 0.5) / width if width > 0 else 0.0
        return scale if isfinite(scale) else 0.0


class BinEdges(NamedTuple):
    """Segments in rising order, which between them hold every value of the column."""

    segments: tuple[Segment, ...]

    @property
    def size(self) -> int:
        return sum(segment.steps for segment in self.segments)

    def sql(self, x: str, literal: Callable[[float], str], floor: str) -> str:
        """The bin of `x`, counting from 1. It is 0 for a missing value."""
        arms, first = [], 1
        for segment in self.segments:
            step = str(first)
            if segment.steps > 1 and segment.scale:
                distance = f"({x} - {literal(segment.least)}) * {literal(segment.scale)}"
                step = f"{floor.format(distance)} + {first}"
            arms.append((f"{x} <= {literal(segment.greatest)}", step))
            first += segment.steps
        if len(arms) == 1 and arms[0][1] != "1":
            return f"COALESCE({arms[0][1]}, 0)"
        # An engine tries the arms in turn, so many are first narrowed down to a few.
        runs = [arms[at : at + _ARMS] for at in range(0, len(arms), _ARMS)]
        return _case([(run[-1][0], _case(run)) for run in runs] if runs[1:] else arms)


def _case(arms: Sequence[tuple[str, str]]) -> str:
    return f"CASE {' '.join(f'WHEN {test} THEN {step}' for test, step in arms)} ELSE 0 END"


def even(least: float, greatest: float, infinities: Sequence[float]) -> BinEdges:
    """The ends are NaN where there is no finite value."""
    finite = [Segment(least, greatest, STEPS)] if least <= greatest else []
    if greatest - least == inf:
        finite = [Segment(least, 0.0, STEPS // 2), Segment(0.0, greatest, STEPS // 2)]
    segments = sorted([*finite, *(Segment(end, end, 1) for end in infinities)])
    return BinEdges(tuple(segments) or (Segment(0.0, 0.0, 1),))


def by_value(values: Sequence[float]) -> BinEdges:
    return BinEdges(tuple(Segment(value, value, 1) for value in sorted(values)))


def crowded(rows: Array, low: Array, high: Array) -> Array:
    """The bins of several values that hold enough rows to be worth another scan."""
    share = 0.005 if rows.sum() <= _SMALL_TABLE else 0.01
    return np.asarray((low < high) & (rows > max(share * rows.sum(), 3)))


def refined(edges: BinEdges, rows: Array, low: Array, high: Array) -> BinEdges:
    """From a count of its bins: the segment with the most crowded bin becomes several.

    Only that one, because an engine spends time and memory on every arm of a CASE.
    """
    segments = edges.segments
    ends = np.cumsum([segment.steps for segment in segments])
    worst = int(np.searchsorted(ends, (rows * (low < high)).argmax(), side="right"))
    own = np.arange(ends[worst] - segments[worst].steps, ends[worst])
    used = own[rows[own] > 0]
    parts = _divided(rows[used] / rows.sum(), low[used], high[used])
    return BinEdges((*segments[:worst], *parts, *segments[worst + 1 :]))


def _divided(shares: Array, low: Array, high: Array) -> Iterator[Segment]:
    """A segment for each equal part of the rows, and for each bin that holds more than a part."""
    weights = np.where(low < high, shares, np.minimum(shares, 1 / STEPS))
    parts = np.ceil(np.cumsum(weights) * _SEGMENTS / weights.sum())
    alone = weights > weights.sum() / _SEGMENTS
    lasts = np.flatnonzero((np.diff(parts, append=inf) > 0) | alone | np.append(alone[1:], True))
    for first, last in zip((0, *(lasts[:-1] + 1)), lasts, strict=True):
        steps = max(round(STEPS * weights[first : last + 1].sum()), 16)
        yield Segment(float(low[first]), float(high[last]), steps if low[first] < high[last] else 1)
