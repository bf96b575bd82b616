"""Where the table sits in a file of rows: its header, its columns and its empty rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.files.layout.header import count_headings, extent, find_header
from treecompile.files.names import UNNAMED, check_names, check_width, tidy
from treecompile.files.notes import quoted
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, batch_rows
from treecompile.files.values.cells import as_text
from treecompile.files.values.numbers import Notation, decimal_mark
from treecompile.notices import counted, notice

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    rows_above: int
    """Above the data: any title, the header, and any further rows of headings."""
    header: list[str]
    """The names as they came."""
    names: list[str]
    """Without the nameless columns at the end."""
    sample: list[list[str]]
    """The first rows of data."""

    def notation(self, separator: str | None = None) -> Notation:
        cells = {cell for row in self.sample for cell in row[:100] if "." in cell or "," in cell}
        mark = decimal_mark(cells)
        # Between commas, a quoted `1041,977` is as likely a list as a number.
        return Notation(None if mark == separator else mark, point_is_plain=separator != ";")


def find_layout(
    rows: list[list[str]], title: str, options: ReadOptions, request: Request
) -> Layout:
    """`rows` are the file's first."""
    if not any(map(extent, rows)):
        raise TreecompileError(f"{title} is empty. It needs a header and data rows.")
    check_width(max(map(extent, rows)), title)
    if options.no_header:
        names = [f"x{at}" for at in range(max(map(extent, rows)))]
        return Layout(0, names, names, rows)
    at = options.header_row - 1 if options.header_row else find_header(rows, request.names, title)
    if at >= len(rows) or not extent(rows[at]):
        raise TreecompileError(f"{title} has nothing in row {at + 1}. Check --header-row.")
    header = rows[at]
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
    if headings := count_headings(rows, at):
        notice(
            f"Skipped {counted(headings, 'row')} of further headings below the header, "
            f"from {quoted(', '.join(rows[at + 1]))}."
        )
    return Layout(at + 1 + headings, header[:width], names, rows[at + 1 + headings :])


class RowFilter:
    """Judges the rows below the header, and then reports on them all."""

    def __init__(self, layout: Layout, title: str) -> None:
        self.names, self.header, self._title = layout.names, layout.header, title
        self._empty = self._repeated = self._short = self._first_short = 0

    def tidied(self, line: int, row: list[Any]) -> list[Any] | None:
        """The row, as wide as the table, or None if it holds no data."""
        width = len(self.names)
        if len(row) > width:
            if extent(row) > width:
                raise TreecompileError(
                    f"{self._title}, line {line}: the row has too many fields, {extent(row)} under "
                    f"a header of {width}. Put quotes around cells that hold the separator, "
                    "or check --separator and --header-row."
                )
            row = row[:width]
        if not row or (not as_text(row[0]).strip() and not extent(row)):
            self._empty += 1
            return None
        if row == self.header and width > 1:
            self._repeated += 1
            return None
        if len(row) == 1 < width:
            raise TreecompileError(
                f"{self._title}, line {line}: {quoted(as_text(row[0]))} has one field under a "
                f"header of {width}. Complete the row, or remove it if it is a note."
            )
        if len(row) < width:
            self.count_short(1, line)
        return row + [""] * (width - len(row))

    def count_short(self, rows: int, first_line: int) -> None:
        self._short += rows
        self._first_short = min(self._first_short or first_line, first_line)

    def data_rows(self, rows: Iterable[tuple[int, list[Any]]]) -> Iterator[tuple[int, list[Any]]]:
        yield from ((line, kept) for line, row in rows if (kept := self.tidied(line, row)))
        self.report()

    def report(self) -> None:
        if self._empty:
            notice(f"Skipped {counted(self._empty, 'empty row')}.")
        if self._repeated:
            notice(f"Skipped {counted(self._repeated, 'repeat')} of the header.")
        if self._short:
            notice(
                f"Found too few fields in {counted(self._short, 'row')}, first on line "
                f"{self._first_short}, and read the last cells as missing."
            )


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
