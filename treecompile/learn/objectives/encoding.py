"""Weights and numbers in fixed point, so that their sums are exact in any order and any engine."""

from typing import NamedTuple

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import (
    LANES,
    ROWS,
    SQUARES,
    TOTAL,
    WEIGHT,
    Targets,
    aligned_zeros,
)

WEIGHT_STEPS = 2.0**30
"""Weights are first rounded to this many steps of the heaviest, so that their scale is moot."""


class Encoding(NamedTuple):
    n_classes: int
    """0 where the target is a number."""
    n_rows: int
    heaviest: float | None = None
    """The greatest weight, if rows have weights."""
    dispersion: float = 1.0
    """The mean squared weight over the squared mean weight."""
    least: float = 0.0
    greatest: float = 0.0
    """Of the target, if it is a number."""

    @property
    def lanes(self) -> int:
        return 1 if self.n_classes and self.heaviest is None else LANES

    @property
    def width(self) -> int:
        return max(self.n_classes, 1) * self.lanes

    @property
    def one(self) -> float:
        """What stands for 1: as large as lets all the rows add up, several times, in 63 bits."""
        return 2.0 ** min(60 - self.n_rows.bit_length(), 50)

    @property
    def centre(self) -> float:
        return self.least / 2 + self.greatest / 2

    @property
    def radius(self) -> float:
        """The learner sees (y - centre) / radius, which lies between -1 and 1."""
        return self.greatest / 2 - self.least / 2 or 1.0

    def shares(self, weights: Array | None) -> Array | float:
        """Of the heaviest row's weight."""
        if weights is None or self.heaviest is None:
            return 1.0
        return np.rint(weights / self.heaviest * WEIGHT_STEPS) / WEIGHT_STEPS

    def targets(self, labels: Array, weights: Array | None) -> Targets:
        outputs = labels.astype(np.uint16) if self.n_classes else np.zeros(len(labels), np.uint16)
        if self.lanes == 1:
            return Targets(outputs)
        addends = aligned_zeros(len(labels) * LANES).reshape(-1, LANES)
        weight = self.shares(weights) * self.one
        addends[:, ROWS], addends[:, WEIGHT] = 1, np.rint(weight)
        if not self.n_classes:
            scaled = (labels - self.centre) / self.radius
            addends[:, TOTAL] = np.rint(total := weight * scaled)
            addends[:, SQUARES] = np.rint(total * scaled)
        return Targets(outputs, addends)


def dispersion(mean: float, mean_square: float) -> float:
    """Rounded, since floats add up a little differently in another order."""
    return round(mean_square / mean**2, 2)


def encoding_of(labels: Array, n_classes: int, weights: Array | None) -> Encoding:
    encoding = Encoding(n_classes, len(labels))
    if weights is not None and weights.min() < (heaviest := float(weights.max())):
        shares = weights / heaviest
        spread = dispersion(float(shares.mean()), float((shares * shares).mean()))
        encoding = encoding._replace(heaviest=heaviest, dispersion=spread)
    if n_classes:
        return encoding
    return encoding._replace(least=float(labels.min()), greatest=float(labels.max()))
