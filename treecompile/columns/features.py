"""Reads new rows by a model's columns. No type is guessed again."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.infer import BOOLEAN_CODES, STRAYS_ARE_MISSING
from treecompile.columns.schema import Column
from treecompile.columns.spelling import comparison, one_letter_error
from treecompile.columns.stand_ins import stand_ins
from treecompile.columns.table import MISSING, NEW, Table, Values
from treecompile.files.cells import Cells, as_text
from treecompile.files.names import find_columns, fold, tidy
from treecompile.files.notes import quoted, some
from treecompile.files.numbers import Notation, is_missing_mark, is_number, parse_numbers
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.unpacking import Unpacked, unpack
from treecompile.notices import counted, notice

_MOST_REMEMBERED = 1000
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


class TextMatcher:
    """Finds each text's category, and keeps count of those that have none."""

    def __init__(self, column: Column, source: Source, spelling: Spelling | None) -> None:
        self._column, self._source, self._spelling = column, source, spelling
        self._exact = {text: code for code, text in enumerate(column.categories)}
        self._exact[""] = MISSING
        self._exact |= {text: self._exact[meant] for text, meant in column.spellings.items()}
        self._letters: dict[int, str] = {}
        self._new, self._new_rows = Counter[str](), 0

    def codes(self, series: pd.Series[Any], cells: Cells) -> NDArray[Any]:
        codes = [self._exact.get(text, NEW) for text in cells.texts]
        if not self._column.categories:
            return cells.coded(codes, 0)
        unknown = [at for at, code in enumerate(codes) if code == NEW]
        if unknown and cells.origin in ("mixed", "boolean", "category") and self._source.typed:
            self._match_other_types(series, cells, unknown, codes)
            unknown = [at for at in unknown if codes[at] == NEW]
        if self._source.is_file and self._spelling != "exact":
            for at in unknown:
                codes[at] = self._tidied_code(cells.texts[at])
            if self._spelling is None:
                self._refuse_two_cases_of_a_letter(cells.texts, codes)
        if NEW in codes:
            self._count_new(cells, codes)
        return cells.coded(codes, len(self._column.categories))

    def report(self) -> None:
        if not self._new_rows:
            return
        name, new = quoted(self._column.name), [text for text, _ in self._new.most_common()]
        notice(f"{name} has a new category in {counted(self._new_rows, 'row')}: {some(new)}.")
        if near := [text for text in new if fold(text) in self._folded]:
            notice(
                f"In {name}, {some(near)} would be known but for letter case or spaces. "
                "The tree matches text exactly, so correct the spelling if they are the same."
            )

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {fold(text): code for text, code in self._exact.items()}

    @cached_property
    def _tidied(self) -> dict[str, int]:
        return {tidy(text): code for text, code in self._exact.items()}

    @cached_property
    def _minds_case(self) -> bool:
        """Training told two values apart by letter case alone, so case matters in this column."""
        return len(set(self._folded.values())) < len(set(self._tidied.values()))

    def _tidied_code(self, text: str) -> int:
        key = tidy if self._minds_case else comparison(self._spelling)
        code = (self._folded if key is fold else self._tidied).get(key(text), NEW)
        if code != NEW:
            self._source.notes.add(
                "Matched values in {} that differ from known ones only in letter case, spaces "
                "or the form of accents. --spelling exact treats them as new.",
                self._column.name,
            )
        return code

    def _refuse_two_cases_of_a_letter(self, texts: list[str], codes: list[int]) -> None:
        for text, code in zip(texts, codes, strict=True):
            if code >= 0 and len(letter := text.strip()) == 1:
                first = self._letters.setdefault(code, letter)
                if first != letter and not (first in self._tidied and letter in self._tidied):
                    raise one_letter_error(self._column.name, *sorted((first, letter)))

    def _match_other_types(
        self, series: pd.Series[Any], cells: Cells, unknown: list[int], codes: list[int]
    ) -> None:
        """As in generated code, 1 stands for `1.0` and true for `yes`. Lost zeros are refused."""
        if cells.origin != "boolean":
            values = series.unique() if cells.origin == "category" else series
            not_text = {as_text(value) for value in values if not isinstance(value, str)}
            unknown = [at for at in unknown if cells.texts[at] in not_text]
        meanings = stand_ins(self._column, self._exact)
        digits = [str(BOOLEAN_CODES.get(cells.texts[at], cells.texts[at])) for at in unknown]
        has_numbers, wrong = any(map(is_number, meanings.values())), []
        for at, number in zip(unknown, parse_numbers(digits, Notation(".")).numbers, strict=True):
            if (meant := meanings.get(number)) and not re.match(r"0\d", meant):
                codes[at] = self._exact[meant]
            elif meant or not has_numbers:
                wrong.append(at)
        if wrong:
            problem = (
                f"which is not text, but the model knows text such as "
                f"{some(self._column.categories[:3])}. Give the column as text."
            )
            raise self._source.cell_error(series, cells, wrong, problem)

    def _count_new(self, cells: Cells, codes: list[int]) -> None:
        for text, code, rows in zip(
            cells.texts, codes, cells.rows_per_text().tolist(), strict=True
        ):
            if code == NEW and rows:
                self._new_rows += rows
                if text in self._new or len(self._new) < _MOST_REMEMBERED:
                    self._new[text] += rows
