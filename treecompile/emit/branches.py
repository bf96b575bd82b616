"""A split's branches as tests that every language can write."""

from math import inf
from typing import Literal, NamedTuple

from treecompile.columns.schema import Column
from treecompile.model.tree import Category, Split, ThresholdSplit


class Test(NamedTuple):
    """The values that one branch takes."""

    column: Column
    operator: Literal["at_most", "above", "in", "not_in"]
    values: tuple[Category, ...]
    """The threshold alone, or the listed values in every spelling that training saw."""
    missing: bool
    """Whether missing values pass, whatever the operator."""

    @property
    def takes_nothing(self) -> bool:
        return self.operator == "in" and not self.values and not self.missing


def branch_tests(split: Split, column: Column) -> list[Test]:
    """A test for each branch. Every value passes exactly one."""
    if isinstance(split, ThresholdSplit):
        low, high = split.missing == 0, split.missing == 1
        if split.threshold is None or split.threshold == inf:
            return [Test(column, "not_in", (), low), Test(column, "in", (), high)]
        limit = (float(split.threshold),)
        return [Test(column, "at_most", limit, low), Test(column, "above", limit, high)]
    tests = [
        Test(column, "in", _spelt(group, column, branch == split.missing), branch == split.missing)
        for branch, group in enumerate(split.groups)
    ]
    rest = tests[split.other]
    taken = tuple(value for test in tests if test is not rest for value in test.values)
    if column.kind == "boolean":
        left = tuple(level for level in column.levels if level not in taken)
        tests[split.other] = rest._replace(values=left)
    else:
        tests[split.other] = rest._replace(operator="not_in", values=taken)
    return tests


def catch_all(split: Split) -> int:
    """The branch that reads best as `else`, because no comparison describes its values."""
    if isinstance(split, ThresholdSplit):
        return split.missing
    return split.other


def _spelt(group: tuple[Category, ...], column: Column, missing: bool) -> tuple[Category, ...]:
    if not column.spellings:
        return group
    members = {*group, ""} if missing else set(group)
    return (*group, *sorted(text for text, meant in column.spellings.items() if meant in members))
