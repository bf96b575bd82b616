"""Recognises columns that name rows rather than describe them, and targets that are no classes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from treecompile.columns.schema import Label
from treecompile.columns.table import MISSING, Values
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.notices import notice

_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uuid|guid)$|^id[\W_])|[a-z](?:Id|ID)$")
_FEWEST_ROWS = 10
_FEWEST_UNNAMED = 30
_MANY_CLASSES = 30


class Spread(NamedTuple):
    """Of a column's cells that are not missing."""

    cells: int
    distinct: int
    span: float | None = None
    """For whole numbers, the greatest less the least. None for text."""


def is_identifier(name: str, spread: Spread) -> bool:
    cells, distinct, span = spread
    if cells < _FEWEST_ROWS:
        return False
    if span is None:
        return distinct >= 0.9 * cells or (distinct > cells / 2 and distinct > 100)
    if looks_named(name):
        return distinct >= 0.9 * cells
    # Measurements that crowd into so short a span would repeat.
    return cells >= _FEWEST_UNNAMED and distinct == cells and span <= 3 * cells


def looks_named(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def holds_identifiers(values: Values) -> bool:
    column, data = values.column, values.data
    if column.kind != "number":
        distinct = len(column.categories)
        many = distinct > 100 or distinct >= 0.9 * _FEWEST_ROWS
        return many and is_identifier(column.name, Spread(int((data != MISSING).sum()), distinct))
    # A fraction, or a repeat, among the first rows spares a pass over the rest.
    for numbers in (data[:100], data):
        present = numbers[~np.isnan(numbers)]
        if not (np.isfinite(present).all() and (present == present.round()).all()):
            return False
        distinct = len(pd.unique(present))
        if distinct < len(present) and not looks_named(column.name):
            return False
    span = float(present.max()) - float(present.min()) if distinct else 0.0
    return is_identifier(column.name, Spread(len(present), distinct, span))


def report_identifier(name: str) -> None:
    notice(
        f"Left out {quoted(name)} as an identifier: nearly every row has its own value. "
        "--keep overrides that."
    )


def refuse_quantity(target: str, classes: Sequence[Label], n_rows: int) -> None:
    fractions = any(isinstance(label, float) and not label.is_integer() for label in classes)
    if len(classes) > _MANY_CLASSES and (fractions or len(classes) > n_rows / 2):
        raise TreecompileError(
            f"The target {quoted(target)} has {len(classes):,} different values in {n_rows:,} "
            "rows: it looks like a quantity or an identifier, not a class. Group its values into "
            "a few classes, or name another column with --target."
        )
