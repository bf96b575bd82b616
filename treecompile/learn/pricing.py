"""Chooses the price of a leaf by cross-validation."""

from collections.abc import Sequence

import numpy as np

from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.ground import N_FOLDS, Trial
from treecompile.learn.pruning import bits, cheapest, errors, labels_of, leaves_kept
from treecompile.learn.search import Criteria

DOUBLING = 0.007
"""The accuracy that twice as many rules must add to be worth reading."""
_STANDARD_ERRORS = 0.45
_FEW_RULES = 8
"""Added to the count of rules, because four are hardly more to read than two."""
LOWEST_PRICE = 0.35
_STEP = 2 ** (1 / 3)
_SMOOTHING = 2.5
"""In steps. Held-out errors jump about from one price to the next, mostly by luck."""

_DEAREST = 1e15
"""A price that no leaf can earn, and that can still be added up."""
TRIAL_SHARE = (N_FOLDS - 1) / N_FOLDS
"""A trial's share of the rows, and so of the price."""


def choose_price(grown: Draft, trials: Sequence[Trial], criteria: Criteria) -> float:
    """In training errors per leaf, for a draft of all the rows."""
    if not trials or not _beats_chance(grown, criteria):
        return _DEAREST
    n_steps = int(np.log(max(errors(grown, criteria)[0], 1) / LOWEST_PRICE) / np.log(_STEP)) + 6
    steps = np.arange(n_steps)
    prices = LOWEST_PRICE * _STEP**steps
    wrong, leaves = np.mean([_curve(trial, criteria, prices) for trial in trials], axis=0)
    held_out = np.mean([trial.held_out[0] @ criteria.weights for trial in trials])
    blur = np.exp(-0.5 * ((steps[:, None] - steps) / _SMOOTHING) ** 2)
    smoothed = (blur * wrong).sum(axis=1) / blur.sum(axis=1)
    doubling = _doubling(wrong.min() / held_out, wrong[-1] / held_out, grown.counts[0].sum())
    loss = (smoothed / held_out + doubling * np.log2(leaves + _FEW_RULES)).round(9)
    return float(prices[::-1][loss[::-1].argmin()]) / TRIAL_SHARE


def _doubling(least: float, guessing: float, n_rows: int) -> float:
    """The accuracy that twice as many rules must add, given the best error and a lone leaf's."""
    doubt = _STANDARD_ERRORS * np.sqrt(least * (1 - least) / n_rows)
    # Less is asked where little can be won: a rare class, a flawless tree, or very many classes.
    return float(min(DOUBLING + doubt, guessing / 20, least + DOUBLING / 5, (1 - least) / 40))


def held_out_errors(trial: Trial, criteria: Criteria, weighted: bool) -> Array:
    """The held-out weight that each node gets wrong as a leaf."""
    counts = trial.held_out * criteria.weights if weighted else trial.held_out
    right = counts[np.arange(len(counts)), labels_of(trial.draft, criteria)]
    return counts.sum(axis=1) - right  # type: ignore[no-any-return]


def _curve(trial: Trial, criteria: Criteria, prices: Array) -> Array:
    """Held-out errors, and leaves, at each price."""
    draft, held_out = trial.draft, held_out_errors(trial, criteria, weighted=True)
    wrong, free = errors(draft, criteria), np.zeros(len(draft.nodes))
    curve = np.empty((2, len(prices)))
    for step, price in enumerate(prices.tolist()):
        leaves = leaves_kept(draft, cheapest(draft, wrong, free, price)[1])
        curve[0, step:], curve[1, step:] = held_out[leaves].sum(), len(leaves)
        if len(leaves) == 1:
            break
    return curve


def _beats_chance(draft: Draft, criteria: Criteria) -> bool:
    """Whether some pruning gains clearly more than it is charged. On noise, folds can get lucky."""
    charges = 1.5 * draft.nodes["charge"] + np.count_nonzero(draft.counts, axis=1)
    charges[0] += 2
    return bool(cheapest(draft, bits(draft, criteria), charges, 0.0)[1][0])
