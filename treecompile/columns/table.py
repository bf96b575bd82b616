"""Typed columns in memory: what the readers give, and the learner and interpreter take."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import Column, Label

MISSING = -1
NEW = -2


@dataclass(frozen=True)
class Values:
    """One column's cells.

    Numbers are any NumPy integer or float array, with NaN for missing, and are not copied from a
    DataFrame. Text and booleans are signed integer codes into `column.levels`, `MISSING` or `NEW`.
    """

    column: Column
    data: NDArray[Any]


@dataclass(frozen=True)
class Table:
    """Rows to score, read by a model's columns."""

    columns: dict[str, Values]
    n_rows: int
    index: Any = None
    """The source DataFrame's index, if there was one."""


@dataclass(frozen=True)
class TrainingTable:
    """Rows to learn from. Rows without a target are already gone."""

    name: str | None
    features: list[Values]
    target: str
    classes: tuple[Label, ...]
    """Sorted."""
    labels: NDArray[np.int32]
    """Each row's position in `classes`."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Columns that are not among the features, each with a short reason."""


def as_floats(numbers: NDArray[Any]) -> NDArray[np.float64]:
    """Doubles that compare with every threshold as the numbers themselves do.

    A 64-bit integer that no double equals is rounded up: `x <= t` then holds just as for `x`.
    """
    floats = numbers.astype(np.float64, copy=False)
    if numbers.dtype.kind in "iu" and len(floats) and max(floats.max(), -floats.min()) >= 2**53:
        rounded_down = floats.astype(object) < numbers.astype(object)
        floats = np.where(rounded_down, np.nextafter(floats, np.inf), floats)
    return floats
