"""Weights by value, in bounded memory."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]

_MOST_VALUES = 250_000
"""Beyond this, neighbours are merged, which moves a rank by about one part in this many."""


class Spectrum:
    def __init__(self, width: int) -> None:
        self._parts = [(np.empty(0), np.empty((width, 0)))]

    def add(self, values: Array, *weights: Array) -> None:
        self._parts.append(_by_value(values, weights))
        if sum(len(values) for values, _ in self._parts) > 2 * _MOST_VALUES:
            values, totals = self.totals()
            if len(values) > _MOST_VALUES:
                mass = totals.sum(axis=0)
                step = (mass.cumsum() - mass / 2) * (_MOST_VALUES / mass.sum()) // 1
                _, (moments, *merged) = _by_value(step, [values * mass, *totals])
                totals = np.array(merged)
                values = moments / totals.sum(axis=0)
            self._parts = [(values, totals)]

    def totals(self) -> tuple[Array, Array]:
        """The values that have any weight, rising, and a line for each kind of weight."""
        values, weights = zip(*self._parts, strict=True)
        distinct, totals = _by_value(np.concatenate(values), np.hstack(weights))
        order = distinct.argsort()
        order = order[totals.sum(axis=0)[order] > 0]
        return distinct[order], totals[:, order]


def _by_value(values: Array, weights: Any) -> tuple[Array, Array]:
    codes, distinct = pd.factorize(values)
    return distinct, np.array([np.bincount(codes, each, len(distinct)) for each in weights])
