"""Sends rows down trees: a block of rows at a time, a level at a time, without branching."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.schema import Column
from treecompile.columns.table import MISSING, NEW, Table, as_floats
from treecompile.kernels import in_blocks, kernel
from treecompile.model.tree import Category, GroupSplit, Leaf, Node, Tree

BLOCK_ROWS = 6000

# One node. `exits` is where its run of next nodes starts: for a threshold they are
# (at most, above, missing), and for groups (new, missing, level 0, level 1, ...).
# An exit to a leaf holds `~position`, so that its sign tells a row to stop.
STEP = np.dtype([("threshold", "f8"), ("exits", "u4"), ("slot", "u2"), ("coded", "?")], align=True)


@kernel
def descend(
    steps: NDArray[Any],
    exits: NDArray[np.int32],
    block: NDArray[np.float64],
    nodes: NDArray[np.int32],
    moving: NDArray[np.uint32],
) -> None:
    """Set `nodes` to each row's leaf. `block` has a line for each slot; `moving` is scratch."""
    for row in range(len(nodes)):
        nodes[row], moving[row] = 0, row
    n_moving = len(nodes) if len(exits) else 0
    while n_moving:
        still_moving = 0
        for position in range(n_moving):
            row = moving[position]
            step = steps[np.uint32(nodes[row])]
            value = block[step["slot"], row]
            if step["coded"]:
                way = np.int64(value) - NEW
            else:
                way = (value > step["threshold"]) + 2 * (value != value)
            node = exits[np.uint64(step["exits"] + way)]
            nodes[row] = node
            moving[np.uint32(still_moving)] = row
            still_moving += node >= 0
        n_moving = still_moving
    for row in range(len(nodes)):
        nodes[row] = max(nodes[row], ~nodes[row])


class Walker:
    """Trees laid out as arrays for `descend`."""

    def __init__(self, trees: Sequence[Tree], columns: Sequence[Column]) -> None:
        # A slot is a column read either as numbers or as codes.
        self._slots: dict[tuple[str, bool], int] = {}
        self._codes: dict[str, dict[Category, int]] = {
            column.name: {level: code for code, level in enumerate(column.levels)}
            for column in columns
        }
        # Imported trees may list numbers in a group; those get their codes here.
        for split in (node for tree in trees for node in tree.nodes):
            if isinstance(split, GroupSplit):
                codes = self._codes[split.column]
                for value in (value for group in split.groups for value in group):
                    codes.setdefault(value, len(codes))
        self._layouts = [self._lay_out(tree.nodes) for tree in trees]

    def walk(self, table: Table, take: Callable[[slice, int, NDArray[np.int32]], None]) -> None:
        """Call `take(rows, tree, leaves)` for each block of rows, with the trees in order."""
        lines = [self._line(table, name, coded) for name, coded in self._slots]

        def walk_block(rows: slice) -> None:
            size = rows.stop - rows.start
            block = np.empty((len(lines), size))
            nodes, moving = np.empty(size, np.int32), np.empty(size, np.uint32)
            for slot, line in enumerate(lines):
                block[slot] = as_floats(line[rows])
            for tree, (steps, exits) in enumerate(self._layouts):
                descend(steps, exits, block, nodes, moving)
                take(rows, tree, nodes)

        in_blocks(walk_block, table.n_rows, BLOCK_ROWS)

    def _line(self, table: Table, name: str, coded: bool) -> NDArray[Any]:
        values = table.columns[name]
        if not coded or values.column.kind != "number":
            return values.data
        numbers = as_floats(values.data)
        found = pd.Index(list(self._codes[name]), dtype=float).get_indexer(pd.Index(numbers))
        return np.where(np.isnan(numbers), MISSING, np.where(found < 0, NEW, found))

    def _lay_out(self, nodes: Sequence[Node]) -> tuple[NDArray[Any], NDArray[np.int32]]:
        steps: list[tuple[float, int, int, bool]] = []
        exits: list[int] = []
        for node in nodes:
            if isinstance(node, Leaf):
                steps.append((0.0, 0, 0, False))
                continue
            coded = isinstance(node, GroupSplit)
            slot = self._slots.setdefault((node.column, coded), len(self._slots))
            if isinstance(node, GroupSplit):
                steps.append((0.0, len(exits), slot, True))
                codes = self._codes[node.column]
                by_code = [node.children[node.other]] * len(codes)
                for group, child in zip(node.groups, node.children, strict=True):
                    for value in group:
                        by_code[codes[value]] = child
                exits += [node.children[node.other], node.children[node.missing], *by_code]
            else:
                threshold = np.inf if node.threshold is None else node.threshold
                steps.append((threshold, len(exits), slot, False))
                exits += [*node.children, node.children[node.missing]]
        signed = [~child if isinstance(nodes[child], Leaf) else child for child in exits]
        return np.array(steps, STEP), np.array(signed, np.int32)
