"""A whole CSV file through pandas' fast parser, where that is sure to read it rightly."""

import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from treecompile.files.csv_file import CsvFile
from treecompile.files.layout import Layout, report_empty_rows
from treecompile.files.names import name_key
from treecompile.files.numbers import Notation
from treecompile.files.scan import scan
from treecompile.files.source import Request
from treecompile.files.text import lines


def read_whole(
    file: CsvFile, header_line: int, layout: Layout, notation: Notation, request: Request
) -> pd.DataFrame | None:
    """None if any row needs a closer look."""
    if not file.separator.isascii() or len(layout.names) < max(len(layout.header), 2):
        return None
    is_plain = file.encoding == "utf-8-sig" and header_line == 1
    if is_plain and (frame := _read_clean(file, layout, notation, request)) is not None:
        return frame
    # The copy only saves time, so the lack of room for it is no error.
    with suppress(OSError), TemporaryDirectory(prefix="treecompile-") as folder:
        copy = replace(file, path=Path(folder, "table"), encoding="utf-8-sig")
        kept, empty = _copy_filled_lines(file, header_line, copy.path)
        frame = _read_clean(copy, layout, notation, request)
        # With a row to each line, no empty line was part of a quoted cell.
        if frame is not None and len(frame) == len(kept) - 1:
            report_empty_rows(empty)
            return frame.set_axis(kept[1:])
    return None


def _copy_filled_lines(file: CsvFile, first: int, path: Path) -> tuple[list[int], int]:
    """The numbers of the lines copied, from `first` on, and how many empty ones were not."""
    kept, empty, blanks = [], 0, file.separator + " \t\r\n"
    numbered = enumerate(lines(file.path, file.encoding, file.title), 1)
    with path.open("w", encoding="utf-8", newline="") as copy:
        for number, line in islice(numbered, first - 1, None):
            if line.lstrip(blanks):
                kept.append(number)
                copy.write(line)
            else:
                empty += 1
    return kept, empty


def _read_clean(
    file: CsvFile, layout: Layout, notation: Notation, request: Request
) -> pd.DataFrame | None:
    """The same for a UTF-8 file that starts with its header."""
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


def _parse(file: CsvFile, layout: Layout, as_text: list[str]) -> pd.DataFrame:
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
