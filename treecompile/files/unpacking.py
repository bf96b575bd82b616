"""Columns as arrays of numbers where they plainly are, and otherwise as their distinct texts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treecompile.files.cells import Cells, arrow_texts, factorize, native_numbers, text_bytes
from treecompile.files.numbers import MARKS_ARE_MISSING, is_missing_mark
from treecompile.files.source import Source
from treecompile.kernels import in_parallel

Unpacked = Cells | NDArray[Any]

_ROWS_WORTH_THREADS = 100_000
_ROWS_TRIED_FIRST = 200
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def unpack(
    columns: Sequence[pd.Series[Any]], as_text: Sequence[bool], source: Source
) -> list[Unpacked]:
    """Each column's numbers, or its texts where it holds no numbers or is to be read as text."""
    found: dict[int, Unpacked] = {}
    for at, series in enumerate(columns):
        if not as_text[at] and (numbers := native_numbers(series)) is not None:
            found[at] = numbers

    def convert(at: int) -> tuple[Unpacked, bool]:
        plain = None if as_text[at] or source.typed else _plain_numbers(columns[at], source)
        return plain or (factorize(columns[at]), False)

    rest = [at for at in range(len(columns)) if at not in found]
    large = bool(columns) and len(columns[0]) >= _ROWS_WORTH_THREADS
    converted = in_parallel(convert, rest) if large else map(convert, rest)
    for at, (found[at], has_marks) in zip(rest, converted, strict=True):
        if has_marks:
            source.notes.add(MARKS_ARE_MISSING, str(columns[at].name))
    return [found[at] for at in range(len(columns))]


def _plain_numbers(series: pd.Series[Any], source: Source) -> tuple[NDArray[Any], bool] | None:
    """What `parse_numbers` would give, far sooner, and whether any cell was a mark for missing."""
    texts, name = arrow_texts(series), str(series.name)
    if texts is None or _cast(texts[:_ROWS_TRIED_FIRST]) is None:
        return None
    if (cast := _cast(texts)) is None or cast[0].null_count == len(texts):
        return None
    numbers, cells = cast[0].to_numpy(), cast[1]
    has_points = any(b"." in text for text in text_bytes(cells))
    if has_points and not source.notation_of(name).takes_points:
        return None
    if not (np.abs(np.modf(numbers[:_ROWS_TRIED_FIRST])[0]) > 0).any():
        could_be_code = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
        if pc.any(could_be_code).as_py() and not (np.abs(np.modf(numbers)[0]) > 0).any():
            return None
        if not (has_points or cells.null_count):
            with suppress(pa.ArrowInvalid):
                numbers = cells.cast(pa.int64()).to_numpy()
    if numbers.dtype.kind == "f" and max(np.nanmax(numbers), -np.nanmin(numbers)) >= 2**53:
        return None
    if has_points:
        source.marks[name] = "."
    return numbers, cells.null_count > texts.null_count


def _cast(texts: Any) -> tuple[Any, Any] | None:
    """The numbers, and their texts without spaces or marks. None if any cell is something else."""
    with suppress(pa.ArrowInvalid):
        numbers = texts.cast(pa.float64())
        if not pc.any(pc.is_nan(numbers)).as_py():
            return numbers, texts
    texts = pc.ascii_trim_whitespace(texts)
    is_plain = pc.match_substring_regex(texts, _PLAIN)
    others = texts.filter(pc.invert(is_plain)).unique()
    if not all(is_missing_mark(text.as_py()) for text in others):
        return None
    texts = pc.if_else(is_plain, texts, None)
    return texts.cast(pa.float64()), texts
