"""Scores of answers, from groups of rows that were given the same one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SMALLEST_PROBABILITY = 1e-15
"""Log loss takes anything less as this, so that one row cannot make it infinite."""


def auc(stated: Array, events: Array, others: Array) -> float | None:
    """The chance that an event is ranked above another row. The weights are by group."""
    if not (events.sum() and others.sum()):
        return None
    _, rank = np.unique(stated, return_inverse=True)
    events, others = np.bincount(rank, events), np.bincount(rank, others)
    return float((events * (others.cumsum() - others / 2)).sum() / events.sum() / others.sum())


def log_loss(probabilities: Array, weights: Array) -> float:
    """In nats. Both are by (group, class)."""
    surprise = -np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))
    return float((weights * surprise).sum() / weights.sum())


def cutoff_between(low: float, high: float) -> float:
    """A short decimal above `low` and at most `high`."""
    shorter = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return next((cut for cut in shorter if low < cut < high), float(high))


def accuracy(labels: Array, weights: Array) -> float:
    """`labels` is each group's answer, and `weights` is by (group, class)."""
    return float(weights[np.arange(len(labels)), labels].sum() / weights.sum())
