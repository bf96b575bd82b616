"""The user's own rows: as the model reads them, and as deployed code would get them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from treecompile.checking.rows import Row, to_rows
from treecompile.columns.features import FeatureReader
from treecompile.columns.schema import NEW, Column
from treecompile.columns.table import Table
from treecompile.files.names import find_columns, fold
from treecompile.files.notes import quoted, some
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells, factorize, native_numbers
from treecompile.files.values.numbers import is_missing_mark
from treecompile.model.model import Model

_PLAIN_NUMBER = re.compile(r"\s*[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)\s*", re.I | re.A)
_ENOUGH_TO_TELL = 3
"""Rows. Fewer may all hold a new category by chance."""


class DataReader:
    """Reads any number of frames, then says what keeps deployed code from reading them alike."""

    def __init__(self, model: Model, source: Source, spelling: Spelling | None) -> None:
        self._columns, self._source, self._spelling = model.columns, source, spelling
        self._reader = FeatureReader(model.columns, source, spelling)
        self._converted: dict[str, str] = {}
        self._misspelt: dict[str, tuple[str, str]] = {}
        self._new, self._known = Counter[str](), Counter[str]()

    def read(self, frame: pd.DataFrame) -> tuple[Table, list[Row]]:
        """The model takes `Yes` for `yes`. The code gets the text as it is."""
        table = self._reader.read(frame)
        lines: list[Any] = list(zip(*to_rows(self._columns, table), strict=True))
        wanted = [column.name for column in self._columns]
        names = find_columns(wanted, frame.columns.tolist(), self._source.title)
        for at, (column, name) in enumerate(zip(self._columns, names, strict=True)):
            if column.kind == "number" and native_numbers(frame[name]) is not None:
                continue
            cells, data = factorize(frame[name]), table.columns[column.name].data
            if column.kind == "number":
                self._note_converted(column, cells, data)
            elif column.categories:
                if cells.origin in ("string", "category") or not self._source.typed:
                    self._match_spellings(column, cells, data)
                    lines[at] = np.array([*cells.texts, None], object)[cells.codes].tolist()
                self._new[column.name] += int((data == NEW).sum())
                self._known[column.name] += int((data >= 0).sum())
        return table, list(zip(*lines, strict=True)) if lines else [()] * table.n_rows

    def report(self) -> None:
        self._reader.report()

    def conversions(self) -> Iterator[str]:
        for name, text in self._converted.items():
            yield (
                f"Production must hand over {quoted(name)} converted: treecompile read cells such "
                f"as {quoted(text)} there, which the generated code does not do."
            )

    def misspellings(self) -> Iterator[str]:
        for name, (text, known) in self._misspelt.items():
            yield (
                f"Column {quoted(name)} holds {quoted(text)} where the model knows {quoted(known)}"
                ". The deployed code takes that for a new category: correct it, or train on it."
            )

    def faults(self) -> Iterator[str]:
        for column in self._columns:
            if self._new[column.name] >= _ENOUGH_TO_TELL and not self._known[column.name]:
                yield (
                    f"every value in column {quoted(column.name)} is a new category; the model "
                    f"knows {some(column.categories, 3)}"
                )

    def _note_converted(self, column: Column, cells: Cells, data: Any) -> None:
        texts, first_rows = np.unique(cells.codes, return_index=True)
        for code, row in zip(texts.tolist(), first_rows.tolist(), strict=True):
            if code < 0 or is_missing_mark(text := cells.texts[code]):
                continue
            if not (_PLAIN_NUMBER.fullmatch(text) and np.isclose(float(text), data[row], atol=0)):
                self._converted.setdefault(column.name, text)
                return

    def _match_spellings(self, column: Column, cells: Cells, data: Any) -> None:
        """In `data`, give a value that differs only in case or spaces its category's code."""
        exact = column.codes()
        folded = {fold(text): code for text, code in exact.items()}
        minds_case = len(set(folded.values())) < len(set(exact.values()))
        for at, text in enumerate(cells.texts):
            if text in exact or fold(text) not in folded:
                continue
            rows = cells.codes == at
            if self._spelling is None and not minds_case:
                data[rows] = folded[fold(text)]
            if rows.any() and (code := data[rows.argmax()]) != NEW:
                self._misspelt.setdefault(column.name, (text, (*column.categories, "")[code]))
