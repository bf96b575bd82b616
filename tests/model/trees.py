"""Random models over a small domain, and a plain walk to check other code against."""

import itertools

import pandas as pd
from hypothesis import strategies as st

from treecompile.columns.schema import Column
from treecompile.model.model import Ensemble, Model
from treecompile.model.tree import GroupSplit, Leaf, ThresholdSplit, Tree

CLASSES = ("high", "low", "mid")
COLUMNS = (
    Column("age", "number"),
    Column("debt", "number"),
    Column("home", "text", ("own", "parents", "rent"), {"Rent": "rent"}),
    Column("member", "boolean"),
)
# One value from every piece that the splits below can tell apart.
DOMAIN = {
    "age": [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 9.0, None],
    "debt": [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 9.0, None],
    "home": ["own", "parents", "rent", "Rent", "boat", None],
    "member": [True, False, None],
}
ROWS = [dict(zip(DOMAIN, row, strict=True)) for row in itertools.product(*DOMAIN.values())]
FRAME = pd.DataFrame(ROWS)


def _split(draw, children):
    column, side = draw(st.sampled_from(COLUMNS)), st.integers(0, 1)
    if column.kind == "number" and draw(st.integers(0, 3)):
        threshold = draw(st.sampled_from([1.0, 2.0, 3.0, None]))
        return ThresholdSplit(column.name, threshold, children, draw(side) if threshold else 1)
    first, second, *rest = draw(st.permutations(column.levels or (1, 2, 3)))
    groups = ((first, *rest[: draw(side)]), (second,))
    return GroupSplit(column.name, groups, children, draw(side), draw(side))


@st.composite
def models(draw, most_splits=8):
    splits, nodes, size = draw(st.integers(0, most_splits)), [], 1
    while len(nodes) < size:
        if splits and (len(nodes) == size - 1 or draw(st.booleans())):
            nodes.append(_split(draw, (size, size + 1)))
            splits, size = splits - 1, size + 2
        else:
            label = draw(st.integers(0, 2))
            counts = tuple(len(nodes) + 5 if at == label else at for at in range(3))
            nodes.append(Leaf(len(nodes) + 1, label, counts))
    return Model("risk", CLASSES, COLUMNS, (Tree(tuple(nodes)),))


def meant(row):
    return row | {"home": "rent"} if row["home"] == "Rent" else row


def walk(model, row):
    nodes, row = model.trees[0].nodes, meant(row)
    node = nodes[0]
    while not isinstance(node, Leaf):
        value = row[node.column]
        if value is None:
            branch = node.missing
        elif isinstance(node, ThresholdSplit):
            branch = int(node.threshold is not None and value > node.threshold)
        else:
            branch = next(
                (at for at, group in enumerate(node.groups) if value in group), node.other
            )
        node = nodes[node.children[branch]]
    return node


def loans():
    """Four rules, of which two come from asking about age twice."""
    nodes = (
        GroupSplit("home", (("rent",), ("own", "parents")), (1, 2), missing=1, other=1),
        ThresholdSplit("age", 45.0, (3, 4), missing=0),
        Leaf(4, 1, (10, 90)),
        ThresholdSplit("age", 30.0, (5, 6), missing=1),
        Leaf(3, 1, (5, 15)),
        Leaf(1, 0, (40, 0)),
        Leaf(2, 0, (30, 10)),
    )
    return Model("status", ("bad", "good"), (COLUMNS[0], COLUMNS[2]), (Tree(nodes),))


def one_split(column, value, labels=("bad", "good"), target="status"):
    nodes = (
        GroupSplit(column, ((value,), ()), (1, 2), 1, 1),
        Leaf(1, 0, (3, 1)),
        Leaf(2, 1, (0, 4)),
    )
    return Model(target, labels, (Column(column, "text", (value,)),), (Tree(nodes),))


def chain(depth):
    nodes = []
    for step in range(depth):
        nodes.append(ThresholdSplit("age", step + 0.5, (2 * step + 1, 2 * step + 2), 0))
        nodes.append(Leaf(step + 1, step % 2, (1, 1)))
    nodes.append(Leaf(depth + 1, depth % 2, (1, 1)))
    return Model("status", ("bad", "good"), COLUMNS[:1], (Tree(tuple(nodes)),))


def prices():
    """A regression tree on ordered grades."""
    grade = Column("grade", "text", ("A", "B", "C", "D", "E"), ordered=True)
    nodes = (
        GroupSplit("grade", (("A", "B"), ("C", "D", "E")), (1, 2), missing=0, other=0),
        Leaf(1, None, (60,), (100.5,), 10.0),
        ThresholdSplit("age", 30.0, (3, 4), missing=1),
        Leaf(2, None, (10,), (150.0,), 20.0),
        Leaf(3, None, (30,), (200.0,), 25.0),
    )
    return Model("price", (), (COLUMNS[0], grade), (Tree(nodes),))


def scorecard():
    """Points toward `bad`: -100, then +40 or -20 by home, and +90 or -10 by age."""
    by_home = (
        GroupSplit("home", (("rent",), ("own", "parents")), (1, 2), missing=1, other=1),
        Leaf(1, None, (30, 50), (40.0,)),
        Leaf(2, None, (20, 100), (-20.0,)),
    )
    by_age = (
        ThresholdSplit("age", 30.0, (1, 2), missing=1),
        Leaf(1, None, (25, 25), (90.0,)),
        Leaf(2, None, (25, 125), (-10.0,)),
    )
    points = Ensemble("softmax", (-100.0, 0.0), decimals=2, cutoff=0.0)
    columns, trees = (COLUMNS[0], COLUMNS[2]), (Tree(by_home), Tree(by_age))
    return Model("status", ("bad", "good"), columns, trees, points, positive=0)
