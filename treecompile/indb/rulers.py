"""Bins for a column of numbers that an engine can work out by arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from treecompile.learn.binning.cells import Array

STEPS = 512
_STRETCHES = 4
_SMALL_TABLE = 100_000


class Stretch(NamedTuple):
    """The numbers from `least` to `greatest`, in equal steps."""

    least: float
    greatest: float
    steps: int

    @property
    def scale(self) -> float:
        width = self.greatest - self.least
        scale = (self.steps - 0.5) / width if width > 0 else 0.0
        return scale if isfinite(scale) else 0.0


class Ruler(NamedTuple):
    """Stretches in rising order, which between them hold every value of the column."""

    stretches: tuple[Stretch, ...]

    @property
    def size(self) -> int:
        return sum(stretch.steps for stretch in self.stretches)

    def sql(self, x: str, literal: Callable[[float], str], floor: str) -> str:
        """The bin of `x`, counting from 1. It is 0 for a missing value."""
        arms, first = [], 1
        for stretch in self.stretches:
            step = str(first)
            if stretch.steps > 1 and stretch.scale:
                distance = f"({x} - {literal(stretch.least)}) * {literal(stretch.scale)}"
                step = f"{floor.format(distance)} + {first}"
            arms.append((f"WHEN {x} <= {literal(stretch.greatest)} THEN {step}", step))
            first += stretch.steps
        if len(arms) == 1 and arms[0][1] != "1":
            return f"COALESCE({arms[0][1]}, 0)"
        return f"CASE {' '.join(arm for arm, _ in arms)} ELSE 0 END"


def even(least: float, greatest: float, infinities: Sequence[float]) -> Ruler:
    finite = [Stretch(least, greatest, STEPS)] if least <= greatest else []
    if greatest - least == inf:
        finite = [Stretch(least, 0.0, STEPS // 2), Stretch(0.0, greatest, STEPS // 2)]
    return Ruler(tuple(sorted([*finite, *(Stretch(end, end, 1) for end in infinities)])))


def by_value(values: Sequence[float]) -> Ruler:
    return Ruler(tuple(Stretch(value, value, 1) for value in sorted(values)))


def crowded(rows: Array, low: Array, high: Array) -> Array:
    """The bins of several values that hold enough rows to be worth another scan."""
    share = 0.005 if rows.sum() <= _SMALL_TABLE else 0.01
    return np.asarray((low < high) & (rows > max(share * rows.sum(), 3)))


def refined(ruler: Ruler, rows: Array, low: Array, high: Array) -> Ruler:
    """From a count of the ruler's bins: the stretch with the most crowded bin becomes several.

    Only that one, because an engine spends time and memory on every arm of a CASE.
    """
    stretches = ruler.stretches
    ends = np.cumsum([stretch.steps for stretch in stretches])
    worst = int(np.searchsorted(ends, (rows * (low < high)).argmax(), side="right"))
    own = np.arange(ends[worst] - stretches[worst].steps, ends[worst])
    used = own[rows[own] > 0]
    parts = _divided(rows[used] / rows.sum(), low[used], high[used])
    return Ruler((*stretches[:worst], *parts, *stretches[worst + 1 :]))


def _divided(shares: Array, low: Array, high: Array) -> Iterator[Stretch]:
    """A stretch for each equal part of the rows, and for each bin that holds more than a part."""
    weights = np.where(low < high, shares, np.minimum(shares, 1 / STEPS))
    parts = np.ceil(np.cumsum(weights) * _STRETCHES / weights.sum())
    alone = weights > weights.sum() / _STRETCHES
    lasts = np.flatnonzero((np.diff(parts, append=inf) > 0) | alone | np.append(alone[1:], True))
    for first, last in zip((0, *(lasts[:-1] + 1)), lasts, strict=True):
        steps = max(round(STEPS * weights[first : last + 1].sum()), 16)
        yield Stretch(float(low[first]), float(high[last]), steps if low[first] < high[last] else 1)
