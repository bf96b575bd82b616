"""Lets a kernel read the table's columns where they lie, whatever their number or dtype."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import MISSING, Column
from treecompile.columns.table import Values, as_floats
from treecompile.kernels import inner
from treecompile.learn.intrinsics import load

Array = NDArray[Any]

COLUMN = np.dtype(
    [
        ("address", "i8"),
        ("stride", "i8"),
        ("format", "i8"),
        ("first_bin", "i8"),  # among all columns' bins; a column's bin 0 is for missing values
        ("n_bins", "i8"),
        ("categorical", "?"),  # split into groups, not at a threshold
        ("open_ended", "?"),  # new categories can turn up
        ("coarse", "?"),  # a bin may hold several values
    ],
    align=True,
)
_FORMATS = [np.dtype(name) for name in ("f8", "f4", "i8", "i4", "i2", "i1")]


def is_categorical(column: Column) -> bool:
    """An ordered column is learnt as a number: its level's position."""
    return column.kind != "number" and not column.ordered


def describe(schema: Sequence[Column]) -> Array:
    columns = np.zeros(len(schema), COLUMN)
    columns["categorical"] = [is_categorical(column) for column in schema]
    columns["open_ended"] = [column.kind == "text" and not column.ordered for column in schema]
    return columns


def readable(values: Values) -> Array:
    """The column's own array if `gather` reads it exactly, or else a copy as doubles."""
    data = values.data
    if values.column.ordered:
        return np.where(data == MISSING, np.nan, data)
    exact = data.dtype != np.int64 or (data.min() > -(2**53) and data.max() < 2**53)
    is_readable = exact and data.dtype in _FORMATS and data.flags.aligned
    return data if is_readable else as_floats(data).copy()


def point_at(columns: Array, arrays: list[Array]) -> None:
    """Record where each array lies. The caller keeps the arrays alive."""
    columns["address"] = [array.ctypes.data for array in arrays]
    columns["stride"] = [array.strides[0] for array in arrays]
    columns["format"] = [_FORMATS.index(array.dtype) for array in arrays]


@inner
def gather(column: Any, rows: Array, values: Array) -> None:
    """Copy the column's cells in the given rows to the start of `values`."""
    format = column["format"]
    if format == 0:
        _gather(column, rows, values, np.float64)
    elif format == 1:
        _gather(column, rows, values, np.float32)
    elif format == 2:
        _gather(column, rows, values, np.int64)
    elif format == 3:
        _gather(column, rows, values, np.int32)
    elif format == 4:
        _gather(column, rows, values, np.int16)
    else:
        _gather(column, rows, values, np.int8)


@inner
def _gather(column: Any, rows: Array, values: Array, number_class: Any) -> None:
    address, stride = column["address"], column["stride"]
    for position in range(len(rows)):
        values[position] = load(address + stride * rows[position], number_class)
