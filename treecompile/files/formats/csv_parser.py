"""The one CSV parser, Arrow's, which gives every cell as text."""

import codecs
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from treecompile.files.formats.csv_dialect import CsvFile
from treecompile.files.formats.text import MAX_ROW_BYTES

_BLOCK_BYTES = 2**20
"""Arrow reads a few dozen blocks ahead, so small ones keep memory small."""
_BYTES_PER_COLUMN = 2**11
"""A block of a wide table still has to hold many rows."""
ALL_ROWS = 2**62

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


def parsed(body: Body, size: int) -> Iterator[tuple[Any, Uneven]]:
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
        for block in _blocks(body, schema, uneven, at_once=size == ALL_ROWS):
            held = pa.concat_tables([held, block])
            # Arrow reports uneven rows ahead of their block, so they wait for the rows before them.
            while len(held) > size or (len(uneven) > size and (len(held) or uneven[0][0] == done)):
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
        # Arrow's own allocator is slow to claim a whole table's memory, and keeps it afterwards.
        pool = pa.system_memory_pool() if at_once else None
        return function(stream, reading, parsing, converting, memory_pool=pool)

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
