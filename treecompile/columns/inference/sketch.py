"""Enough of a column to type it as `infer` would, gathered from batches in bounded memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.inference.kinds import CODE, Inferred, infer
from treecompile.columns.roles import ordered_levels
from treecompile.columns.schema import Column
from treecompile.columns.table import Values
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells, Origin, factorize
from treecompile.files.values.numbers import is_missing_mark, is_number
from treecompile.files.values.unpacking import unpack

_MOST_TEXTS = 2000
"""Of those written as numbers, and again of the others."""


@dataclass(frozen=True)
class CountedCells(Cells):
    """A column's distinct texts, each standing for a number of rows."""

    rows: list[int]

    @staticmethod
    def of(rows: dict[str, int], origin: Origin = "string") -> CountedCells:
        return CountedCells(np.arange(len(rows)), list(rows), origin, list(rows.values()))

    def rows_per_text(self) -> NDArray[np.intp]:
        return np.array(self.rows, np.intp)


class Sketch:
    def __init__(self, name: str, source: Source, as_text: bool) -> None:
        self._name, self._source, self._as_text = name, source, as_text
        self._rows: dict[str, int] = {}
        self._first_rows: list[object] = []
        self._origins: set[Origin] = set()
        self._room = {True: _MOST_TEXTS, False: _MOST_TEXTS}
        self._latest: dict[bool, str] = {}
        self._has_floats = self._has_texts = False
        self.has_huge_integers = False
        self.levels: list[str] | None = None
        """Those of an ordered type."""

    @property
    def texts(self) -> list[str]:
        return list(self._rows)

    def add(self, series: pd.Series[Any]) -> None:
        (content,) = unpack([series], [self._as_text], self._source)
        self.levels = self.levels or ordered_levels(series)
        if isinstance(content, Cells):
            self._has_texts |= bool(content.texts)
            self._count(series, content)
            return
        self._has_floats |= content.dtype.kind == "f"
        if series.dtype.kind != "f" and len(content):
            self.has_huge_integers |= bool((np.abs(content) >= 2**53).any())
        if self._source.typed and series.dtype != object:
            return
        if self._room[True] > 0:
            self._count(series, factorize(series))
        else:
            self._rows[self._latest[True]] += int(np.count_nonzero(~np.isnan(content)))

    def inferred(self, spelling: Spelling | None) -> Inferred:
        """Its `values` are of the sketch's texts, so only their column is of use."""
        if not self._has_texts:
            column = Column(self._name, "text" if self._as_text else "number")
            return Inferred(Values(column, np.empty(0)), is_whole=not self._has_floats)
        origin = next(iter(self._origins)) if len(self._origins) == 1 else "mixed"
        series = pd.Series(self.texts, pd.Index(self._first_rows), object, self._name)
        cells = CountedCells.of(self._rows, origin)
        return infer(series, cells, self._source, spelling, self._as_text)

    def _count(self, series: pd.Series[Any], cells: Cells) -> None:
        if cells.texts:
            self._origins.add(cells.origin)
        first_rows = None
        counts = cells.rows_per_text().tolist()
        if self._room[False] <= 0 and self._room[True] == _MOST_TEXTS:
            return  # thousands of words and no number: it is text, whatever follows
        for code, (text, rows) in enumerate(zip(cells.texts, counts, strict=True)):
            if text not in self._rows and rows:
                is_usual = is_number(text) and not CODE.fullmatch(text)
                if self._room[is_usual] <= 0:
                    self._rows[self._latest[is_usual]] += rows
                    continue
                if first_rows is None:
                    codes, positions = np.unique(cells.codes, return_index=True)
                    first_rows = dict(zip(codes.tolist(), series.index[positions], strict=True))
                self._first_rows.append(first_rows[code])
                self._rows[text] = 0
                if not is_missing_mark(text):
                    self._room[is_usual] -= 1
                    self._latest[is_usual] = text
            if rows:
                self._rows[text] += rows
