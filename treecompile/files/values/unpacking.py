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

from treecompile.files.source import Source
from treecompile.files.values.cells import Cells, arrow_texts, factorize, native_numbers, text_bytes
from treecompile.files.values.numbers import MARKS_ARE_MISSING, is_missing_mark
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
    if texts is None or _cast(texts[:_ROWS_TRIED_FIRST], pa.float64()) is None:
        return None
    has_points = _holds(texts, b".")
    if has_points and not source.notation_of(name).takes_points:
        return None
    # Arrow would read 0x1F as a whole number.
    is_whole = not (has_points or texts.null_count or _holds(texts, b"x", b"X"))
    cast = (is_whole and _cast(texts, pa.int64())) or _cast(texts, pa.float64())
    if cast is None or cast[0].null_count == len(texts):
        return None
    numbers, cells = cast[0].to_numpy(), cast[1]
    if numbers.dtype.kind == "f" and max(np.nanmax(numbers), -np.nanmin(numbers)) >= 2**53:
        return None
    if not _has_fractions(numbers[:_ROWS_TRIED_FIRST]):
        zeros = cells.filter(pc.starts_with(cells, "0"))
        if (pc.max(pc.binary_length(zeros)).as_py() or 0) > 1 and not _has_fractions(numbers):
            return None
    if has_points and _holds(cells, b"."):
        source.marks[name] = "."
    return numbers, cells.null_count > texts.null_count


def _cast(texts: Any, kind: Any) -> tuple[Any, Any] | None:
    """The numbers, and their texts without spaces or marks. None if any cell is something else."""
    with suppress(pa.ArrowInvalid):
        # Of all that Arrow reads as a number, only the spellings of NaN have an A.
        if not _holds(texts, b"a", b"A"):
            return texts.cast(kind), texts
    texts = pc.ascii_trim_whitespace(texts)
    is_plain = pc.match_substring_regex(texts, _PLAIN)
    others = texts.filter(pc.invert(is_plain)).unique()
    if all(is_missing_mark(text.as_py()) for text in others):
        texts = pc.if_else(is_plain, texts, None)
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind), texts
    return None


def _holds(texts: Any, *characters: bytes) -> bool:
    return any(character in text for text in text_bytes(texts) for character in characters)


def _has_fractions(numbers: NDArray[Any]) -> bool:
    return numbers.dtype.kind == "f" and bool((np.abs(np.modf(numbers)[0]) > 0).any())
