"""Bins for a column of numbers that an engine can work out by arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from treecompile.learn.columns import Array

STEPS = 512
_STRETCHES = 8
CROWDED = 0.01
"""The share of rows above which a bin of several values is worth dividing."""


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
    return Ruler(tuple(sorted([*finite, *(Stretch(end, end, 1) for end in infinities)])))


def by_value(values: Sequence[float]) -> Ruler:
    return Ruler(tuple(Stretch(value, value, 1) for value in sorted(values)))


def rebalanced(rows: Array, low: Array, high: Array) -> Ruler:
    """From a count of occupied bins: a stretch for each equal share of the rows.

    A bin that holds more than a share is a stretch of its own, so that it is looked into.
    """
    weights = np.where(low < high, rows, np.minimum(rows, CROWDED * rows.sum()))
    shares = np.cumsum(weights) * _STRETCHES / weights.sum()
    alone = (weights > weights.sum() / _STRETCHES) | (np.abs(low) == inf)
    ends = (np.diff(np.ceil(shares), append=inf) > 0) | alone | np.append(alone[1:], True)
    lasts = np.flatnonzero(ends)
    stretches = []
    for first, last in zip((0, *(lasts[:-1] + 1)), lasts, strict=True):
        share = weights[first : last + 1].sum() / weights.sum()
        steps = max(round(STEPS * share), 8) if low[first] < high[last] else 1
        stretches.append(Stretch(float(low[first]), float(high[last]), steps))
    return Ruler(tuple(stretches))
