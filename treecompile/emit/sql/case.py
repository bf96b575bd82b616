"""A tree as a CASE, and the cells that it reads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple

from treecompile.columns.schema import Column
from treecompile.emit.branches import Test
from treecompile.emit.environment import macro
from treecompile.emit.lowering import Event, Limits, lower, tests_by_column
from treecompile.emit.sql.guards import Guard
from treecompile.emit.syntax import Syntax
from treecompile.engines.connection import Stored
from treecompile.engines.dialect import Dialect
from treecompile.model.model import Model
from treecompile.model.tree import Leaf, Tree

_FORMS = {
    "at_most": "{x} <= {v}",
    "above": "{x} > {v}",
    "is": "{x} = {v}",
    "is_not": "{x} <> {v}",
    "in": "{x} IN ({v})",
    "not_in": "{x} NOT IN ({v})",
    "missing": "{x} IS NULL",
    "present": "{x} IS NOT NULL",
}


class Case(NamedTuple):
    events: list[Event]
    answer: Callable[[Leaf], tuple[str, str]]
    """Gives a leaf's value, and the comment beside it."""
    before: str = ""
    title: str = ""


def events_of(model: Model, tree: Tree, dialect: Dialect) -> list[Event]:
    limits = Limits(dialect.max_nesting, strict_nesting=True, chain=inf)
    return lower(model, tree, limits)[0].events


def rule_case(
    tree: Tree, columns: Sequence[Column], cells: Mapping[str, str], dialect: Dialect
) -> str:
    """Each row's `leaf.rule`, given SQL for each column's clean cell.

    In those, text is exact, booleans are 0 or 1, and only NULL is missing.
    """
    condition = partial(_syntax(replace(dialect, booleans=("0", "1"))).condition, names=cells)
    events = events_of(Model("", (), tuple(columns), (tree,)), tree, dialect)
    case = Case(events, lambda leaf: (str(leaf.rule), ""))
    return str(macro("sql/case.sql.j2", "case")(case, condition, compact=True))


def _syntax(dialect: Dialect) -> Syntax:
    false, true = dialect.booleans
    forms = _FORMS | {"true": f"{{x}} = {true}", "false": f"{{x}} = {false}"}
    text = dialect.category or dialect.text
    return Syntax(forms, text, dialect.threshold, " OR ", " AND ", has_null=True)


class Cells:
    """How a query's tests get at the columns: guarded once where they can be, or else inline."""

    def __init__(
        self,
        dialect: Dialect,
        columns: Sequence[Column],
        events: Iterable[Event],
        stored: Mapping[str, Stored],
        *,
        bare: bool,
    ) -> None:
        self._dialect, self._syntax, self._tests = (
            dialect,
            _syntax(dialect),
            tests_by_column(events),
        )
        quote = (dialect.bare_quote if bare else None) or dialect.column
        raw = {c.name: "t." * (not bare) + quote(c.name) for c in columns if c.name in self._tests}
        self._guards = {
            c.name: Guard(dialect, c, raw[c.name], stored.get(c.name))
            for c in columns
            if c.name in raw
        }
        once = not bare and any(self._cell(name, None) != raw[name] for name in raw)
        self.is_lateral = once and bool(dialect.lateral)
        self.is_nested = once and dialect.nests_cells
        self._forms = dialect.lateral_cell if self.is_lateral else ("{cell} AS {name}", "{name}")
        self._clean = {name: self._named(self._forms[1], name) for name in raw}

    def condition(self, tests: tuple[Test, ...]) -> str:
        if self.is_lateral or self.is_nested:
            return self._syntax.condition(tests, self._clean)
        inline = {
            name: self._guards[name].cell([test for test in tests if test.column.name == name])
            for name in {test.column.name for test in tests}
        }
        return self._syntax.condition(tests, inline)

    def refusals(self, margin: str) -> list[str]:
        """Where guards are inline, the conditions that the first CASE must start with."""
        if self.is_lateral or self.is_nested:
            return []
        return [found for guard in self._guards.values() if (found := guard.refusal(margin))]

    def definitions(self, margin: str, cases: Sequence[Case] | None = None) -> str:
        """The cells that these CASEs read, or all, each with its name."""
        read = self._tests if cases is None else tests_by_column(e for c in cases for e in c.events)
        return ",\n".join(
            margin + self._named(self._forms[0], name, self._cell(name, margin))
            # In Spark, a cell called t would hide the table from the cells after it.
            for name in sorted(self._guards, key=lambda name: name.lower() == "t")
            if name in read
        )

    def names(self, cases: Sequence[Case]) -> list[str]:
        """Of the cells that these CASEs read."""
        read = tests_by_column(event for case in cases for event in case.events)
        return [clean for name, clean in self._clean.items() if name in read]

    def _cell(self, name: str, margin: str | None) -> str:
        guard = self._guards[name]
        deeper = margin + "  " if margin and guard.refusal() else margin
        return guard.checked(guard.cell(self._tests[name], deeper), margin)

    def _named(self, form: str, name: str, cell: str = "") -> str:
        quote = self._dialect.quote
        prefixed = quote(f"c.{name}")
        # SQLite lets no subquery's column be called true or false.
        own = prefixed if name.lower() in ("true", "false") else quote(name)
        return form.format(cell=cell, name=own, prefixed=prefixed)
