"""The values of one column that are worth trying at a split."""

import sys
from collections.abc import Iterator
from itertools import islice
from math import inf, nan, nextafter

from treecompile.checking.rows import new_category
from treecompile.columns.schema import Column
from treecompile.model.conditions import Condition
from treecompile.model.tree import Category, GroupSplit, Split

_MOST_UNLISTED = 200
"""Of the known categories that a split does not list, how many it is tried with."""
_MOST_IMITATED = 3


def any_value(condition: Condition, column: Column) -> Category | None:
    """A value inside a condition that is not empty."""
    if condition.only is not None:
        return min(condition.only, default=None)
    if column.kind == "number":
        plain = (x for x in (0.0, condition.high, condition.low + 1) if abs(x) < inf)
        return next(filter(condition.holds, plain), nearest(condition, condition.low))
    return next(filter(condition.holds, column.levels), new_category(column))


def nearest(condition: Condition, threshold: float) -> float | None:
    """The condition's number that is closest to a threshold on one side of it."""
    if condition.only is not None:
        numbers = (float(value) for value in condition.only)
        return min(numbers, key=lambda number: abs(number - threshold), default=None)
    below = condition.high <= threshold
    number = condition.high if below else nextafter(max(condition.low, -sys.float_info.max), inf)
    while number in condition.excluded:
        number = nextafter(number, -inf if below else inf)
    return number if condition.holds(number) else None


def probes(split: Split, branch: int, taken: Condition, column: Column) -> list[Category | None]:
    """Values that reach the split and take `branch`, given `taken`, the set of all that do."""
    values: list[Category | None] = [any_value(taken, column)]
    if taken.only is not None:
        values += sorted(taken.only)
    elif isinstance(split, GroupSplit):
        values += [*split.groups[branch], *_unlisted(split, column)]
    else:
        edge = inf if split.threshold is None else split.threshold
        values += [nearest(taken, edge), -sys.float_info.max, sys.float_info.max, -inf, inf]
    return list(filter(taken.holds, dict.fromkeys([*values, None])))


def spellings(value: Category | None, column: Column) -> list[Category | None]:
    """Each raw form of a value."""
    if value is None and column.kind == "text":
        return [None, *spellings("", column)]
    if value is None:
        return [None] if column.kind == "boolean" else [None, nan]
    if column.kind == "number":
        return [float(value)]
    return [value, *(text for text, meant in column.spellings.items() if meant == value)]


def _unlisted(split: GroupSplit, column: Column) -> Iterator[Category]:
    """Values in no group, among them those that a loose comparison would take for listed ones."""
    firsts = islice((group[0] for group in split.groups if group), _MOST_IMITATED)
    if column.kind == "number":
        for number in map(float, firsts):
            yield from (nextafter(number, inf), nextafter(number, -inf), number + 1)
        return
    yield new_category(column)
    for text in map(str, firsts):
        alike = (text.swapcase(), text + " ", " " + text, text + "\u0301", text[:-1])
        yield from (other for other in alike if other and other not in column.spellings)
    listed = {value for group in split.groups for value in group}
    yield from islice((level for level in column.levels if level not in listed), _MOST_UNLISTED)
