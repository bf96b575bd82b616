"""Tells copies of rows, which would flatter every score, from repeats that new rows would share."""

from math import inf, prod
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.model.training import FEWEST_ROWS

SAMPLE_ROWS = 50_000
"""Repeats are judged on about this many rows, chosen so that equal ones come together."""
_UNEVEN = 0.02
"""A sample that is further from its share of the rows has missed, or caught, a common row."""
_FEWEST_DIFFERENT = 1000
_COMMON_SHARE, _COMMON_ROWS = 0.02, 30
"""Predictors that so many rows share, as idle customers do, are what new rows will have too."""
ONCE = 2**30
"""More rows than are ever equal. As a number of copies, it keeps one of each."""

_FEW_REPEATS = 0.1
"""Of a class's rows. Fewer move no rate much, and are only held out together."""
_FEWEST_FOR_A_PATTERN = 10
"""Different rows, whose numbers of repeats would hardly share a factor by chance."""
_FEW_ALONE = 0.25
"""Of a class's different rows. A smaller class does not by itself repeat more than a larger."""
_MOSTLY_SEEN = 0.8
"""If so large a share of the rows repeats another, a new row will as a rule have been seen."""
_MANY_REPEATS = 10
"""Of each row on average. Resampling does not make so many; a short list of possible rows does."""
_NATURAL_CONFLICTS = 0.15
"""Copies agree on the outcome. Real repeats differ at least this share as often as any rows do."""
_MOST_TWIN_COLUMNS = 40
"""Each takes a pass over the table."""


class Repeats(NamedTuple):
    real_from: int = ONCE
    """Where so many rows have equal predictors, new rows will too. They are held out apart."""
    copies: Array | None = None
    """How many equal rows stand for one: by class, first among other rows and then among those."""


class RepeatedRows(Protocol):
    @property
    def bins(self) -> Bins: ...

    def repeats(self, one_in: int) -> pd.DataFrame:
        """Of about one in so many different rows, `n` have this `label`, occur this many `times`,
        and share their predictors with `alike` rows in all. For a number, the label is 0.
        """

    def twin_share(self, column: int) -> float:
        """Of the different rows that repeat, the share that equal another but for this column."""


class _Sample:
    """The different rows of a sample, `n` of each kind."""

    def __init__(self, found: pd.DataFrame, n_classes: int) -> None:
        self.label, self.times, self.alike, self.n = (
            found[name].to_numpy(np.int64) for name in ("label", "times", "alike", "n")
        )
        self.n_classes, self.rows = n_classes, self.n * self.times
        self.totals, self.different = self.by_class(self.rows), self.by_class(self.n)

    def by_class(self, amounts: Array) -> Array:
        return np.bincount(self.label, amounts, max(self.n_classes, 1))

    def usual_times(self) -> int:
        """The median of a different row's repeats, in the class where that is greatest."""
        classes = (self.label == at for at in np.flatnonzero(self.different))
        return max(int(np.median(self.times[own].repeat(self.n[own]))) for own in classes)

    def conflicts(self) -> float:
        """How often rows with equal predictors differ in outcome, against how often any do."""
        differing = (self.rows * (self.alike - self.times) / np.maximum(self.alike - 1, 1)).sum()
        shares = self.totals / self.totals.sum()
        by_chance = self.rows[self.alike > 1].sum() * (1 - shares @ shares * bool(self.n_classes))
        return float(differing / by_chance) if differing else 0.0

    def copies(self) -> Array:
        """By class: the factor that all its repeats share, or `ONCE` if it alone was resampled."""
        copies = np.full(len(self.totals), np.gcd.reduce(self.times))
        alone = self.by_class(self.n * (self.times == copies[0])) / np.maximum(self.different, 1)
        others_are_alone = alone[self.different.argmax()] > 2 * _FEW_ALONE
        for at in np.flatnonzero(self.different >= _FEWEST_FOR_A_PATTERN):
            factor = np.gcd.reduce(self.times[self.label == at])
            is_resampled = factor == 1 and others_are_alone and alone[at] < _FEW_ALONE
            copies[at] = ONCE if is_resampled else factor
        return copies


def sampled_one_in(n_rows: int) -> int:
    return max(n_rows // SAMPLE_ROWS, 1)


def judge_repeats(rows: RepeatedRows, n_rows: int, n_classes: int) -> Repeats:
    found = rows.repeats(one_in := sampled_one_in(n_rows))
    is_uneven = abs(found["n"] @ found["times"] * one_in / n_rows - 1) > _UNEVEN
    if one_in > 1 and (is_uneven or found["n"].sum() < _FEWEST_DIFFERENT):
        found = rows.repeats(one_in := 1)
    sample = _Sample(found, n_classes)
    are_real, copies = _verdict(rows, sample, one_in)
    common = max(int(_COMMON_SHARE * n_rows), _COMMON_ROWS, _MANY_REPEATS * sample.usual_times())
    real_from, of_real = 1 if are_real else ONCE, copies
    if not are_real and sample.alike.min() < common <= sample.alike.max():
        rest = _Sample(found[found["alike"] < common], n_classes)
        real_from, copies = common, _verdict(rows, rest, one_in)[1]
        # Of a common row, resampling made as many copies as it did of any other.
        on_average = np.rint(rest.totals / np.maximum(rest.different, 1)).clip(1).astype(np.int64)
        of_real = np.where(copies == ONCE, on_average, copies)
    return Repeats(real_from, np.array([copies, of_real]) if copies.max() > 1 else None)


def _verdict(rows: RepeatedRows, sample: _Sample, one_in: int) -> tuple[bool, Array]:
    """Whether the repeats are real, and by class how many equal rows stand for one."""
    totals, n_different = sample.totals, sample.n.sum()
    no_copies = np.ones(len(totals), np.int64)
    if (totals - sample.different <= _FEW_REPEATS * totals).all():
        return False, no_copies
    conflicts = sample.conflicts()
    fills_the_space = 2 * one_in * (sample.rows / sample.alike).sum() >= _possible_rows(rows.bins)
    # In a short table of counts, a common factor is chance or rounding.
    if (fills_the_space and not conflicts) or (conflicts and n_different < FEWEST_ROWS):
        return True, no_copies
    copies = sample.copies()
    seen = sample.by_class(sample.rows * (sample.alike > copies[sample.label]))
    look_real = conflicts > _NATURAL_CONFLICTS
    are_many = (totals / copies).sum() >= _MANY_REPEATS * n_different
    if fills_the_space or ((seen >= _MOSTLY_SEEN * totals).all() and (look_real or are_many)):
        return True, copies
    return False, copies if look_real or _have_twins(rows) else no_copies * ONCE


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
