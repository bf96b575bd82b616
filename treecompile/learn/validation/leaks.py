"""Notices a column that gives the target away."""

from collections.abc import Sequence

from treecompile.columns.schema import Column
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.objectives.objective import Objective

_LEFT = 0.05
"""Of the target's impurity. A column that alone leaves less is seldom known before the outcome."""


def leaks(tree: NodeArrays, objective: Objective, schema: Sequence[Column]) -> tuple[str, ...]:
    """Such a column wins the root, and does its work before any other is asked."""
    column = tree.nodes["column"][0]
    alone = tree.leaves(tree.is_split() & (tree.nodes["column"] == column))
    left, whole = objective.impurity(tree.sums[alone]).sum(), objective.impurity(tree.sums[:1])[0]
    return (schema[column].name,) if len(schema) > 1 and left < _LEFT * whole else ()
