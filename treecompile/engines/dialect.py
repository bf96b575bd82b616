"""How an engine spells SQL, and how much of it the engine takes. In a form, `{x}` is a column."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from treecompile.engines.addresses import unquoted, written_parts


@dataclass(frozen=True)
class InlineRows:
    """How to write a small table into a query."""

    table: str = "SELECT * FROM (VALUES\n{rows}\n) AS v ({names})"
    row: str = "({})"
    joint: str = ",\n"
    comma: str = ", "
    position: str = ""
    """The engine's name for a column by its position, where `{renamed}` has to name them."""
    names_in_first_row: bool = False

    def write(self, names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """A SELECT of the rows. Names and cells are already SQL."""
        if self.names_in_first_row:
            rows = [[f"{a} AS {b}" for a, b in zip(rows[0], names, strict=True)], *rows[1:]]
        renamed = (f"{self.position}{at} AS {name}" for at, name in enumerate(names, 1))
        return self.table.format(
            rows=self.joint.join("  " + self.row.format(self.comma.join(row)) for row in rows),
            names=", ".join(names),
            renamed=", ".join(renamed),
        )


@dataclass(frozen=True)
class Guards:
    """Forms that make a raw column a clean cell, in which NULL is the only missing value."""

    exact_text: str
    """Text that compares exactly, whatever the column's type and collation."""
    stored_number: str
    """A number where the column's type is a number's or a boolean's, and otherwise NULL."""
    stored_nan: str | None = None
    """What `stored_number` equals where the column holds NaN."""
    number: str = "{x}"
    without_nan: str | None = None
    is_number: str | None = None
    """A quick test that spares a number the refusal and the conversion."""
    boolean: str = "{x}"
    refusals: Mapping[str, str] = field(default_factory=dict)
    """By kind of column, where the engine would take a value of the wrong type without objecting:
    a condition that raises an error for it. `{name}` is the column's name as text, and `{marks}`
    the words that mean missing, without dashes around them."""


@dataclass(frozen=True)
class Dialect:
    name: str
    quote: Callable[[str], str]
    """Writes a name exactly."""
    text: Callable[[str], str]
    double: Callable[[float], str]
    threshold: Callable[[float], str]
    """A number that any type of column is compared with as with that double."""
    guards: Guards
    category: Callable[[str], str] | None = None
    """Text to compare with `exact_text`, if it is not written as other text is."""
    lateral: str | None = None
    """A clause that names each row's `{cells}`."""
    lateral_place: Literal["after", "before", "instead"] = "after"
    """After FROM; before SELECT; or instead of FROM `{table}`, when `t.*` must exclude them."""
    lateral_cell: tuple[str, str] = ("{cell} AS {name}", "c.{name}")
    """How `lateral` names a cell, and how the query refers to it. `{prefixed}` is `"c.name"`."""
    nests_cells: bool = False
    """Whether, for want of `lateral`, a CASE can select from a subquery of its row's cells."""
    loose_types: bool = False
    """Whether a column can hold values of any type, whatever it declares."""
    uncompiled: tuple[str, str] | None = None
    """What stands before and after a large expression, so that the engine's JIT does not see it."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """For the header, each under a pattern that finds the SQL which it explains."""
    bare_quote: Callable[[str], str] | None = None
    """Writes a column's name where no table alias precedes it, if that differs."""
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    rows: InlineRows = InlineRows()
    view: str = "CREATE OR REPLACE VIEW {} AS"
    indexes_lists: bool = False
    """Whether to look rules up in a list, because a join would reorder the rows."""
    fence: str = ""
    """Ends a subquery that the engine would otherwise repeat at each use of its columns."""
    excludes: bool = False
    """Whether `t.* EXCLUDE (...)` can drop an ensemble's running totals."""
    names_ignore_case: bool = True
    stores_upper_case: bool = False
    """Whether a name that was created without quotes is stored in upper case."""
    max_nesting: int = 12
    max_terms: int = 900
    """How many of an ensemble's trees are added in one expression."""
    max_bytes: float = inf
    max_comparisons: float = inf
    """The most that the engine can plan in one query."""
    max_case: float = inf
    """The most comparisons that it can plan in one CASE."""

    def label(self, label: bool | int | float | str) -> str:
        if isinstance(label, bool):
            return self.booleans[label]
        if isinstance(label, str):
            return self.text(label)
        return self.double(label) if isinstance(label, float) else str(label)

    def column(self, name: str) -> str:
        """A column's name, as it is stored if it was created the usual way."""
        if self.stores_upper_case:
            name = name.upper() if re.fullmatch(r"[A-Za-z_][\w$]*", name, re.A) else unquoted(name)
        return self.quote(name)

    def table(self, name: str) -> str:
        """`name` may be `schema.name`."""
        parts = written_parts(name)
        return ".".join(map(self.column, parts if self.stores_upper_case else map(unquoted, parts)))
