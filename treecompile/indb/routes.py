"""SQL that tells each row its node, its class and its fold."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import Column, Label
from treecompile.emit.sql.case import rule_case
from treecompile.indb.reading import Reader
from treecompile.learn.binning import Bins
from treecompile.learn.draft import Draft
from treecompile.learn.finishing import reading_order, to_tree
from treecompile.learn.ground import N_FOLDS
from treecompile.learn.pruning import cut, reached
from treecompile.model.tree import Leaf, Tree

_DEALT_IN_TURN = 100_000
"""Rows. Dealing needs a sort in every scan."""
_SAMPLE_ROWS = 50_000


def cell_names(schema: Sequence[Column]) -> list[str]:
    return [f"x{at}" for at in range(len(schema))]


def slot_sql(
    reader: Reader, draft: Draft, slots: dict[int, int], schema: Sequence[Column], bins: Bins
) -> str:
    """The slot of the node that a row reaches, among `slots`, or else 0. It reads `cell_names`."""
    schema = [
        replace(column, name=name) for column, name in zip(schema, cell_names(schema), strict=True)
    ]
    leads_there = np.zeros(len(draft.nodes), np.bool_)
    leads_there[list(slots)] = True
    kept = np.zeros_like(leads_there)
    for node in draft.splits()[::-1].tolist():
        if node not in slots:
            kept[node] = leads_there[node] = leads_there[draft.children(node)].any()
    paths, originals = cut(draft, kept), reached(draft, kept)
    paths.counts[:] = 1
    tree = to_tree(paths, np.zeros(len(originals), np.int64), schema, bins)
    numbered = [
        replace(node, rule=slots.get(int(originals[index]), 0)) if isinstance(node, Leaf) else node
        for node, index in zip(tree.nodes, reading_order(paths, bins), strict=True)
    ]
    return f"({rule_case(Tree(tuple(numbered)), schema, reader.dialect)})"


def class_sql(reader: Reader, target: Column, classes: Sequence[Label]) -> str:
    """A row's position among the classes; past their end for a label that is not one of them."""
    places = {label: at for at, label in enumerate(classes)}
    places |= {text: places[meant] for text, meant in target.spellings.items()}
    spelt = (reader.dialect.text(y) if isinstance(y, str) else reader.literal(y) for y in places)
    arms = (f"WHEN {y} THEN {at}" for y, at in zip(spelt, places.values(), strict=True))
    return f"CASE {reader.target} {' '.join(arms)} ELSE {len(classes)} END"


def fold_sql(reader: Reader, schema: Sequence[Column], label: str, n_rows: int) -> str:
    """A fold from the row's content. Where rows often repeat, the copies are dealt in turn."""
    cells = [reader.cell(column.name, column.kind) for column in schema]
    hashed = reader.engine.hashed([*cells, label])
    if n_rows <= _DEALT_IN_TURN:
        return f"(ROW_NUMBER() OVER (ORDER BY {label}, {hashed}) - 1) % {N_FOLDS}"
    one_in = n_rows // _SAMPLE_ROWS
    sampled = f"FROM ({reader.select({'h': hashed})}) AS hashes WHERE h % {one_in} = 0"
    distinct = int(reader.fetch(f"SELECT COUNT(DISTINCT h) AS n {sampled}")["n"].iloc[0])
    if distinct * one_in < 0.8 * n_rows:
        return (
            f"(ROW_NUMBER() OVER (PARTITION BY {hashed} ORDER BY {hashed}) + {hashed}) % {N_FOLDS}"
        )
    return f"{hashed} % {N_FOLDS}"
