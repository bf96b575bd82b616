"""Lets a kernel read the table's columns where they lie, whatever their number or dtype."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from treecompile.columns.table import as_floats
from treecompile.kernels import inner

Array = NDArray[Any]

COLUMN = np.dtype(
    [
        ("address", "i8"),
        ("stride", "i8"),
        ("format", "i8"),
        (
            "first_bin",
            "i8",
        ),  # among the bins of all columns; a column's bin 0 is for missing values
        ("n_bins", "i8"),
        ("coded", "?"),  # text or boolean
        ("open_ended", "?"),  # text: new categories can turn up
        ("coarse", "?"),  # a bin may hold several values
    ],
    align=True,
)
_FORMATS = [np.dtype(name) for name in ("f8", "f4", "i8", "i4", "i2", "i1")]


def readable(data: Array) -> Array:
    """The array itself if `gather` reads it exactly, or else a copy as doubles."""
    exact = data.dtype != np.int64 or (data.min() > -(2**53) and data.max() < 2**53)
    return (
        data if exact and data.dtype in _FORMATS and data.flags.aligned else as_floats(data).copy()
    )


def point_at(columns: Array, arrays: list[Array]) -> None:
    """Record where each array lies. The caller keeps the arrays alive."""
    columns["address"] = [array.ctypes.data for array in arrays]
    columns["stride"] = [array.strides[0] for array in arrays]
    columns["format"] = [_FORMATS.index(array.dtype) for array in arrays]


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing: Any, address: Any, number_class: Any) -> Any:
    number = number_class.instance_type

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(number).as_pointer()
        return builder.load(builder.inttoptr(arguments[0], pointer))

    return number(address, number_class), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, address: Any) -> Any:
    """Start loading an address into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, pointer = ir.IntType(32), ir.PointerType()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(address), generate


@inner
def gather(column: Any, rows: Array, values: Array) -> None:
    """Copy the column's cells in the given rows to the start of `values`."""
    address, stride, format = column["address"], column["stride"], column["format"]
    for position in range(len(rows)):
        cell = address + stride * rows[position]
        if format == 0:
            values[position] = _load(cell, np.float64)
        elif format == 1:
            values[position] = _load(cell, np.float32)
        elif format == 2:
            values[position] = _load(cell, np.int64)
        elif format == 3:
            values[position] = _load(cell, np.int32)
        elif format == 4:
            values[position] = _load(cell, np.int16)
        else:
            values[position] = _load(cell, np.int8)
