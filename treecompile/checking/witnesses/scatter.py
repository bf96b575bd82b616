"""Rows scattered over each leaf, to find the tests that a SQL file has and its model lacks.

A stale file often holds a tree that was split further. Where it shows only labels, the rows that
are built from the model's own splits can all come out right.
"""

from collections.abc import Collection, Iterator, Mapping
from math import inf, nextafter
from random import Random

from treecompile.checking.rows import Row, new_category
from treecompile.checking.witnesses.probes import any_value
from treecompile.columns.schema import Column
from treecompile.model.conditions import ANYTHING, Condition
from treecompile.model.model import Model
from treecompile.model.rules import rules
from treecompile.model.tree import Category

_ROWS_IN_ALL = 10_000
_ROWS_A_LEAF = 50
_DRAWS = 8


def scattered(model: Model, constants: Mapping[str, Collection[str]]) -> Iterator[Row]:
    """`constants` holds what the file compares each column with. The rows never vary."""
    pools = [_pool(column, constants[column.name]) for column in model.columns]
    each, random = min(_ROWS_IN_ALL // model.n_leaves, _ROWS_A_LEAF) or 1, Random(0)

    def draw(column: Column, pool: list[Category | None], inside: Condition) -> Category | None:
        for value in (random.choice(pool) for _ in range(_DRAWS)):
            if inside.holds(value):
                return value
        return any_value(inside, column)

    for _, _, region in (rule for tree in model.trees for rule in rules(tree, model.columns)):
        conditions = [region.get(column.name, ANYTHING) for column in model.columns]
        if not any(condition.is_empty for condition in conditions):
            for _ in range(each):
                row = zip(model.columns, map(draw, model.columns, pools, conditions), strict=True)
                yield tuple(_raw(value, column) for column, value in row)


def _pool(column: Column, constants: Collection[str]) -> list[Category | None]:
    if column.kind == "boolean":
        return [None, False, True]
    if column.kind == "text":
        texts = {column.spellings.get(text, text) for text in constants} - {""}
        return [None, new_category(column), *sorted(texts)]
    numbers = sorted(number for number in map(float, constants) if abs(number) < inf)
    return [None, *numbers, *(nextafter(number, inf) for number in numbers)]


def _raw(value: Category | None, column: Column) -> Category | None:
    return float(value) if column.kind == "number" and value is not None else value
