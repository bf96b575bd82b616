"""Parsed CSV as frames of data rows, each under the number of its line."""

import csv
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from treecompile.files.formats.csv_dialect import CsvFile, open_quote_error
from treecompile.files.formats.csv_parser import ALL_ROWS, Body, Uneven, parsed
from treecompile.files.layout.rows import RowFilter
from treecompile.files.source import batch_rows, one_ahead
from treecompile.files.values.cells import text_bytes

Lines = NDArray[np.int64]


def read_batches(body: Body, rows: RowFilter, streamed: bool) -> Iterator[pd.DataFrame]:
    """At least one frame, and only one unless `streamed`."""
    batches: Iterator[tuple[Any, Lines]]
    if streamed:
        batches = one_ahead(_tidied(body, rows, batch_rows(len(rows.names))))
    else:
        tables, lines = zip(*_tidied(body, rows, ALL_ROWS), strict=True)
        batches = iter([(pa.concat_tables(tables), np.concatenate(lines))])
    for table, numbers in batches:
        columns = map(pd.arrays.ArrowExtensionArray, table.columns)
        yield pd.DataFrame(dict(zip(rows.names, columns, strict=True)), numbers, copy=False)
    rows.report()


def _tidied(body: Body, rows: RowFilter, size: int) -> Iterator[tuple[Any, Lines]]:
    line, width = body.first_line or 1, len(rows.names)
    last: tuple[int, str | None] | None = None
    try:
        for table, uneven in parsed(body, size):
            lines, uneven_lines, line = _line_numbers(table, uneven, line, body.has_quotes)
            if len(lines):
                last = int(lines[-1]), table.columns[-1][-1].as_py()
            if last and uneven and uneven_lines[-1] > last[0]:
                last = None
            for at in range(body.width, width):
                table = table.append_column(str(at), pa.nulls(len(table), pa.string()))
            table, lines = _without_odd_rows(table, lines, rows)
            if body.width < width and len(lines):
                rows.count_short(len(lines), int(lines[0]))
            pairs = zip(uneven_lines, uneven, strict=True)
            mended = {at: row for at, (_, text) in pairs if (row := _mend(at, text, body, rows))}
            yield _with_rows(table, lines, mended) if mended else (table, lines)
    except pa.ArrowInvalid:
        raise open_quote_error(body.file.title, line) from None
    if last and _ends_in_open_quote(body.file, last[1] or ""):
        raise open_quote_error(body.file.title, last[0])


def _line_numbers(
    table: Any, uneven: Uneven, first: int, has_quotes: bool
) -> tuple[Lines, list[int], int]:
    """The lines on which the even and the uneven rows start, and the line after them all."""
    broken = [
        column
        for column in (table.columns if has_quotes else ())
        if any(b"\n" in text or b"\r" in text for text in text_bytes(column))
    ]
    if not (broken or uneven):
        return np.arange(first, first + len(table)), [], first + len(table)
    spans = np.ones(len(table), np.int64)
    for column in broken:
        spans += pc.count_substring_regex(column, r"\r\n?|\n").fill_null(0).to_numpy()
    positions = np.array([at for at, _ in uneven], np.intp)
    theirs = [len(f"{text}.".encode().splitlines()) for _, text in uneven]
    spans = np.insert(spans, positions - np.arange(len(uneven)), theirs)
    starts = first + np.cumsum(spans) - spans
    return np.delete(starts, positions), starts[positions].tolist(), first + int(spans.sum())


def _with_rows(table: Any, lines: Lines, by_line: dict[int, list[str]]) -> tuple[Any, Lines]:
    cells = zip(*by_line.values(), strict=True)
    added = [pa.array([cell or None for cell in column], pa.string()) for column in cells]
    lines = np.append(lines, list(by_line))
    both = pa.concat_tables([table, pa.table(added, table.column_names)])
    return both.take(lines.argsort()), np.sort(lines)


def _without_odd_rows(table: Any, lines: Lines, rows: RowFilter) -> tuple[Any, Lines]:
    """Finds the few rows that could be empty, too long or a header, for `rows` to judge."""
    width = len(rows.names)
    suspects = pc.equal(table[0], rows.header[0]).fill_null(not rows.header[0])
    if not rows.header[0] and width > 1:
        suspects = pc.and_(suspects, pc.equal(table[1], rows.header[1]).fill_null(True))
    for extra in table.columns[width:]:
        suspects = pc.or_(suspects, pc.invert(_is_blank(extra)))
    blank = _is_blank(table[0])
    for column in table.columns[1:width]:
        if not pc.any(blank).as_py():
            break
        blank = pc.and_(blank, _is_blank(column))
    positions = np.flatnonzero(pc.or_(suspects, blank).to_numpy())
    is_kept = np.ones(len(table), bool)
    for at, row in zip(
        positions, table.take(positions).to_pylist() if len(positions) else (), strict=True
    ):
        is_kept[at] = bool(rows.tidied(int(lines[at]), [cell or "" for cell in row.values()]))
    table = table.select(range(width))
    return (table, lines) if is_kept.all() else (table.filter(is_kept), lines[is_kept])


def _is_blank(column: Any) -> Any:
    return pc.utf8_is_space(column).fill_null(True)


def _mend(line: int, text: str, body: Body, rows: RowFilter) -> list[str] | None:
    row, *after = csv.reader([text + "\n", "\n"], delimiter=body.file.separator)
    if not after:
        raise open_quote_error(body.file.title, line)
    return rows.tidied(line, row)


def _ends_in_open_quote(file: CsvFile, last_cell: str) -> bool:
    """Arrow takes all that follows an open quote for the last cell."""
    opened = ('"' + last_cell.replace('"', '""')).encode()
    with file.path.open("rb") as content:
        content.seek(max(file.path.stat().st_size - len(opened) - 1, 0))
        tail = content.read()
    return tail[1:] == opened and tail[:1] in (file.separator.encode(), b"\n", b"\r")
