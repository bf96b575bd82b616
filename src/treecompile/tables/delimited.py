"""CSV and its relatives. pandas reads a clean file whole; the csv module streams any file."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.tables.layout import SAMPLE_ROWS, Layout, data_rows, find_layout, in_frames
from treecompile.tables.names import name_key
from treecompile.tables.numbers import Notation
from treecompile.tables.options import ReadOptions
from treecompile.tables.scan import scan
from treecompile.tables.source import Request, Source
from treecompile.tables.text import encoding_of, lines

MAX_CELL_CHARACTERS = 2**24
_SEPARATORS = [",", ";", "\t", "|"]


@dataclass(frozen=True)
class _File:
    path: Path
    title: str
    encoding: str
    separator: str
    padded_quotes: bool
    """Whether spaces may stand between a separator and an opening quote."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its first line."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        # An added empty line ends as a row of its own, unless an open quote swallows it.
        text = chain(lines(self.path, self.encoding, self.title), ["\n"])
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=self.padded_quotes)
        line, row = 1, None
        try:
            row, following = next(reader), reader.line_num + 1
            for later in reader:
                yield line, row
                line, row, following = following, later, reader.line_num + 1
        except csv.Error:
            line, row = (following if row is not None else 1), None
        if row != []:
            raise TreecompileError(
                f"{self.title}, line {line}: a quote is never closed, or a cell is over the limit "
                f"of {MAX_CELL_CHARACTERS:,} characters. Correct that row."
            )


def open_delimited(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    encoding = encoding_of(path, options.encoding)
    above = (options.header_row or 1) - 1
    start = "".join(islice(lines(path, encoding, title), above, above + 40))
    separator = options.separator or _find_separator(start)
    file = _File(path, title, encoding, separator, _pads_quotes(start, separator))
    first = list(islice(file.rows(), SAMPLE_ROWS + (options.header_row or 0)))
    layout = find_layout([row for _, row in first], title, options, request)
    notation = layout.notation(options, point_is_plain=separator != ";")
    header_line = first[layout.header_row - 1][0]
    rows = data_rows(islice(file.rows(), layout.header_row, None), layout, title)
    frames: Iterable[pd.DataFrame] = in_frames(rows, layout.names, streamed=True)
    if not request.streamed:
        whole = _read_clean(file, layout, notation, request)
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


def _read_clean(
    file: _File, layout: Layout, notation: Notation, request: Request
) -> pd.DataFrame | None:
    """The whole file by pandas' fast parser, or None if any row needs a closer look."""
    if file.encoding != "utf-8-sig" or not file.separator.isascii() or layout.header_row > 1:
        return None
    if len(layout.names) < max(len(layout.header), 2):
        return None
    texts = set(map(name_key, request.texts))
    as_text = [
        name for name in layout.names if name_key(name) in texts or not notation.takes_points
    ]
    try:
        frame = _parse(file, layout, as_text)
        found = scan(file.path, file.separator)
        if doubtful := [n for n in layout.names if _may_be_misread(frame[n], found.leading_zeros)]:
            frame = _parse(file, layout, as_text + doubtful)
    except (ValueError, OverflowError, pd.errors.ParserWarning):
        return None
    frame.index = pd.RangeIndex(2, len(frame) + 2)
    regular = not found.zero_bytes and _is_regular(frame, layout, file.separator, found.separators)
    return frame if regular else None


def _parse(file: _File, layout: Layout, as_text: list[str]) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        return pd.read_csv(
            file.path.absolute(),
            sep=file.separator,
            header=0,
            names=layout.names,
            index_col=False,
            dtype=dict.fromkeys(as_text, "str") or None,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=file.padded_quotes,
            compression=None,
        )


def _may_be_misread(series: "pd.Series[float]", leading_zeros: bool) -> bool:
    """Whether pandas mixed types, or made numbers of what may be codes."""
    if series.dtype.kind not in "iuf":
        return series.dtype == object
    if (np.abs(np.modf(series.to_numpy()[:100])[0]) > 0).any():
        return False
    return leading_zeros or (series.dtype.kind == "f" and series.abs().max() >= 2**53)


def _is_regular(frame: pd.DataFrame, layout: Layout, separator: str, separators: int) -> bool:
    """Whether every row has all its fields, and none is empty or a second header."""
    inside_cells = separators - (len(layout.names) - 1) * (len(frame) + 1)
    inside_cells -= sum(cell.count(separator) for cell in layout.header)
    texts = [series for _, series in frame.items() if series.dtype.kind == "O"]
    for series in texts if inside_cells else ():
        holding = series[series.str.contains(separator, regex=False)].value_counts()
        inside_cells -= sum(str(text).count(separator) * rows for text, rows in holding.items())
    if len(texts) == len(layout.names) and (texts[0] == layout.header[0]).any():
        return False
    blank = frame
    for name in sorted(layout.names, key=lambda name: frame[name].dtype.kind not in "ibf"):
        series = blank[name]
        is_blank = (
            series.str.strip().fillna("") == "" if series.dtype.kind == "O" else series.isna()
        )
        if not is_blank.any():
            return inside_cells == 0
        blank = blank[is_blank]
    return False
