"""SQL that tells each row its node."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.emit.sql.case import rule_case
from treecompile.indb.reading import Reader
from treecompile.learn.binning.bins import Bins
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.leaves.export import reading_order, to_tree
from treecompile.model.tree import Leaf, Tree


def slot_sql(
    reader: Reader, tree: NodeArrays, slots: dict[int, int], schema: Sequence[Column], bins: Bins
) -> str:
    """The slot of the node that a row reaches, among `slots`, or else 0."""
    schema = [replace(column, name=f"x{at}") for at, column in enumerate(schema)]
    leads_there = np.zeros(len(tree.nodes), np.bool_)
    leads_there[list(slots)] = True
    kept = np.zeros_like(leads_there)
    for node in tree.splits()[::-1].tolist():
        if node not in slots:
            kept[node] = leads_there[node] = leads_there[tree.children(node)].any()
    paths, originals = tree.subtree(kept), tree.reached(kept)
    numbered = [
        Leaf(slots.get(int(originals[index]), 0)) if isinstance(node, Leaf) else node
        for node, index in zip(
            to_tree(paths, schema, bins).nodes, reading_order(paths, schema), strict=True
        )
    ]
    return f"({rule_case(Tree(tuple(numbered)), schema, reader.dialect)})"
