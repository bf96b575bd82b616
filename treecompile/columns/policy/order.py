"""Text columns whose levels have an order."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from treecompile.columns.policy.choice import Roles
from treecompile.columns.schema import Column
from treecompile.errors import TreecompileError
from treecompile.files.names import fold
from treecompile.files.notes import quoted, some
from treecompile.notices import notice

_NUMBER = re.compile(r"((?:^-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|^-inf\b)")
_BELOW = r"[<≤]|under|below|less than|up to"
_OPENING = re.compile(rf"(?:({_BELOW})|over|above|more than|[>≥=\[($€£ ])*(?=-?\d|-inf\b)")
"""What stands before the first number of a band."""


def in_order(column: Column, roles: Roles, own_levels: Sequence[str] | None = None) -> Column:
    """The column as the options order it, or else its own type, or else the base model."""
    name, known = column.name, roles.known.get(column.name)
    if column.kind != "text" or not column.categories:
        return column
    levels = roles.orders.get(name) or own_levels
    if not levels and known and known.ordered:
        levels = known.categories
        if list(levels) == naturally_sorted(levels):
            spelt = {column.spellings.get(level) or level for level in levels}
            levels = naturally_sorted([*spelt.union(column.categories)])
    if not levels and name in roles.orders:
        levels = naturally_sorted(column.categories)
        notice(f"Ordered {quoted(name)}, lowest first: {some(levels, 8)}.")
    return (
        replace(column, categories=_as_listed(column, levels), ordered=True) if levels else column
    )


def naturally_sorted(texts: Sequence[str]) -> list[str]:
    """`A2` before `A10`, and bands by their numbers: `under $500`, `$500-$999`, `$1,000+`."""

    def key(text: str) -> tuple[list[str | float], bool, list[str | float], str]:
        opening = _OPENING.match(folded := fold(text))
        parts = _NUMBER.split(folded[opening.end() :] if opening else folded)
        pieces = [float(part.replace(",", "")) if at % 2 else part for at, part in enumerate(parts)]
        return pieces[:2], not (opening and opening[1]), pieces[2:], text

    return sorted(texts, key=key)


def _as_listed(column: Column, levels: Sequence[str]) -> tuple[str, ...]:
    """The levels as the table spells them. Those that no row holds stay in their place."""
    spelt = {fold(text): text for text in {*column.categories} - {*levels}}
    spelt |= column.spellings | {text: text for text in column.categories}
    listed = [spelt.get(level, spelt.get(fold(level), level)) for level in levels]
    if twice := [level for level, times in Counter(listed).items() if level and times > 1]:
        raise TreecompileError(
            f"The order of {quoted(column.name)} has {some(twice)} twice. List each level once."
        )
    if unlisted := sorted({*column.categories} - {*listed}):
        raise TreecompileError(
            f"Column {quoted(column.name)} holds {some(unlisted)}, which its order does not list. "
            "Give --order every level, lowest first."
        )
    return tuple(filter(None, listed))
