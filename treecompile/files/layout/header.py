"""Finds the header among a file's first rows, below any title or export details."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treecompile.errors import TreecompileError
from treecompile.files.names import fold
from treecompile.files.notes import quoted
from treecompile.files.values.cells import as_text
from treecompile.files.values.numbers import Notation, is_missing_mark, is_number, parse_numbers

Rows = list[list[str]]

_COLUMNS_LOOKED_AT = 100
_ROWS_OF_DETAILS = 20
_MOST_HEADINGS = 3
_ROWS_TO_COMPARE = 8


def extent(row: Sequence[Any]) -> int:
    """How many cells the row has, up to its last one that is not empty."""
    return next((at + 1 for at in reversed(range(len(row))) if as_text(row[at]).strip()), 0)


def find_header(rows: Rows, expected: Sequence[str], title: str) -> int:
    full = _full_rows(rows)
    first, wanted = full[0], set(map(fold, expected))
    for at in range(min(first + _ROWS_OF_DETAILS, len(rows))) if wanted else ():
        # One name alone could also be a title, or a value.
        is_enough = len(wanted) > 1 or at == first
        if wanted <= set(map(fold, rows[at])) and (
            is_enough or (at in full and _is_unique(rows, at))
        ):
            return at
    # Details such as `Source,CRM` can be as wide as the table, but an empty row ends them.
    after_gap = next((at for at in full[1:_ROWS_OF_DETAILS] if not extent(rows[at - 1])), None)
    if after_gap and _is_heading(rows, after_gap) and not _heads_numbers(rows[:after_gap], first):
        return after_gap
    if _looks_like_data(rows, first):
        raise TreecompileError(
            f"{title}, line {first + 1}: {quoted(', '.join(rows[first]))} looks like data, not "
            "column names. Pass --no-header, or name the row that holds them with --header-row."
        )
    second = first + 1
    is_filled = second in full and all(map(str.strip, rows[second][1:]))
    # A survey's questions are longer than its names, and a title is longer than they are.
    if (
        is_filled
        and _heads_numbers(rows, second)
        and _is_heading(rows, second)
        and not (count_headings(rows, first) and _describes(rows[second], rows[first]))
    ):
        raise TreecompileError(
            f"{title}: both line {first + 1} and line {second + 1} look like column names. "
            "Name the right one with --header-row."
        )
    return first


def count_headings(rows: Rows, header: int) -> int:
    """How many rows of questions or units lie between the header and the data."""
    for count in reversed(range(1, _MOST_HEADINGS + 1)):
        body = rows[header + 1 + count :]
        if len(body) >= _ROWS_TO_COMPARE and all(
            _stands_apart([row, *body]) for row in rows[header + 1 : header + 1 + count]
        ):
            return count
    return 0


def _stands_apart(rows: Rows) -> bool:
    """Whether the first row is all words that never recur, where others are numbers or repeat."""
    if any(map(is_number, rows[0])) or not _is_unique(rows, 0):
        return False
    signs = 0
    for cell, column in zip(rows[0], _columns_below(rows, 0), strict=False):
        present = [text for text in column if not is_missing_mark(text)]
        if present and not is_missing_mark(cell):
            known = set(map(fold, present))
            if fold(cell) in known:
                return False
            # A single word above a few repeated ones could be a rare value; a phrase is not.
            signs += all(map(is_number, present[:20])) or (
                4 * len(known) <= len(present) and (" " in cell.strip() or len(cell) > 20)
            )
    return signs >= 2


def _describes(row: list[str], names: list[str]) -> bool:
    return all(map(str.strip, names)) and len("".join(row)) > len("".join(names))


def _full_rows(rows: Rows) -> list[int]:
    """The rows that are about as full as the table, which a title is not."""
    filled = {at: size for at, row in enumerate(rows) if (size := extent(row))}
    sizes = sorted(filled.values())
    usual = sizes[-2] if 2 < len(sizes) < 12 else sizes[len(sizes) // 2]
    full = []
    for at, size in filled.items():
        cells = sum(1 for cell in rows[at] if cell.strip())
        is_detail = cells <= 2 and rows[at][0].strip().endswith(":")
        # No title sits right on numbers; that is a header with a name too few.
        is_short_header = size == 2 == usual - 1 and _heads_numbers(rows[: at + 2], at)
        if is_short_header or (
            not is_detail and 2 * cells >= usual and (size >= usual or cells > 2)
        ):
            full.append(at)
    return full or list(filled)


def _columns_below(rows: Rows, at: int) -> list[tuple[str, ...]]:
    body = [row[:_COLUMNS_LOOKED_AT] for row in rows[at + 1 :] if row != rows[at] and extent(row)]
    return list(zip(*body, strict=False))


def _recurring(rows: Rows, at: int) -> list[str]:
    """The row's cells that turn up again in their own columns."""
    pairs = zip(rows[at], _columns_below(rows, at), strict=False)
    return [cell for cell, column in pairs if cell.strip() and cell in column]


def _is_unique(rows: Rows, at: int) -> bool:
    return rows.count(rows[at]) == 1 and not _recurring(rows, at)


def _heads_numbers(rows: Rows, at: int) -> bool:
    """Whether the row has a word above a column of nothing but numbers."""
    return any(
        not is_number(cell) and not is_missing_mark(cell) and all(map(is_number, column[:10]))
        for cell, column in zip(rows[at], _columns_below(rows, at), strict=False)
    )


def _is_heading(rows: Rows, at: int) -> bool:
    """Whether the row is unlike those below: all words, none of which comes again."""
    if any(map(is_number, rows[at])) or not _is_unique(rows, at):
        return False
    repeats = any(4 * len(set(column)) <= len(column) for column in _columns_below(rows, at))
    return repeats or _heads_numbers(rows, at)


def _continues_below(rows: Rows, at: int) -> bool:
    """Whether the row's numbers lie among their columns' own, as numbers for names do not."""
    pairs = zip(rows[at], _columns_below(rows, at), strict=False)
    columns = [parse_numbers([cell, *below], Notation()).numbers for cell, below in pairs]
    among = [x[1:].min() <= x[0] <= x[1:].max() for x in columns if not np.isnan(x).any()]
    return 2 * sum(among) > len(among)


def _looks_like_data(rows: Rows, at: int) -> bool:
    recurring, numbers = _recurring(rows, at), list(filter(is_number, rows[at]))
    words = [cell for cell in recurring if not is_number(cell)]
    has_fraction = not all(cell.strip().isdigit() for cell in numbers)
    if len(numbers) > len(set(numbers)) or (has_fraction and _continues_below(rows, at)):
        return True
    return bool(numbers and words) or bool(has_fraction and recurring) or len(words) > 2
