"""Sets of one column's values: what a branch takes, and what a path leaves possible."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from treecompile.columns.schema import Column
from treecompile.model.tree import Category, Split, ThresholdSplit


class Condition(NamedTuple):
    """A value is inside if it is among `only`, or else in the range and not `excluded`."""

    low: float = -inf
    """Numbers must be above this, unless it is -inf."""
    high: float = inf
    """Numbers must be at most this."""
    only: frozenset[Category] | None = None
    excluded: frozenset[Category] = frozenset()
    missing: bool = True
    """Whether a missing value is inside."""
    order: tuple[str, ...] = ()
    """An ordered column's levels, so that a run of them can be named by its ends."""

    @property
    def is_empty(self) -> bool:
        return self.only == frozenset() and not self.missing

    def holds(self, value: Category | None) -> bool:
        if value is None:
            return self.missing
        if self.only is not None:
            return value in self.only
        if value in self.excluded:
            return False
        return isinstance(value, str) or (
            (self.low == -inf or self.low < value) and value <= self.high
        )

    def intersect(self, other: Condition) -> Condition:
        missing, order = self.missing and other.missing, self.order or other.order
        for listed, rest in ((self, other), (other, self)):
            if listed.only is not None:
                only = frozenset(filter(rest.holds, listed.only))
                return Condition(only=only, missing=missing, order=order)
        span = Condition(max(self.low, other.low), min(self.high, other.high))
        if span.low >= span.high:
            return Condition(only=frozenset(), missing=missing)
        excluded = frozenset(filter(span.holds, self.excluded | other.excluded))
        return Condition(span.low, span.high, None, excluded, missing, order)


ANYTHING = Condition()


def branch_conditions(split: Split, column: Column) -> list[Condition]:
    """The values that each of a split's branches takes."""
    if isinstance(split, ThresholdSplit):
        if split.threshold is None:
            branches = [Condition(), Condition(only=frozenset())]
        else:
            branches = [Condition(high=split.threshold), Condition(low=split.threshold)]
    else:
        branches = [Condition(only=frozenset(group)) for group in split.groups]
        taken = frozenset(
            value
            for branch, group in enumerate(split.groups)
            if branch != split.other
            for value in group
        )
        branches[split.other] = (
            Condition(only=frozenset(column.levels) - taken)
            if column.kind == "boolean"
            else Condition(excluded=taken)
        )
    order = column.categories if column.ordered else ()
    return [
        condition._replace(missing=branch == split.missing, order=order)
        for branch, condition in enumerate(branches)
    ]
