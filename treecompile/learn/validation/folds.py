"""How many folds there are, and which rows each holds."""

from math import ceil, inf, nextafter

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.binning.hashing import rehash
from treecompile.learn.objectives.objective import Objective

N_FOLDS = 5
TRAINING_SHARE = (N_FOLDS - 1) / N_FOLDS
"""A fold tree's share of the rows."""
LARGE_TABLE = 50_000
"""So many rows measure a score to 0.2 points, fill folds evenly, and make greedy splits sound."""
_ROWS_A_LEAF = 1000
"""Outside the commonest class. With fewer, pruning stops short of the tree that all rows give."""
_FEWEST_LEAVES, _MOST_LEAVES = 250, 2000
"""That a sample is made for. The first keeps the top splits sound; few trees pass the second."""
_SMALL_TABLE = 3000
"""Up to this many rows, cross-validation is noisy and cheap, so it is done three times."""


def folds_to_try(n_rows: int) -> int:
    """A large table measures a score well enough without holding out every fold in turn."""
    return min(N_FOLDS, ceil(LARGE_TABLE * N_FOLDS / n_rows))


def deals_to_try(n_rows: int) -> int:
    return 3 if n_rows <= _SMALL_TABLE else 1


def first_late_time(earliest: float, at_training_share: float) -> float:
    """Where the latest fifth begins. Rows of the earliest time are always learnt from."""
    return max(at_training_share, nextafter(earliest, inf))


def growing_share(objective: Objective, max_leaves: int) -> float | None:
    """The share of a very large table that chooses its splits as well as all of it would.

    None where every row counts. Limits and answers always come from all the rows.
    """
    counts = objective.counts(objective.root[0])
    informative = counts.sum() - counts.max() if len(counts) > 1 else counts.sum() / 2
    enough = _ROWS_A_LEAF * min(max(max_leaves, _FEWEST_LEAVES), _MOST_LEAVES)
    return enough / float(informative) if informative >= enough else None


def deal(units: Array, outcomes: Array, number: int) -> Array:
    """Each row's fold. Rows that share a hash in `units` stay together.

    Units are dealt in turn, in order of their whole-numbered outcomes, so that the folds are alike.
    """
    keys = rehash(units, number)
    if len(keys) > LARGE_TABLE:
        return np.asarray(keys.view(np.uint32)[1::2] % np.uint32(N_FOLDS))
    _, unit, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    folds = np.empty(len(sizes), np.int8)
    order = np.argsort(np.bincount(unit, outcomes) / sizes, kind="stable")
    folds[order] = np.arange(len(order)) % N_FOLDS
    return np.asarray(folds[unit])
