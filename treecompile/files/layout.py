"""Where the table sits in a file of rows: its header, its columns and its empty rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.files.cells import as_text
from treecompile.files.header import extent, find_header
from treecompile.files.names import UNNAMED, check_names, check_width, tidy
from treecompile.files.notes import quoted
from treecompile.files.numbers import Notation, decimal_mark
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, batch_rows
from treecompile.notices import counted, notice

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    header_row: int
    header: list[str]
    """The header's cells as they came."""
    names: list[str]
    """Without the nameless columns at the end."""
    sample: list[list[str]]
    """The first rows below the header."""

    def notation(self, options: ReadOptions, point_is_plain: bool = True) -> Notation:
        cells = {cell for row in self.sample for cell in row[:100] if "." in cell or "," in cell}
        return Notation(
            options.decimal or decimal_mark(cells), bool(options.decimal), point_is_plain
        )


def find_layout(
    rows: list[list[str]], title: str, options: ReadOptions, request: Request
) -> Layout:
    """`rows` are the file's first."""
    if not any(map(extent, rows)):
        raise TreecompileError(f"{title} is empty. It needs a header and data rows.")
    check_width(max(map(extent, rows)), title)
    at = options.header_row - 1 if options.header_row else find_header(rows, request.names, title)
    if at >= len(rows) or not extent(rows[at]):
        raise TreecompileError(f"{title} has nothing in row {at + 1}. Check --header-row.")
    header, sample = rows[at], rows[at + 1 :]
    if at and not options.header_row:
        notice(
            f"Skipped {counted(at, 'row')} above the header, which is row {at + 1}. "
            "--header-row overrides that."
        )
    width = min(len(header), max(map(extent, rows[at:])))
    names = [tidy(cell) or f"{UNNAMED}{position}" for position, cell in enumerate(header[:width])]
    check_names(names, f"{title}, line {at + 1},")
    if width < len(header):
        notice(f"Left out {counted(len(header) - width, 'empty column')} at the end of each row.")
    if any(cell != cell.strip() for row in rows[at:] for cell in row):
        notice("Ignored spaces around column names and cells.")
    return Layout(at + 1, header, names, sample)


def data_rows(
    rows: Iterable[tuple[int, list[Any]]], layout: Layout, title: str
) -> Iterator[tuple[int, list[Any]]]:
    """The numbered rows below the header that hold data, each as wide as the table."""
    width, empty, repeated, short = len(layout.names), 0, 0, Counter[int]()
    header = layout.header[:width]
    for line, row in rows:
        if len(row) > width:
            if extent(row) > width:
                raise TreecompileError(
                    f"{title}, line {line}: the row has too many fields, {extent(row)} under a "
                    f"header of {width}. Put quotes around cells that hold the separator, "
                    "or check --separator and --header-row."
                )
            row = row[:width]
        if not row or (not as_text(row[0]).strip() and not extent(row)):
            empty += 1
        elif row == header and width > 1:
            repeated += 1
        elif len(row) == 1 < width:
            raise TreecompileError(
                f"{title}, line {line}: {quoted(as_text(row[0]))} has one field under a header of "
                f"{width}. Complete the row, or remove it if it is a note."
            )
        else:
            if len(row) < width:
                short[next(iter(short), line)] += 1
                row = row + [""] * (width - len(row))
            yield line, row
    report_empty_rows(empty)
    if repeated:
        notice(f"Skipped {counted(repeated, 'repeat')} of the header.")
    for first, count in short.items():
        notice(
            f"Found too few fields in {counted(count, 'row')}, first on line {first}, "
            "and read the last cells as missing."
        )


def report_empty_rows(count: int) -> None:
    if count:
        notice(f"Skipped {counted(count, 'empty row')}.")


def in_frames(
    rows: Iterator[tuple[int, list[Any]]], names: list[str], streamed: bool
) -> Iterator[pd.DataFrame]:
    """Numbered rows as one frame, or as batches of which there is at least one."""
    size = batch_rows(len(names)) if streamed else None
    while True:
        batch = list(islice(rows, size))
        cells = np.empty((len(batch), len(names)), object)
        for position, (_, row) in enumerate(batch):
            cells[position] = row
        yield pd.DataFrame(cells, [line for line, _ in batch], names, dtype=object, copy=False)
        if len(batch) != size:
            return
