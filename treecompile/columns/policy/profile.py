"""The few facts about a column that the policy needs, which either backend can supply."""

from typing import NamedTuple

from treecompile.engines.connection import ColumnType


class Profile(NamedTuple):
    """Of the rows that have a target."""

    name: str
    holds: ColumnType
    rows: int
    cells: int
    """Rows with a value."""
    whole: tuple[float, float] | None = None
    """The least and the greatest, if all are whole numbers."""
    distinct: int | None = None
    """Counted for text, and for numbers only where `identifiers.worth_counting` says so."""
    ends: tuple[str, ...] = ()
    """Of text, the values that sort first and last."""
