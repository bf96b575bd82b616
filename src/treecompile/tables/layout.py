"""Where the table sits in a file of rows: its header, its columns and its empty rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.notices import counted, notice
from treecompile.tables.cells import as_text
from treecompile.tables.names import UNNAMED, check_names, fold, tidy
from treecompile.tables.notes import quoted
from treecompile.tables.numbers import Notation, decimal_mark, is_number
from treecompile.tables.options import ReadOptions
from treecompile.tables.source import Request, batch_rows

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
    if not any(map(_extent, rows)):
        raise TreecompileError(f"{title} is empty. It needs a header and data rows.")
    at = options.header_row - 1 if options.header_row else _find_header(rows, request.names)
    if at >= len(rows) or not _extent(rows[at]):
        raise TreecompileError(f"{title} has nothing in row {at + 1}. Check --header-row.")
    header, sample = rows[at], rows[at + 1 :]
    if not options.header_row and _looks_like_data(header, sample, request.names):
        raise TreecompileError(
            f"{title}, line {at + 1}: {quoted(', '.join(header))} looks like data, not column "
            "names. Add a header, or name the row that holds it with --header-row."
        )
    if at and not options.header_row:
        notice(
            f"Skipped {counted(at, 'row')} above the header, which is row {at + 1}. "
            "--header-row overrides that."
        )
    width = min(len(header), max(map(_extent, rows[at:])))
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
            if _extent(row) > width:
                raise TreecompileError(
                    f"{title}, line {line}: the row has too many fields, {_extent(row)} under a "
                    f"header of {width}. Put quotes around cells that hold the separator, "
                    "or check --separator and --header-row."
                )
            row = row[:width]
        if not row or (not as_text(row[0]).strip() and not _extent(row)):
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
    if empty:
        notice(f"Skipped {counted(empty, 'empty row')}.")
    if repeated:
        notice(f"Skipped {counted(repeated, 'repeat')} of the header.")
    for first, count in short.items():
        notice(
            f"Found too few fields in {counted(count, 'row')}, first on line {first}, "
            "and read the last cells as missing."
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


def _extent(row: Sequence[Any]) -> int:
    """How many cells the row has, up to its last one that is not empty."""
    return next((at + 1 for at in reversed(range(len(row))) if as_text(row[at]).strip()), 0)


def _find_header(rows: list[list[str]], expected: Sequence[str]) -> int:
    """The first row that is about as full as the table and holds the expected names."""
    filled = {at: _extent(row) for at, row in enumerate(rows) if _extent(row)}
    extents = sorted(filled.values())
    usual = max(extents[len(extents) // 2], extents[-2] if 1 < len(extents) < 12 else 0)
    candidates = []
    for at, extent in filled.items():
        cells = sum(1 for cell in rows[at] if cell.strip())
        is_detail = cells <= 2 and rows[at][0].strip().endswith(":")
        if not is_detail and 2 * cells >= usual and (extent >= usual or cells > 2):
            candidates.append(at)
        elif extent == 2 == usual - 1 and any(map(is_number, rows[min(at + 1, len(rows) - 1)])):
            candidates.append(at)  # A header that is a name short, as no title sits on numbers.
    candidates = candidates or list(filled)
    wanted = set(map(fold, expected))
    named = (at for at in filled if wanted and wanted <= set(map(fold, rows[at])))
    # Details such as `Source,CRM` can be as wide as the table, but end with an empty row.
    gaps = [at for at in range(1, min(len(rows) - 2, 20)) if at not in filled]
    below = [at for at in candidates if gaps and at - 1 in gaps and _is_heading(rows, at)]
    first = candidates[0] if _is_heading(rows, candidates[0]) else (below or candidates)[0]
    return next((at for at in named if at >= first or usual <= 2), first)


def _is_heading(rows: list[list[str]], at: int) -> bool:
    """Whether a row has no numbers, above some column that has nothing else."""
    body = [row for row in rows[at + 1 : at + 11] if _extent(row)]
    return not any(map(is_number, rows[at])) and any(
        all(map(is_number, column)) for column in zip(*body, strict=False)
    )


def _looks_like_data(header: list[str], sample: list[list[str]], expected: Sequence[str]) -> bool:
    if set(map(fold, expected)) & set(map(fold, header)):
        return False
    recurring = [
        cell
        for position, cell in enumerate(header[:100])
        if cell.strip()
        and any(row[position : position + 1] == [cell] for row in sample if row != header)
    ]
    words = [cell for cell in recurring if not is_number(cell)]
    has_fraction = any(is_number(cell) and not cell.strip().isdigit() for cell in header)
    has_number = any(map(is_number, header))
    return (has_number and bool(words)) or (has_fraction and bool(recurring)) or len(words) > 2
