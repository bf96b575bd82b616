"""Turns a finished draft into a Model's tree and columns."""

from collections.abc import Sequence
from itertools import count

from treecompile.columns.schema import Column
from treecompile.learn.binning import Bins
from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.thresholds import decimal_places, short_threshold
from treecompile.model.tree import GroupSplit, Leaf, Node, ThresholdSplit, Tree

_FIELDS = ("column", "first_child", "n_children", "missing", "other", "threshold", "below", "above")


def reading_order(draft: Draft, bins: Bins) -> list[int]:
    """The nodes as code lists them: parents first, and the branch that is `else` last."""
    nodes, coded = draft.nodes, bins.columns["coded"].tolist()
    columns, firsts, sizes, missing, other = (nodes[field].tolist() for field in _FIELDS[:5])
    order, pending = [], [0]
    while pending:
        order.append(node := pending.pop())
        if sizes[node]:
            last = firsts[node] + (other if coded[columns[node]] else missing)[node]
            children = range(firsts[node] + sizes[node] - 1, firsts[node] - 1, -1)
            pending += [last, *(child for child in children if child != last)]
    return order


def to_tree(draft: Draft, labels: Array, schema: Sequence[Column], bins: Bins) -> Tree:
    """The nodes stand in `reading_order`, and so the rules are numbered."""
    order = reading_order(draft, bins)
    position = {node: place for place, node in enumerate(order)}
    fields = list(zip(*(draft.nodes[field].tolist() for field in _FIELDS), strict=True))
    counts, leaf_labels, rules = draft.counts.tolist(), labels.tolist(), count(1)
    places: dict[int, int | None] = {}
    parents: dict[int, int] = {}
    nodes: list[Node] = []
    for index in order:
        column, first, n_children, missing, other, threshold, below, above = fields[index]
        if not n_children:
            # A leaf without rows answers as its parent would.
            source = index if any(counts[index]) else parents[index]
            scores = (
                () if source == index else tuple(n / sum(counts[source]) for n in counts[source])
            )
            nodes.append(Leaf(next(rules), leaf_labels[index], tuple(counts[index]), scores))
            continue
        below_it = range(first, first + n_children)
        parents.update(dict.fromkeys(below_it, index if any(counts[index]) else parents[index]))
        name, children = schema[column].name, tuple(position[child] for child in below_it)
        if schema[column].kind == "number":
            if column not in places:
                start, n_bins = bins.columns[["first_bin", "n_bins"]][column].item()
                places[column] = decimal_places(bins.high[start + 1 : start + n_bins])
            limit = (
                None if threshold == float("inf") else short_threshold(below, above, places[column])
            )
            nodes.append(ThresholdSplit(name, limit, (children[0], children[1]), missing))
        else:
            levels, groups = schema[column].levels, [list[str | bool]() for _ in children]
            for code, branch in draft.ways_of(index).tolist():
                groups[branch].append(levels[code])
            nodes.append(GroupSplit(name, tuple(map(tuple, groups)), children, missing, other))
    return Tree(tuple(nodes))


def columns_read(tree: Tree, schema: Sequence[Column]) -> tuple[Column, ...]:
    names = {node.column for node in tree.nodes if not isinstance(node, Leaf)}
    return tuple(column for column in schema if column.name in names)
