"""Turns finished node arrays into a model's tree."""

from collections.abc import Iterable, Sequence
from itertools import count

from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.learn.binning.bins import Bins
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.leaves.thresholds import decimal_places, short_threshold
from treecompile.model.tree import GroupSplit, Leaf, Node, Split, ThresholdSplit, Tree

_FIELDS = ("column", "first_child", "n_children", "missing", "other", "threshold", "below", "above")


def reading_order(tree: NodeArrays, schema: Sequence[Column]) -> list[int]:
    """The nodes as code lists them: parents first, and the branch that is `else` last."""
    columns, firsts, sizes, missing, other = (tree.nodes[field].tolist() for field in _FIELDS[:5])
    order, pending = [], [0]
    while pending:
        order.append(node := pending.pop())
        if sizes[node]:
            is_number = schema[columns[node]].kind == "number"
            last = firsts[node] + (missing if is_number else other)[node]
            children = range(firsts[node] + sizes[node] - 1, firsts[node] - 1, -1)
            pending += [last, *(child for child in children if child != last)]
    return order


def to_tree(tree: NodeArrays, schema: Sequence[Column], bins: Bins) -> Tree:
    """The nodes stand in `reading_order`. The leaves are numbered so, and have no answers yet."""
    order = reading_order(tree, schema)
    position = {node: place for place, node in enumerate(order)}
    fields = list(zip(*(tree.nodes[field].tolist() for field in _FIELDS), strict=True))
    rules = count(1)
    places: dict[int, int | None] = {}
    nodes: list[Node] = []
    for index in order:
        at, first, n_children, missing, other, threshold, below, above = fields[index]
        if not n_children:
            nodes.append(Leaf(next(rules)))
            continue
        column = schema[at]
        children = tuple(position[child] for child in range(first, first + n_children))
        if column.kind == "number":
            if at not in places:
                start, n_bins = bins.columns[["first_bin", "n_bins"]][at].item()
                places[at] = decimal_places(bins.high[start + 1 : start + n_bins])
            limit = None if threshold == float("inf") else short_threshold(below, above, places[at])
            nodes.append(ThresholdSplit(column.name, limit, (children[0], children[1]), missing))
            continue
        if column.ordered:
            # A level between the node's own goes with the nearer of its neighbours.
            middle = threshold if threshold == float("inf") else (below + above) / 2
            branches = [(code, int(code > middle)) for code in range(len(column.levels))]
            other = 0 if threshold == float("inf") else other
        else:
            branches = tree.categories_of(index).tolist()
        nodes.append(_group_split(column, branches, children, missing, other))
    return Tree(tuple(nodes))


def _group_split(
    column: Column,
    branches: list[tuple[int, int]],
    children: tuple[int, ...],
    missing: int,
    other: int,
) -> Split:
    groups = [list[str | bool]() for _ in children]
    if not column.levels:
        # Only the presence of a value is known, under code 0.
        return GroupSplit(
            column.name, ((),) * len(children), children, missing, dict(branches).get(0, other)
        )
    for code, branch in branches:
        groups[branch].append(column.levels[code])
    return GroupSplit(column.name, tuple(map(tuple, groups)), children, missing, other)


def with_leaves(tree: Tree, leaves: Iterable[Leaf]) -> Tree:
    """The tree with these answers in its leaves, in order, under its own rule numbers."""
    pairs = zip(leaves, tree.leaves(), strict=True)
    return tree.with_leaves(replace(leaf, rule=own.rule) for leaf, own in pairs)


def columns_read(trees: Sequence[Tree], schema: Sequence[Column]) -> tuple[Column, ...]:
    names = {node.column for tree in trees for node in tree.nodes if not isinstance(node, Leaf)}
    return tuple(column for column in schema if column.name in names)
