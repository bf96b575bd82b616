"""Writes batches of scored rows as CSV, Parquet or a workbook."""

from __future__ import annotations

import csv
import datetime
import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pandas as pd

from treecompile.errors import TreecompileError, import_extra
from treecompile.files.atomic import FilePath, replacing
from treecompile.files.cells import ErrorCell, as_text

Frames = Iterable[pd.DataFrame]

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_table(frames: Frames, path: FilePath | None) -> None:
    """By the path's extension, or as CSV on standard output."""
    if path is None or str(path) == "-":
        _write_rows(frames, sys.stdout, ",")
        return
    write = next((w for end, w in _WRITERS.items() if str(path).lower().endswith(end)), None)
    if write is None:
        raise TreecompileError(
            f"Cannot tell a table's format from {path}. End its name in {', '.join(_WRITERS)}."
        )
    with replacing([path]) as (draft,):
        write(frames, draft)


def _texts(series: pd.Series[Any]) -> list[str]:
    if series.dtype == object and pd.api.types.infer_dtype(series, skipna=False) == "string":
        return series.tolist()
    if series.dtype.kind in "iuf" and not series.hasnans:
        return list(map(str, series.tolist()))
    return [
        cell if type(cell) is str else as_text(cell, keep_type=True) for cell in series.tolist()
    ]


def _rows(frames: Frames, cells: Callable[[pd.Series[Any]], list[Any]]) -> Iterator[Iterable[Any]]:
    for number, frame in enumerate(frames):
        if number == 0:
            yield frame.columns.tolist()
        yield from zip(*(cells(series) for _, series in frame.items()), strict=True)


class _PlainLineEnds:
    """The csv module quotes a lone carriage return only if its own rows end in one."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, row: str) -> None:
        self._file.write(row[:-2] + "\n")


def _write_rows(frames: Frames, file: IO[str], separator: str) -> None:
    csv.writer(_PlainLineEnds(file), delimiter=separator).writerows(_rows(frames, _texts))


def _write_delimited(frames: Frames, path: Path, separator: str, opener: Any = open) -> None:
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        _write_rows(frames, file, separator)


def _write_parquet(frames: Frames, path: Path) -> None:
    parquet = import_extra("pyarrow.parquet", "parquet", "Writing Parquet")
    import pyarrow

    def as_array(series: pd.Series[Any]) -> Any:
        if series.dtype != object:
            return pyarrow.array(series)
        # Loose cells may change type from one batch to the next; their text cannot.
        return pyarrow.array([text or None for text in _texts(series)], pyarrow.string())

    tables = (
        pyarrow.table([as_array(series) for _, series in frame.items()], frame.columns.tolist())
        for frame in frames
    )
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_workbook(frames: Frames, path: Path) -> None:
    xlsxwriter = import_extra("xlsxwriter", "excel", "Writing a workbook")
    with TemporaryDirectory(prefix="treecompile-") as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet()
        formats = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for row, cells in enumerate(_rows(frames, pd.Series.tolist)):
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
    ".csv.gz": partial(_write_delimited, separator=",", opener=gzip.open),
    ".tsv.gz": partial(_write_delimited, separator="\t", opener=gzip.open),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
