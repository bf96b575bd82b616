"""Typed columns in memory: what the readers give, and the learner and interpreter take."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import MISSING, Column, Label
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.files.values.numbers import as_floats as as_floats


@dataclass(frozen=True)
class Values:
    """One column's cells.

    Numbers are any NumPy integer or float array, with NaN for missing, and are not copied from a
    DataFrame. Text and booleans are signed integer codes into `column.levels`, `MISSING` or `NEW`.
    """

    column: Column
    data: NDArray[Any]

    def is_missing(self) -> NDArray[np.bool_]:
        is_number = self.column.kind == "number"
        return np.asarray(np.isnan(self.data) if is_number else self.data == MISSING)


@dataclass(frozen=True)
class Table:
    """Rows to score, read by a model's columns."""

    columns: dict[str, Values]
    n_rows: int
    index: Any = None
    """The source DataFrame's index, if there was one."""


class Stray(NamedTuple):
    """The first word among a column's numbers. All such cells were read as missing."""

    place: str
    """The table, row and column."""
    text: str
    rows: int
    allowed: bool
    """The user has said that they are missing."""

    def error(self, problem: str) -> TreecompileError:
        return TreecompileError(f"{self.place} holds {quoted(self.text)}, {problem}")


@dataclass(frozen=True)
class TrainingTable:
    """Rows to learn from. Rows without a target are already gone."""

    name: str | None
    features: list[Values]
    """In the table's order. Text with no categories has the code 0 for any value at all."""
    target: str
    classes: tuple[Label, ...]
    """Sorted. Empty where the target is a number."""
    labels: NDArray[Any]
    """Each row's position in `classes`, as int32, or its number, as float64."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Columns that are not among the features, each with a short reason."""
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None
    """Codes that do not depend on the order of rows, or `MISSING`."""
    group: str | None = None
    times: NDArray[np.float64] | None = None
    strays: dict[str, Stray] = field(default_factory=dict)
