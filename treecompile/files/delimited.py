"""Opens CSV and its relatives. pandas reads a regular file whole; the csv module streams any."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import pandas as pd

from treecompile.files.csv_file import CsvFile
from treecompile.files.csv_whole import read_whole
from treecompile.files.layout import SAMPLE_ROWS, data_rows, find_layout, in_frames
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source
from treecompile.files.text import encoding_of, lines

_SEPARATORS = [",", ";", "\t", "|"]


def open_delimited(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    encoding = encoding_of(path, options.encoding)
    above = (options.header_row or 1) - 1
    start = "".join(islice(lines(path, encoding, title), above, above + 40))
    separator = options.separator or _find_separator(start)
    file = CsvFile(path, title, encoding, separator, _pads_quotes(start, separator))
    first = list(islice(file.rows(), SAMPLE_ROWS + (options.header_row or 0)))
    layout = find_layout([row for _, row in first], title, options, request)
    notation = layout.notation(options, point_is_plain=separator != ";")
    header_line = first[layout.header_row - 1][0]
    rows = data_rows(islice(file.rows(), layout.header_row, None), layout, title)
    frames: Iterable[pd.DataFrame] = in_frames(rows, layout.names, streamed=True)
    if not request.streamed:
        whole = read_whole(file, header_line, layout, notation, request)
        frames = [pd.concat(batch.astype("str") for batch in frames) if whole is None else whole]
    return Source(
        title,
        frames,
        is_file=True,
        typed=False,
        header_row=header_line,
        header=layout.header[: len(layout.names)],
        notation=notation,
    )


def _find_separator(start: str) -> str:
    from clevercsv import Detector

    sample = start[:20_000].rpartition("\n")[0] or start[:20_000]
    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _pads_quotes(start: str, separator: str) -> bool:
    mark = re.escape(separator)
    unquoted = re.sub(rf'(^|{mark})"(?:[^"]|"")*+"?', r"\1", start, flags=re.MULTILINE)
    return bool(re.search(f'{mark} +"', unquoted))
