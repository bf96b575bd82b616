"""SQL that tells each row its node."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.emit.sql.case import rule_case
from treecompile.indb.training.binning import Binning
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.leaves.export import reading_order, to_tree
from treecompile.model.tree import Leaf, Split, ThresholdSplit, Tree
from treecompile.model.words import shown


def slot_sql(binning: Binning, tree: NodeArrays, slots: dict[int, int]) -> str:
    """The slot of the node that a row reaches, among `slots`, or else 0."""
    if 0 in slots:
        return str(slots[0])
    leads_there = np.zeros(len(tree.nodes), np.bool_)
    leads_there[list(slots)] = True
    kept = np.zeros_like(leads_there)
    for node in tree.splits()[::-1].tolist():
        if node not in slots:
            kept[node] = leads_there[node] = leads_there[tree.children(node)].any()
    paths, originals = tree.subtree(kept), tree.reached(kept)
    reader = binning.rows.reader
    schema = [replace(column, name=f"x{at}") for at, column in enumerate(binning.rows.schema)]
    nodes = [
        Leaf(slots.get(int(originals[index]), 0)) if isinstance(node, Leaf) else node
        for node, index in zip(
            to_tree(paths, schema, binning.bins).nodes, reading_order(paths, schema), strict=True
        )
    ]
    cells, number = {column.name: column.name for column in schema}, reader.dialect.double
    if binning.is_applied:
        nodes = [node if isinstance(node, Leaf) else _on_bins(node, binning) for node in nodes]
        for at in (at for at in range(len(schema)) if not binning.is_worded(at)):
            schema[at], cells[f"x{at}"] = Column(f"x{at}", "number"), f"NULLIF(x{at}, 0)"
        number = shown
    dialect = dataclasses.replace(reader.dialect, threshold=number)
    return f"({rule_case(Tree(tuple(nodes)), schema, cells, dialect)})"


def _on_bins(split: Split, binning: Binning) -> Split:
    """The same split, of cells that hold their bins."""
    at = int(split.column[1:])
    if isinstance(split, ThresholdSplit):
        if split.threshold is None:
            return split
        below = np.flatnonzero(binning.numbers[at].high <= split.threshold)
        return replace(split, threshold=float(below.max(initial=-1) + 1))
    if binning.is_worded(at):
        return split
    codes = binning.rows.schema[at].codes()
    return replace(split, groups=tuple(tuple(codes[v] + 1 for v in g) for g in split.groups))
