"""Decides whether a column of a training table is numbers, booleans, text or dates."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from treecompile.columns.inference.spelling import categories_of
from treecompile.columns.inference.times import are_dates
from treecompile.columns.schema import MISSING, Column
from treecompile.columns.table import Stray, Values
from treecompile.files.names import fold
from treecompile.files.notes import quoted
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells
from treecompile.files.values.numbers import Parsed, is_missing_mark, is_number, parse_numbers
from treecompile.files.values.unpacking import unpack

BOOLEAN_CODES = {"false": 0, "true": 1}
STRAYS_ARE_MISSING = "Read words among the numbers of {} as missing."

_DIGIT = re.compile(r"[0-9]")
CODE = re.compile(r"\s*(0[0-9]+|[0-9]{20,})\s*")
_POINT_ZERO = re.compile(r"[.,]00?\b")
_WITH_UNIT = re.compile(r"\s*-?\d[\d.,]* ?[^\d]{1,8}")
_FEW_VALUES = 12
"""So few whole numbers, with a word beside them, are grades or codes."""
_COMMON_WORDS = 0.25
"""In this share of the cells, words are values of their own and no slips."""


class Inferred(NamedTuple):
    values: Values
    are_dates: bool = False
    is_whole: bool = False
    """Numbers read from text that were all written as whole numbers."""
    stray: Stray | None = None


def infer_all(
    columns: list[pd.Series[Any]], source: Source, spelling: Spelling | None, texts: Collection[str]
) -> list[Inferred]:
    """Those named in `texts` are read as text."""
    contents = unpack(columns, [series.name in texts for series in columns], source)
    return [
        infer(series, content, source, spelling, series.name in texts)
        if isinstance(content, Cells)
        else Inferred(Values(Column(str(series.name), "number"), content))
        for series, content in zip(columns, contents, strict=True)
    ]


def infer(
    series: pd.Series[Any], cells: Cells, source: Source, spelling: Spelling | None, as_text: bool
) -> Inferred:
    """Type a column that pandas does not already hold as numbers."""
    name = str(series.name)
    guess = not as_text and (cells.origin == "mixed" or not source.typed)
    if (guess or (cells.origin == "boolean" and not as_text)) and _are_booleans(cells.texts):
        codes = [BOOLEAN_CODES.get(fold(text), MISSING) for text in cells.texts]
        return Inferred(Values(Column(name, "boolean"), cells.coded(codes, 2)))
    has_digits = bool(_DIGIT.search("".join(cells.texts)))
    dated = not as_text and (cells.origin == "date" or (has_digits and are_dates(cells.texts)))
    if has_digits and not dated and (guess or (cells.origin == "string" and not as_text)):
        parsed = parse_numbers(cells.texts, source.notation)
        # pandas would have read plain numbers as numbers, so these were made text on purpose.
        is_plain = not (guess or parsed.tidied or parsed.strays)
        if is_plain and (not source.is_file or _are_whole(parsed)):
            source.notes.add("Read {} as text, as it is typed, although it holds numbers.", name)
        elif _are_numbers(series, cells, parsed, source):
            if not guess:
                source.notes.add(
                    "Read the text in {} as numbers. --categorical overrides that.", name
                )
            source.accept_numbers(series, cells, parsed)
            numbers = Values(Column(name, "number"), cells.numbers(parsed.numbers))
            is_whole = _are_whole(parsed) and not _POINT_ZERO.search(" ".join(cells.texts))
            return Inferred(numbers, False, is_whole, _stray(series, cells, parsed, source))
    return Inferred(_as_categories(name, cells, source, spelling), dated)


def _as_categories(name: str, cells: Cells, source: Source, spelling: Spelling | None) -> Values:
    meanings = categories_of(name, cells, source, spelling)
    categories = tuple(sorted(set(meanings) - {""}))
    pairs = zip(cells.texts, meanings, strict=True)
    spellings = dict(sorted(pair for pair in pairs if pair[0] != pair[1]))
    code_of = {category: code for code, category in enumerate(categories)}
    codes = [code_of.get(meaning, MISSING) for meaning in meanings]
    return Values(Column(name, "text", categories, spellings), cells.coded(codes, len(categories)))


def _are_booleans(texts: Sequence[str]) -> bool:
    present = (fold(text) in BOOLEAN_CODES for text in texts if not is_missing_mark(text))
    return next(present, False) and all(present)


def _are_whole(parsed: Parsed) -> bool:
    return not (np.abs(np.modf(parsed.numbers)[0]) > 0).any()


def _are_numbers(series: pd.Series[Any], cells: Cells, parsed: Parsed, source: Source) -> bool:
    """Rare words among numbers are strays; common ones (`2, 4, more`) make the column text."""
    name, is_read = str(series.name), ~np.isnan(parsed.numbers)
    if not is_read.any():
        if len(cells.texts) >= 10 and all(map(_WITH_UNIT.fullmatch, filter(None, cells.texts))):
            source.notes.add("Read {} as text. To use it as numbers, remove the unit.", name)
        return False
    if _are_whole(parsed) and any(map(CODE.fullmatch, cells.texts)):
        source.notes.add("Read {} as text, to keep leading zeros and long codes whole.", name)
        return False
    if not parsed.strays:
        return True
    if all(is_number(cells.texts[at]) for at in parsed.strays):
        problem = (
            "unlike the numbers in its other rows. Correct or empty that cell, "
            f"or read the column as text with --categorical {shlex.quote(name)}."
        )
        raise source.cell_error(series, cells, parsed.strays, problem)
    rows = cells.rows_per_text()
    share = rows[parsed.strays].sum() / (rows[is_read].sum() + rows[parsed.strays].sum())
    numbers_per_word = is_read.sum() / len(parsed.strays)
    if source.strays_are_missing and (share < 0.5 or numbers_per_word > 1):
        return True
    are_grades = is_read.sum() <= _FEW_VALUES and _are_whole(parsed)
    are_rare = share <= 0.01 or (share <= 0.1 and numbers_per_word > 1) or numbers_per_word >= 10
    are_amounts = source.most_classes is not None and is_read.sum() > source.most_classes
    if are_rare and (share < _COMMON_WORDS or are_amounts) and not are_grades:
        return True
    if share <= 0.5 or numbers_per_word > 1:
        word = quoted(min(cells.texts[at] for at in parsed.strays))
        source.notes.add(
            f"Read {{}} as text, since it holds {word} among its numbers. "
            "--strays missing overrides that.",
            name,
        )
    return False


def _stray(series: pd.Series[Any], cells: Cells, parsed: Parsed, source: Source) -> Stray | None:
    if not parsed.strays:
        return None
    if source.strays_are_missing:
        source.notes.add(STRAYS_ARE_MISSING, str(series.name))
    row, rows = cells.first_row(parsed.strays), int(cells.rows_per_text()[parsed.strays].sum())
    text = cells.texts[cells.codes[row]]
    return Stray(source.place(series, row), text, rows, source.strays_are_missing)
