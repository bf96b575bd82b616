"""Reads new rows by a model's columns. No type is guessed again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.categories import TextMatcher
from treecompile.columns.inference.kinds import BOOLEAN_CODES, STRAYS_ARE_MISSING
from treecompile.columns.schema import MISSING, NEW, Column
from treecompile.columns.table import Table, Values
from treecompile.files.names import find_columns, fold
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells
from treecompile.files.values.numbers import is_missing_mark, is_number, parse_numbers
from treecompile.files.values.unpacking import Unpacked, unpack

_NO_NUMBER = (
    "but the model needs a number there. Correct or empty that cell, or pass --strays missing."
)


class FeatureReader:
    """Reads any number of one source's frames, then reports on them all."""

    def __init__(self, columns: Sequence[Column], source: Source, spelling: Spelling | None):
        self._columns, self._source = columns, source
        self._matchers = {
            column.name: TextMatcher(column, source, spelling)
            for column in columns
            if column.kind == "text"
        }

    def read(self, frame: pd.DataFrame) -> Table:
        source, wanted = self._source, [column.name for column in self._columns]
        names = find_columns(wanted, frame.columns.tolist(), source.title)
        for name in (name for name, asked in zip(names, wanted, strict=True) if name != asked):
            source.notes.add("Matched {} to the model's columns, ignoring case and spaces.", name)
        series = [frame[name] for name in names]
        contents = unpack(series, [column.kind != "number" for column in self._columns], source)
        values = {
            column.name: Values(column, self._data(column, cells, content))
            for column, cells, content in zip(self._columns, series, contents, strict=True)
        }
        return Table(values, len(frame), None if source.is_file else frame.index)

    def report(self) -> None:
        self._source.notes.flush()
        for matcher in self._matchers.values():
            matcher.report()

    def _data(self, column: Column, series: pd.Series[Any], content: Unpacked) -> NDArray[Any]:
        if not isinstance(content, Cells):
            return content
        if column.kind == "text":
            return self._matchers[column.name].codes(series, content)
        read = read_numbers if column.kind == "number" else read_booleans
        return read(series, content, self._source)


def read_numbers(
    series: pd.Series[Any], cells: Cells, source: Source, problem: str = _NO_NUMBER
) -> NDArray[np.float64]:
    # Other libraries take booleans as 0 and 1, so an imported model knows them as numbers.
    words = [fold(text) for text in cells.texts[:16]]
    if len(words) < 16 and {*words} - {""} and {*words} <= {*BOOLEAN_CODES, ""}:
        source.notes.add("Read false and true as 0 and 1 in {}.", str(series.name))
        return cells.numbers(np.array([BOOLEAN_CODES.get(word, np.nan) for word in words]))
    parsed = parse_numbers(cells.texts, source.notation_of(str(series.name)))
    if parsed.strays:
        if not source.strays_are_missing or any(is_number(cells.texts[at]) for at in parsed.strays):
            raise source.cell_error(series, cells, parsed.strays, problem)
        source.notes.add(STRAYS_ARE_MISSING, str(series.name))
    source.accept_numbers(series, cells, parsed)
    return cells.numbers(parsed.numbers)


def read_booleans(series: pd.Series[Any], cells: Cells, source: Source) -> NDArray[Any]:
    known = BOOLEAN_CODES | {"0": 0, "1": 1}
    codes = [
        known.get(fold(text), MISSING if is_missing_mark(text) else NEW) for text in cells.texts
    ]
    if NEW in codes:
        problem = "but the model needs true or false there. Correct or empty that cell."
        raise source.cell_error(series, cells, [codes.index(NEW)], problem)
    return cells.coded(codes, 2)
