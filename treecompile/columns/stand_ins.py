"""The numbers and booleans that a table may hold in place of a column's text."""

import re
from collections.abc import Collection

from treecompile.columns.schema import Column

_WORDS = {1.0: {"true", "yes", "on", "t", "y"}, 0.0: {"false", "no", "off", "f", "n"}}
"""Databases and their CSV imports read these as booleans, in any letter case."""
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)


def stand_ins(column: Column, tested: Collection[object]) -> dict[float, str]:
    """The category that each number stands for, where some test lists it. True is 1."""
    truths = {
        text: number
        for text in column.categories
        for number, words in _WORDS.items()
        if text.lower() in words
    }
    # A lone "F" beside "M" is no boolean.
    are_truths = len(set(truths.values())) == 2 or len(truths) == len(column.categories)
    meanings: dict[float, list[str]] = {}
    for text in sorted(column.categories, key=lambda text: (len(text), text)):
        # A larger whole number is no double's, and its digits match as text.
        if _NUMBER.fullmatch(text) and abs(float(text)) < 2**53:
            meanings.setdefault(float(text), []).append(text)
    for text, number in truths.items() if are_truths else ():
        meanings.setdefault(number, []).append(text)
    return {
        number: texts[0]
        for number, texts in sorted(meanings.items())
        if any(text in tested for text in texts)
    }


def may_be_typed(column: Column) -> bool:
    """Whether a table could hold its values as anything but text."""
    return not column.categories or bool(stand_ins(column, set(column.categories)))
