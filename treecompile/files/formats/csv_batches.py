"""The one CSV parser, Arrow's: every cell as text, each row under the number of its line."""

import codecs
import csv
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from treecompile.files.cells import text_bytes
from treecompile.files.formats.csv_dialect import CsvFile, open_quote_error
from treecompile.files.formats.text import MAX_ROW_BYTES
from treecompile.files.layout.rows import RowFilter
from treecompile.files.source import batch_rows

_BLOCK_BYTES = 2**20
"""Arrow reads a few dozen blocks ahead, so small ones keep memory small."""
_BYTES_PER_COLUMN = 2**11
"""A block of a wide table still has to hold many rows."""
_ALL_ROWS = 2**62

Uneven = list[tuple[int, str]]
"""Rows with another number of fields, which Arrow hands back: their positions and text."""


@dataclass(frozen=True)
class Body:
    """The rows below the header of a plain UTF-8 file."""

    file: CsvFile
    first_line: int | None
    width: int
    """The usual number of fields, which may be more or fewer than the header's."""
    has_quotes: bool
    """Without any, no cell can hold a line break."""


def read_batches(body: Body, rows: RowFilter, streamed: bool) -> Iterator[pd.DataFrame]:
    """At least one frame, and only one unless `streamed`."""
    if streamed:
        batches = _one_ahead(_tidied(body, rows, batch_rows(len(rows.names))))
    else:
        tables, lines = zip(*_tidied(body, rows, _ALL_ROWS), strict=True)
        batches = iter([(pa.concat_tables(tables), np.concatenate(lines))])
    for table, numbers in batches:
        columns = map(pd.arrays.ArrowExtensionArray, table.columns)
        yield pd.DataFrame(dict(zip(rows.names, columns, strict=True)), numbers, copy=False)
    rows.report()


def _one_ahead(batches: Iterator[Any]) -> Iterator[Any]:
    """Parse the next batch while the caller works on this one."""
    with ThreadPoolExecutor(1) as parser:
        coming = parser.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = parser.submit(next, batches, None)
            yield batch


def _tidied(body: Body, rows: RowFilter, size: int) -> Iterator[tuple[Any, NDArray[np.int64]]]:
    line, names = body.first_line or 1, [str(at) for at in range(len(rows.names))]
    last: tuple[int, str | None] | None = None
    try:
        for table, uneven in _parsed(body, size):
            lines, line = _line_numbers(table, uneven, line, body.has_quotes)
            is_even = np.ones(len(lines), bool)
            is_even[[at for at, _ in uneven]] = False
            if len(lines):
                last = (int(lines[-1]), table.columns[-1][-1].as_py()) if is_even[-1] else None
            numbered = [(int(lines[at]), text) for at, text in uneven]
            for name in names[body.width :]:
                table = table.append_column(name, pa.nulls(len(table), pa.string()))
            table, lines = _without_odd_rows(table, lines[is_even], rows)
            if body.width < len(names) and len(lines):
                rows.count_short(len(lines), int(lines[0]))
            if mended := [
                (at, row) for at, text in numbered if (row := _mend(at, text, body, rows))
            ]:
                cells = zip(*(row for _, row in mended), strict=True)
                added = [pa.array([cell or None for cell in each], pa.string()) for each in cells]
                lines = np.append(lines, [at for at, _ in mended])
                table = pa.concat_tables([table, pa.table(added, names)]).take(lines.argsort())
                lines.sort()
            yield table, lines
    except pa.ArrowInvalid:
        raise open_quote_error(body.file.title, line) from None
    if last and _ends_in_open_quote(body.file, last[1] or ""):
        raise open_quote_error(body.file.title, last[0])


def _parsed(body: Body, size: int) -> Iterator[tuple[Any, Uneven]]:
    """Tables of up to `size` rows, at least one, each with the uneven rows that lay among them."""
    schema = pa.schema((str(at), pa.string()) for at in range(body.width))
    uneven: deque[tuple[int, str]] = deque()
    held, done = schema.empty_table(), 0

    def take(n_rows: int) -> tuple[Any, Uneven]:
        nonlocal held, done
        table, held = held[:n_rows], held[n_rows:]
        among: Uneven = []
        while uneven and uneven[0][0] - done <= len(table) + len(among):
            at, text = uneven.popleft()
            among.append((at - done, text))
        done += len(table) + len(among)
        return table, among

    try:
        for block in _blocks(body, schema, uneven, at_once=size == _ALL_ROWS):
            held = pa.concat_tables([held, block])
            while len(held) > size or (len(uneven) > size and len(held)):
                yield take(size)
    except pa.ArrowInvalid:
        yield take(len(held))
        raise
    yield take(len(held))


def _blocks(
    body: Body, schema: Any, uneven: deque[tuple[int, str]], at_once: bool
) -> Iterator[Any]:
    """Only on one thread does Arrow number uneven rows, and only a large block holds a long row.

    So the quickest way that the file allows is found by trying, and no row is given twice.
    """
    if body.first_line is None:
        return
    offset, given, last_uneven = _offset(body.file, body.first_line), 0, 0

    def set_aside(row: Any) -> str:
        nonlocal last_uneven
        if row.number > last_uneven:
            uneven.append(((last_uneven := row.number) - 1, row.text))
        return "skip"

    def parse(function: Any, block_size: int, threads: bool) -> Any:
        stream = pa.OSFile(str(body.file.path))
        stream.seek(offset)
        reading = pyarrow.csv.ReadOptions(
            use_threads=threads, block_size=block_size, column_names=schema.names
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=body.file.separator,
            newlines_in_values=body.has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=None if threads else set_aside,
        )
        converting = pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=schema, null_values=[""], strings_can_be_null=True
        )
        return function(stream, reading, parsing, converting)

    usual = min(max(_BLOCK_BYTES, _BYTES_PER_COLUMN * body.width), MAX_ROW_BYTES)
    if at_once:
        with suppress(pa.ArrowInvalid):
            yield parse(pyarrow.csv.read_csv, usual, threads=True)
            return
    for block_size in (usual, MAX_ROW_BYTES + 1):
        seen = 0
        try:
            for batch in parse(pyarrow.csv.open_csv, block_size, threads=False):
                yield pa.table(batch[max(given - seen, 0) :])
                seen += len(batch)
                given = max(given, seen)
            return
        except pa.ArrowInvalid:
            if block_size > usual:
                raise


def _offset(file: CsvFile, line: int) -> int:
    with file.path.open(encoding="latin-1", newline="") as text:
        above = sum(map(len, islice(text, line - 1)))
        text.seek(0)
        return above or 3 * (text.read(3).encode("latin-1") == codecs.BOM_UTF8)


def _line_numbers(
    table: Any, uneven: Uneven, first: int, has_quotes: bool
) -> tuple[NDArray[np.int64], int]:
    """The line on which each row starts, even or not, and the line after the last."""
    spans = np.ones(len(table), np.int64)
    for column in table.columns if has_quotes else ():
        if any(b"\n" in text or b"\r" in text for text in text_bytes(column)):
            spans += pc.count_substring_regex(column, r"\r\n?|\n").fill_null(0).to_numpy()
    if uneven:
        before = [at - n for n, (at, _) in enumerate(uneven)]
        spans = np.insert(
            spans, before, [len(f"{text}.".encode().splitlines()) for _, text in uneven]
        )
    return first + np.cumsum(spans) - spans, first + int(spans.sum())


def _without_odd_rows(
    table: Any, lines: NDArray[np.int64], rows: RowFilter
) -> tuple[Any, NDArray[np.int64]]:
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
