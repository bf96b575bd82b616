"""Opens CSV and its relatives."""

import csv
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from treecompile.files.formats.csv_batches import read_batches
from treecompile.files.formats.csv_dialect import CsvFile, find_dialect
from treecompile.files.formats.csv_parser import Body
from treecompile.files.formats.text import UTF_8, check_utf_8, holds_byte, lines
from treecompile.files.layout.rows import SAMPLE_ROWS, RowFilter, find_layout
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source
from treecompile.files.temporary import temporary_copy


def open_delimited(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    file = find_dialect(path, title, options, request.names)
    first = list(islice(file.rows(), SAMPLE_ROWS + (options.header_row or 0)))
    layout = find_layout([row for _, row in first], title, options, request)
    below = first[layout.rows_above :]
    widths = Counter(len(row) for _, row in below if len(row) > 1)
    plain = _as_plain_utf_8(file, stack)
    body = Body(
        plain,
        first_line=below[0][0] if below else None,
        width=max(widths, key=widths.__getitem__, default=len(layout.names)),
        has_quotes=holds_byte(plain.path, b'"'),
    )
    frames: Iterable[pd.DataFrame] = read_batches(body, RowFilter(layout, title), request.streamed)
    return Source(
        title,
        frames,
        is_file=True,
        typed=False,
        header_row=(below[0][0] if below else 1) - 1,
        header=layout.header,
        notation=layout.notation(file.separator),
    )


def _as_plain_utf_8(file: CsvFile, stack: ExitStack) -> CsvFile:
    """The file itself, or a copy in which each row keeps its line."""
    if file.is_plain and file.encoding == UTF_8:
        check_utf_8(file.path, file.title)
        return file
    with (
        temporary_copy(file.title, stack) as path,
        path.open("w", newline="", encoding="utf-8") as copy,
    ):
        if file.is_plain:
            copy.writelines(lines(file.path, file.encoding, file.title))
        else:
            csv.writer(copy).writerows(row for _, row in file.rows())
    return replace(file, path=path, separator=file.separator if file.is_plain else ",")
