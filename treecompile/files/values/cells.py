"""A pandas column as either an array of numbers, or codes into its distinct texts."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from treecompile.files.values.numbers import as_floats

Origin = Literal["string", "category", "boolean", "date", "mixed"]

_BLOCK_ROWS = 32_768
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")
_ORIGINS: dict[str, Origin] = {"string": "string", "boolean": "boolean"}
_ORIGINS.update(dict.fromkeys(_DATES, "date"))


@dataclass(frozen=True)
class Cells:
    codes: NDArray[Any]
    """Each row's position in `texts`, or -1 for a null."""
    texts: list[str]
    origin: Origin
    """The type that the values had before they were written as text."""

    def rows_per_text(self) -> NDArray[np.intp]:
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.texts) + 1)[1:]

    def first_row(self, positions: list[int]) -> int:
        return int(np.isin(self.codes, positions).argmax())

    def coded(self, codes: list[int], n_levels: int) -> NDArray[Any]:
        """Each row's code, given each text's, in the narrowest type that holds them."""
        narrowest = np.min_scalar_type(-max(n_levels, 1) - 1)
        table, found = np.array([*codes, -1], narrowest), np.empty(len(self.codes), narrowest)
        # NumPy first widens the positions, which is quick only while they fit in the cache.
        for start in range(0, len(found), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            table.take(self.codes[block], out=found[block], mode="wrap")
        return found

    def numbers(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each row's number, given each text's."""
        return np.asarray(np.append(numbers, np.nan)[self.codes])


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's `#DIV/0!` and the like: missing to the model, but kept in scored rows."""

    text: str


def as_text(value: object, keep_type: bool = False) -> str:
    """A cell as a CSV file would hold it. `1.0` is `1`, unless it is to keep its type."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, ErrorCell):
        return value.text if keep_type else ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return ""
    if isinstance(value, float | np.floating | Decimal) and not keep_type:
        return str(int(value)) if abs(float(value)) < 1e16 and value % 1 == 0 else str(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def native_numbers(series: pd.Series[Any]) -> NDArray[Any] | None:
    """The column's numbers, uncopied where NumPy holds them; None if its type is another."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        numbers: NDArray[Any] = np.asarray(series.array)
        usual = dtype.isnative and (dtype.kind != "f" or dtype.itemsize in (4, 8))
        return numbers if usual else numbers.astype(np.float64)
    if isinstance(dtype, pd.SparseDtype):
        return native_numbers(pd.Series(np.asarray(series)))
    if dtype.kind == "f":
        return series.to_numpy(getattr(dtype, "numpy_dtype", np.float64), na_value=np.nan)
    if dtype.kind not in "iuO" or isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        return None
    if dtype.kind == "O" and pd.api.types.infer_dtype(series.to_numpy(object)) not in _NUMBERS:
        return None
    present = series.notna().to_numpy()
    values = np.array(series[present].tolist()) if dtype.kind == "O" else series[present].to_numpy()
    if values.dtype.kind in "iu" and present.all():
        return values
    numbers = np.full(len(series), np.nan)
    try:
        numbers[present] = as_floats(values)
    except OverflowError:
        return None
    return numbers


def factorize(series: pd.Series[Any]) -> Cells:
    if series.dtype == np.bool_:
        return Cells(series.to_numpy().view(np.int8), ["false", "true"], "boolean")
    held = pd.api.types.infer_dtype(series) if series.dtype == object else ""
    if held == "string":
        codes, texts = pd.factorize(series.to_numpy())
        return Cells(codes, list(map(str.__str__, texts)), "string")
    if held.startswith("mixed"):
        # True equals 1, and lists have no hash, so mixed values are compared as text.
        codes, texts = pd.factorize(np.array([as_text(value) for value in series], object))
        return Cells(codes, texts.tolist(), "mixed")
    if (strings := arrow_texts(series)) is not None and len(series):
        # pandas would widen the codes to 64 bits, and hold the GIL while it did.
        encoded = strings.dictionary_encode().combine_chunks()
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return Cells(codes.to_numpy(), encoded.dictionary.to_pylist(), "string")
    series = as_categorical(series)
    codes, distinct = series.array.factorize()
    values = distinct.tolist()
    if isinstance(series.dtype, pd.StringDtype):
        return Cells(codes, values, "string")
    origin = _ORIGINS.get(pd.api.types.infer_dtype(values), "mixed")
    if isinstance(series.dtype, pd.CategoricalDtype) and origin in ("string", "mixed"):
        origin = "category"
    return Cells(codes, [as_text(value) for value in values], origin)


def as_categorical(series: pd.Series[Any]) -> pd.Series[Any]:
    """An Arrow dictionary as pandas' own categories; any other column as it is."""
    if isinstance(series.dtype, pd.ArrowDtype) and pa.types.is_dictionary(
        series.dtype.pyarrow_dtype
    ):
        return pd.Series(pa.array(series).to_pandas().array, series.index, name=series.name)
    return series


def arrow_texts(series: pd.Series[Any]) -> Any:
    """The chunked array, if Arrow holds the column as strings."""
    if isinstance(series.array, pd.arrays.ArrowExtensionArray):
        array = series.array.__arrow_array__()
        return array if array.type in (pa.string(), pa.large_string()) else None
    return None


def text_bytes(texts: Any) -> Iterator[bytes]:
    """All the characters of a chunked array of strings, to search many cells at once."""
    for chunk in texts.chunks:
        _, offsets, data = chunk.buffers()
        if len(chunk) and data:
            ends = np.frombuffer(offsets, np.int32 if chunk.type == pa.string() else np.int64)
            yield data[int(ends[chunk.offset]) : int(ends[chunk.offset + len(chunk)])].to_pybytes()
