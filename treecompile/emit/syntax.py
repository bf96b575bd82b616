"""How a language writes a test, stated as data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from treecompile.emit.branches import Test
from treecompile.engines.literals import decimal
from treecompile.model.tree import Leaf


@dataclass(frozen=True)
class Syntax:
    """Format strings, in which `{x}` is the column and `{v}` the value or values.

    The keys of `forms` are `<kind>.<form>`, or `<form>` alone for every kind of column:

    - `at_most`, `above`, `is`, `in`: never true of a missing value;
    - `is_not`, `not_in`: true of a missing value or not, as is simplest;
    - `true`, `false`, `missing`, `present`.
    """

    forms: Mapping[str, str]
    text: Callable[[str], str]
    number: Callable[[float], str]
    either: str = " || "
    both: str = " && "
    has_null: bool = False
    """Whether a missing value passes no comparison. If not, missing text is the empty string."""

    def condition(self, tests: tuple[Test, ...], names: Mapping[str, str]) -> str:
        """True where all the tests pass. `names` says how the code refers to each column."""
        if len(tests) == 1:
            return self._test(tests[0], names)
        return self.both.join(f"({self._test(test, names)})" for test in tests)

    def _test(self, test: Test, names: Mapping[str, str]) -> str:
        name, kind = names[test.column.name], test.column.kind
        if test.operator in ("at_most", "above") or test.values:
            if kind == "text" and test.missing and not self.has_null and test.values[1:]:
                # A list without the empty string already lets it through `not_in`.
                empty = ("",) * (test.operator == "in")
                return self.compare(test._replace(values=test.values + empty), name)
            comparison = self.compare(test, name)
            if test.missing:
                return comparison + self.either + self.fill(kind, "missing", name)
            if test.operator == "not_in" and not self.has_null:
                return comparison + self.both + self.fill(kind, "present", name)
            return comparison
        forms = ["missing"] * test.missing + ["present"] * (test.operator == "not_in")
        return self.either.join(self.fill(kind, form, name) for form in forms)

    def compare(self, test: Test, name: str) -> str:
        """The test, without regard to missing values."""
        kind, lone = test.column.kind, len(test.values) == 1
        if kind == "boolean":
            sides = (self.fill(kind, "true" if side else "false", name) for side in test.values)
            return self.either.join(sides)
        form: str = test.operator
        if lone:
            form = {"in": "is", "not_in": "is_not"}.get(form, form)
        literal: Callable[[Any], str] = self.text if kind == "text" else self.number
        return self.fill(kind, form, name, ", ".join(map(literal, test.values)))

    def fill(self, kind: str, form: str, name: str, values: str = "") -> str:
        pattern = self.forms.get(f"{kind}.{form}") or self.forms[form]
        return pattern.format(x=name, v=values)


def probability_literals(leaf: Leaf, fraction: str = "{} / {}") -> list[str]:
    """Each class's share of the leaf's rows as a division, which a reader can check."""
    if leaf.scores:
        return [decimal(score) for score in leaf.scores]
    rows = sum(leaf.counts)
    return [fraction.format(count, rows) if count else "0.0" for count in leaf.counts]
