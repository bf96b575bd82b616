"""A tree's paths as rules, in which each column appears once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treecompile.columns.schema import Column
from treecompile.model.conditions import ANYTHING, Condition, branch_conditions
from treecompile.model.tree import Leaf, Tree

Region = dict[str, Condition]
"""The rows that meet a condition on each named column, in the order the path first asks."""


class Rule(NamedTuple):
    node: int
    leaf: Leaf
    region: Region


def narrow(region: Region, column: str, condition: Condition) -> Region:
    return {**region, column: region.get(column, ANYTHING).intersect(condition)}


def regions(tree: Tree, columns: Sequence[Column]) -> Iterator[tuple[int, Region]]:
    """Each node with the rows that reach it, parents first. A condition may be empty."""
    by_name = {column.name: column for column in columns}
    pending: list[tuple[int, Region]] = [(0, {})]
    while pending:
        index, region = pending.pop()
        yield index, region
        node = tree.nodes[index]
        if not isinstance(node, Leaf):
            branches = zip(
                node.children, branch_conditions(node, by_name[node.column]), strict=True
            )
            below = [(child, narrow(region, node.column, taken)) for child, taken in branches]
            pending.extend(reversed(below))


def rules(tree: Tree, columns: Sequence[Column]) -> list[Rule]:
    """A rule per leaf, in order of rule number."""
    found = [
        Rule(index, node, region)
        for index, region in regions(tree, columns)
        if isinstance(node := tree.nodes[index], Leaf)
    ]
    return sorted(found, key=lambda rule: rule.leaf.rule or 0)
