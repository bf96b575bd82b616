"""Makes a tree's answers monotone over all inputs, by pooling neighbouring leaves that are not."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf, nextafter

import numpy as np

from treecompile.columns.schema import Column
from treecompile.learn.binning.cells import Array
from treecompile.model.conditions import Condition, branch_conditions
from treecompile.model.rules import Region, narrow
from treecompile.model.tree import Category, GroupSplit, Leaf, Split, Tree


def ordered_pairs(tree: Tree, columns: Sequence[Column], directions: Mapping[str, int]) -> Array:
    """Leaves between which a row passes as one constrained value moves to the next.

    The first of each pair may not have the greater answer.
    """
    by_name = {column.name: column for column in columns}
    branches = {
        index: list(zip(node.children, branch_conditions(node, by_name[node.column]), strict=True))
        for index, node in enumerate(tree.nodes if directions else ())
        if not isinstance(node, Leaf)
    }

    def leaves(root: int, region: Region) -> Iterator[tuple[int, Region]]:
        pending = [(root, region)]
        while pending:
            index, region = pending.pop()
            if isinstance(node := tree.nodes[index], Leaf):
                yield index, region
                continue
            for child, taken in branches[index]:
                if not (within := narrow(region, node.column, taken))[node.column].is_empty:
                    pending.append((child, within))

    pairs: list[tuple[int, ...]] = []
    for split in (node for node in tree.nodes if not isinstance(node, Leaf)):
        name, direction = split.column, directions.get(split.column)
        for (low, low_child), (high, high_child) in (
            _steps(split, by_name[name]) if direction else ()
        ):
            for first, region in leaves(low_child, {name: _exactly(low)}):
                above = leaves(high_child, region | {name: _exactly(high)})
                pairs += [(first, second)[::direction] for second, _ in above]
    return np.array(pairs, np.intp).reshape(-1, 2)


def _steps(split: Split, column: Column) -> list[tuple[tuple[Category, int], ...]]:
    """Neighbouring values that the split parts, each with its child."""
    if not isinstance(split, GroupSplit):
        if split.threshold is None:
            return []
        ends = split.threshold, nextafter(split.threshold, inf)
        return [tuple(zip(ends, split.children, strict=True))]
    child = {
        v: child for group, child in zip(split.groups, split.children, strict=True) for v in group
    }
    levels = [(level, child.get(level, split.children[split.other])) for level in column.categories]
    return [(low, high) for low, high in pairwise(levels) if low[1] != high[1]]


def _exactly(value: Category) -> Condition:
    return Condition(only=frozenset([value]), missing=False)


def pooled(answers: Array, weights: Array, pairs: Array) -> Array:
    """The answers, with the worst-ordered pair averaged until the first output suits them all."""
    answers, weights, pool = answers.copy(), weights + 1e-9, np.arange(len(answers))
    while len(pairs):
        excess = answers[pairs[:, 0], 0] - answers[pairs[:, 1], 0]
        if excess.max() <= 0:
            break
        joined = np.isin(pool, pool[pairs[excess.argmax()]])
        pool[joined] = pool[joined].min()
        answers[joined] = np.average(answers[joined], axis=0, weights=weights[joined])
    return answers
