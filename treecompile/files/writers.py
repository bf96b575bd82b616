"""Writes batches of scored rows as CSV, Parquet or a workbook."""

from __future__ import annotations

import datetime
import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from treecompile.errors import TreecompileError, import_extra
from treecompile.files.atomic import FilePath, replacing
from treecompile.files.values.cells import ErrorCell, arrow_texts, as_text, text_bytes

Frames = Iterable[pd.DataFrame]

_gzipped = partial(gzip.open, compresslevel=3)
"""The default level takes many times as long, and saves little."""
_UNIFORM = {"string", "integer", "floating", "boolean", "date", "datetime"}
"""Kinds of column in which equal cells are written alike, so that each is written once."""
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_table(frames: Frames, path: FilePath | None) -> None:
    """By the path's extension, or as CSV on standard output."""
    if path is None or str(path) == "-":
        _write_rows(frames, sys.stdout.buffer, ",")
        return
    write = next((w for end, w in _WRITERS.items() if str(path).lower().endswith(end)), None)
    if write is None:
        raise TreecompileError(
            f"Cannot tell a table's format from {path}. End its name in {', '.join(_WRITERS)}."
        )
    with replacing([path]) as (draft,):
        write(frames, draft)


def _texts(series: pd.Series[Any]) -> Any:
    """Cells as a CSV file holds them, in a chunked array with nulls for the empty ones."""
    if (strings := arrow_texts(series)) is not None:
        return strings.cast(pa.string())
    if series.dtype.kind in "iu":
        return pa.chunked_array([pa.array(series)]).cast(pa.string())
    codes, cells = None, series
    if series.dtype.kind in "fb" or (series.dtype == object and infer_dtype(series) in _UNIFORM):
        codes, distinct = series.factorize()
        cells = pd.Series(distinct)
    texts = pa.array(
        [as_text(cell, keep_type=True) or None for cell in cells.tolist()], pa.string()
    )
    return pa.chunked_array(
        [texts if codes is None else texts.take(pa.array(codes, mask=codes < 0))]
    )


def _lines(columns: list[Any], separator: str) -> Iterator[bytes]:
    """Arrow's own writer would quote either every text or none."""
    special = [separator, '"', "\r", "\n"]
    for at, texts in enumerate(columns):
        if any(mark.encode() in text for text in text_bytes(texts) for mark in special):
            quoted = pc.binary_join_element_wise(
                '"', pc.replace_substring(texts, '"', '""'), '"', ""
            )
            needs_quotes = pc.match_substring_regex(texts, f"[{''.join(special)}]")
            columns[at] = pc.if_else(needs_quotes, quoted, texts)
    columns[-1] = pc.binary_join_element_wise(columns[-1], "\n", "", null_handling="replace")
    return text_bytes(pc.binary_join_element_wise(*columns, separator, null_handling="replace"))


def _write_rows(frames: Frames, file: IO[bytes], separator: str) -> None:
    """Each batch is written while the next is being scored."""

    def write(columns: list[Any]) -> None:
        file.writelines(_lines(columns, separator))

    with ThreadPoolExecutor(1) as writer:
        written = None
        for frame in frames:
            written = written or writer.submit(write, [pa.chunked_array([[n]]) for n in frame])
            columns = [_texts(series) for _, series in frame.items()]
            written.result()
            written = writer.submit(write, columns)
        if written:
            written.result()


def _write_delimited(frames: Frames, path: Path, separator: str, opener: Any = open) -> None:
    with opener(path, "wb") as file:
        _write_rows(frames, file, separator)


def _write_parquet(frames: Frames, path: Path) -> None:
    from pyarrow import parquet

    def as_array(series: pd.Series[Any]) -> Any:
        # Loose cells may change type from one batch to the next; their text cannot.
        return _texts(series) if series.dtype == object else pa.array(series)

    tables = (
        pa.table([as_array(series) for _, series in frame.items()], frame.columns.tolist())
        for frame in frames
    )
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _rows(frames: Frames) -> Iterator[Iterable[Any]]:
    for number, frame in enumerate(frames):
        if number == 0:
            yield frame.columns.tolist()
        yield from zip(*(series.tolist() for _, series in frame.items()), strict=True)


def _write_workbook(frames: Frames, path: Path) -> None:
    xlsxwriter = import_extra("xlsxwriter", "excel", "Writing a workbook")
    with TemporaryDirectory(prefix="treecompile-") as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet()
        formats = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for row, cells in enumerate(_rows(frames)):
            for column, cell in enumerate(cells):
                if _write_cell(sheet, row, column, cell, formats):
                    raise TreecompileError(
                        f"Row {row + 1:,} does not fit a sheet, which holds {_SHEET_ROWS:,} rows, "
                        f"{_SHEET_COLUMNS:,} columns and {_CELL_CHARACTERS:,} characters in a "
                        "cell. Write .csv or .parquet."
                    )
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_cell(sheet: Any, row: int, column: int, cell: Any, formats: dict[Any, Any]) -> Any:
    """Non-zero if the cell does not fit. Text goes in as a string, so it is never a formula."""
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    if isinstance(cell, int | float | Decimal) and abs(float(cell)) < 1e15:
        return sheet.write_number(row, column, cell)
    if isinstance(cell, datetime.date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        kind = datetime.datetime if isinstance(cell, datetime.datetime) else datetime.date
        return sheet.write_datetime(row, column, cell, formats[kind])
    text = as_text(cell, keep_type=isinstance(cell, ErrorCell))
    if text.startswith("<r>") and text.endswith("</r>"):
        # xlsxwriter would paste such a string into the sheet as its own markup.
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return text and sheet.write_string(row, column, text)


_WRITERS: dict[str, Callable[[Frames, Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".csv.gz": partial(_write_delimited, separator=",", opener=_gzipped),
    ".tsv.gz": partial(_write_delimited, separator="\t", opener=_gzipped),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
