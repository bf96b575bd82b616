"""What a SQL dialect must state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from treecompile.columns.schema import Label
from treecompile.emit.syntax import Syntax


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
class Dialect:
    name: str
    syntax: Syntax
    quote: Callable[[str], str]
    """Writes a name."""
    text: Callable[[str], str]
    double: Callable[[float], str]
    notes: Mapping[str, str] = field(default_factory=dict)
    """For the header, each under a pattern that finds the SQL which it explains."""
    bare_quote: Callable[[str], str] | None = None
    """Writes a column's name where no table alias precedes it, if that differs."""
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    rows: InlineRows = InlineRows()
    indexes_lists: bool = False
    """Whether to look rules up in a list, because a join would reorder the rows."""
    fence: str = ""
    """Ends a subquery that the engine would otherwise repeat at each use of its columns."""
    excludes: bool = False
    """Whether `t.* EXCLUDE (...)` can drop an ensemble's running totals."""
    names_ignore_case: bool = True
    max_nesting: int = 12
    max_terms: int = 900
    """How many of an ensemble's trees are added in one expression."""
    max_bytes: float = inf
    max_comparisons: float = inf
    """The most that the engine can plan in one query."""
    max_case: float = inf
    """The most comparisons that it can plan in one CASE."""

    def label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self.booleans[label]
        if isinstance(label, str):
            return self.text(label)
        return self.double(label) if isinstance(label, float) else str(label)
