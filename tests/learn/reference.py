"""A slow, plain reading of a tree and of entropy, written apart from the learner."""

import math
from collections import Counter
from itertools import combinations

import pandas as pd

from treecompile.model.tree import GroupSplit, Leaf


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def average_entropy(parts):
    return sum(len(part) * entropy(part) for part in parts if part) / sum(map(len, parts))


def records(frame):
    return [
        {k: None if pd.isna(v) else v for k, v in row.items()} for row in frame.to_dict("records")
    ]


def branch(split, value):
    if value is None:
        return split.missing
    if isinstance(split, GroupSplit):
        return next((at for at, group in enumerate(split.groups) if value in group), split.other)
    return int(split.threshold is not None and value > split.threshold)


def visits(model, frame, tree=0):
    """Each node, its depth and its rows; for a split, also the rows of each branch."""
    nodes, pending = model.trees[tree].nodes, [(0, 0, records(frame))]
    while pending:
        index, depth, rows = pending.pop()
        node, parts = nodes[index], []
        if not isinstance(node, Leaf):
            parts = [[] for _ in node.children]
            for row in rows:
                parts[branch(node, row[node.column])].append(row)
            pending += [
                (child, depth + 1, part) for child, part in zip(node.children, parts, strict=True)
            ]
        yield node, depth, rows, parts


def partitions(rows, column, two_way=False):
    """Every way that ID3 may divide the rows' labels, `y`, by one column."""
    values = sorted({row[column] for row in rows} - {None})
    by_value = {v: [row["y"] for row in rows if row[column] == v] for v in (*values, None)}
    missing = by_value[None]

    def joined(chosen):
        return [label for value in chosen for label in by_value[value]]

    if values and not isinstance(values[0], str | bool):
        for cut in range(1, len(values) + 1):
            low, high = joined(values[:cut]), joined(values[cut:])
            yield from (p for p in ([low + missing, high], [low, high + missing]) if all(p))
        return
    levels = [value for value in by_value if by_value[value]]
    if two_way:
        for size in range(1, len(levels)):
            for group in combinations(levels, size):
                yield [joined(group), joined(v for v in levels if v not in group)]
    elif len(levels) > 1:
        yield [by_value[value] for value in levels]


def least_entropy(rows, column):
    return min(map(average_entropy, partitions(rows, column)), default=math.inf)


def labels_of(parts):
    return [[row["y"] for row in part] for part in parts]
