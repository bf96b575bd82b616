"""Raw rows, as generated code takes them, to and from the interpreter's tables."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np

from treecompile.columns.schema import MISSING, NEW, Column
from treecompile.columns.table import Table, Values, as_floats
from treecompile.model.tree import Category

Row = tuple[Category | None, ...]
"""A value for each of the model's columns. Numbers are floats. Missing is None, NaN or ""."""

Answers = dict[str, Sequence[Any]]
"""What some code shows, such as `label` or `rule`, each with an entry for every row."""


class CodeFailed(Exception):
    """The file under test did not build, or did not answer every row."""


def new_category(column: Column) -> str:
    """Text that training did not see."""
    text = "a new value"
    while text in column.categories or text in column.spellings:
        text += "!"
    return text


def to_table(columns: Sequence[Column], rows: Sequence[Row]) -> Table:
    values = {}
    for place, column in enumerate(columns):
        cells = [row[place] for row in rows]
        if column.kind == "number":
            values[column.name] = Values(column, np.array(cells, np.float64))
            continue
        codes = column.codes() | {None: MISSING}
        values[column.name] = Values(column, np.array([codes.get(c, NEW) for c in cells], np.int32))
    return Table(values, len(rows))


def to_rows(columns: Sequence[Column], table: Table) -> list[Row]:
    """A table keeps no text for a new category, so one stands in for them all."""
    lines: list[list[Category | None]] = []
    for column in columns:
        data = table.columns[column.name].data
        if column.kind == "number":
            lines.append([None if isnan(x) else x for x in as_floats(data).tolist()])
        else:
            levels = dict(enumerate(column.levels)) | {NEW: new_category(column)}
            lines.append([levels.get(code) for code in data.tolist()])
    return list(zip(*lines, strict=True)) if lines else [()] * table.n_rows
