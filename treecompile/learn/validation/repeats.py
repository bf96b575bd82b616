"""Tells copies of rows, which would flatter every score, from repeats that new rows would share."""

from math import inf, prod
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.validation.folds import FEWEST_ROWS

SAMPLE_ROWS = 50_000
"""Repeats are judged on about this many rows, chosen so that equal ones come together."""
ONCE = 2**30
"""As a number of copies: more than any row has, so that one of each is kept."""

_FEW_REPEATS = 0.1
"""Of a class's rows. Fewer move no rate much, and are only held out together."""
_FEWEST_FOR_A_PATTERN = 10
"""Different rows, whose numbers of repeats would hardly share a factor by chance."""
_MOSTLY_SEEN = 0.8
"""If so large a share of the rows repeats another, a new row will as a rule have been seen."""
_MANY_REPEATS = 10
"""Of each row on average. Resampling does not make so many; a short list of possible rows does."""
_NATURAL_CONFLICTS = 0.15
"""Copies agree on the outcome. Real repeats differ at least this share as often as any rows do."""
_MOST_TWIN_COLUMNS = 40


class Repeats(NamedTuple):
    are_real: bool = False
    """Whether equal rows may be held out apart, since new rows would repeat them too."""
    copies: Array | None = None
    """By class: how many equal rows stand for one."""


class RepeatedRows(Protocol):
    bins: Bins

    def repeats(self) -> pd.DataFrame:
        """Of a sample's different rows, `n` have this `label`, occur this many `times`, and share
        their predictors with `alike` rows in all. Where the target is a number, the label is 0.
        """

    def twin_share(self, column: int) -> float:
        """Of the different rows that repeat, the share that equal another but for this column."""


def judge_repeats(rows: RepeatedRows, n_classes: int) -> Repeats:
    found = rows.repeats()
    label, times, alike, n = (
        found[name].to_numpy(np.int64) for name in ("label", "times", "alike", "n")
    )

    def by_class(amounts: Array) -> Array:
        return np.bincount(label, amounts, max(n_classes, 1))

    totals, different = by_class(n * times), by_class(n)
    if not n.sum() or (totals - different <= _FEW_REPEATS * totals).all():
        return Repeats()
    conflicts = (n * times * (alike - times) / np.maximum(alike - 1, 1)).sum()
    by_chance = (n * times)[alike > 1].sum() * (
        1 - (totals**2).sum() / totals.sum() ** 2 if n_classes else 1
    )
    has_conflicts = conflicts > _NATURAL_CONFLICTS * by_chance
    fills_the_space = 2 * (n * times / alike).sum() >= _possible_rows(rows.bins)
    if fills_the_space and not conflicts:
        return Repeats(are_real=True)
    factors = np.ones(len(totals), np.int64)
    if n.sum() >= FEWEST_ROWS or not conflicts:
        factors *= np.gcd.reduce(times)
        for at in np.flatnonzero(different >= _FEWEST_FOR_A_PATTERN):
            factors[at] = np.gcd.reduce(times[label == at])
    copies = factors if factors.max() > 1 else None
    seen = by_class(n * times * (alike > factors[label])) >= _MOSTLY_SEEN * totals
    are_many = (totals / factors).sum() >= _MANY_REPEATS * n.sum()
    if fills_the_space or (seen.all() and (has_conflicts or are_many)):
        return Repeats(True, copies)
    if has_conflicts or _have_twins(rows):
        return Repeats(False, copies)
    return Repeats(False, np.full(len(totals), ONCE))


def _possible_rows(bins: Bins) -> float:
    return prod(
        _possible_values(bins.high[start + 1 : start + n_bins])
        for start, n_bins in bins.columns[["first_bin", "n_bins"]].tolist()
    )


def _possible_values(values: Array) -> float:
    """A new row's number could lie between any two of many, unless they are consecutive."""
    values = values[~np.isnan(values)]
    if len(values) < FEWEST_ROWS:
        return float(max(len(values), 1))
    is_whole = np.isfinite(values).all() and (values == values.round()).all()
    return float(values[-1]) - float(values[0]) + 1 if is_whole else inf


def _have_twins(rows: RepeatedRows) -> bool:
    """Rows that repeat by themselves mostly also have near twins. Copies of rare rows have none."""
    sizes, lonely = rows.bins.columns["n_bins"], 1.0
    for column in np.argsort(-sizes, kind="stable")[:_MOST_TWIN_COLUMNS] if len(sizes) > 1 else ():
        lonely *= 1 - rows.twin_share(int(column))
        if lonely < 0.5:
            return True
    return False
