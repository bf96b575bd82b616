"""Matches new text to the categories that a model knows."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.inference.kinds import BOOLEAN_CODES
from treecompile.columns.inference.spelling import comparison, one_letter_error
from treecompile.columns.schema import MISSING, NEW, Column
from treecompile.columns.stand_ins import stand_ins
from treecompile.files.names import fold, tidy
from treecompile.files.notes import quoted, some
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells, as_text
from treecompile.files.values.numbers import Notation, is_number, parse_numbers
from treecompile.notices import counted, notice

_MOST_REMEMBERED = 1000


class TextMatcher:
    """Finds each text's category, and keeps count of those that have none."""

    def __init__(self, column: Column, source: Source, spelling: Spelling | None) -> None:
        self._column, self._source, self._spelling = column, source, spelling
        self._exact: dict[str, int] = column.codes()
        self._letters: dict[int, str] = {}
        self._new, self._new_rows = Counter[str](), 0

    def codes(self, series: pd.Series[Any], cells: Cells) -> NDArray[Any]:
        codes = [self._exact.get(text, NEW) for text in cells.texts]
        tidies = self._source.is_file and self._spelling != "exact"
        if not self._column.categories:
            if tidies:
                codes = [NEW if tidy(text) else MISSING for text in cells.texts]
            return cells.coded(codes, 0)
        unknown = [at for at, code in enumerate(codes) if code == NEW]
        if unknown and cells.origin in ("mixed", "boolean", "category") and self._source.typed:
            self._match_other_types(series, cells, unknown, codes)
            unknown = [at for at in unknown if codes[at] == NEW]
        if tidies:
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
