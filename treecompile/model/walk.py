"""Sends rows down trees, a block of rows at a time."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.schema import MISSING, NEW, Column
from treecompile.columns.table import Table, as_floats
from treecompile.kernels import in_blocks
from treecompile.model.tree import Category, GroupSplit, Leaf, Node, Tree
from treecompile.model.walk_kernels import NO_EXITS, STEP, descend, sweep

BLOCK_ROWS = 6000
_SWEPT_ROWS = 512
"""So few that their columns stay in the processor's nearest caches while every tree reads them."""
_MOST_SWEPT = 100
"""Threshold splits in a tree. Past this, following each row's own path is quicker."""
_CODED_COST = 6
"""A split on many categories looks each row up, and takes as long as this many on thresholds."""
_WORTH_A_KERNEL = 30_000
"""Rows times trees. Python walks fewer in less time than it takes to compile, or load, a kernel."""


class Walker:
    """Trees laid out as arrays for the kernels."""

    rows_walked = 0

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
        self._outputs = [tree.output for tree in trees]

    def walk(self, table: Table, take: Callable[[slice, int, NDArray[np.int32]], None]) -> None:
        """Call `take(rows, tree, leaves)` for each block of rows, with the trees in order."""
        step = descend if self._is_worth_a_kernel(table) else descend.py_func  # type: ignore[attr-defined]

        def walk_block(rows: slice, block: NDArray[np.float64]) -> None:
            size = rows.stop - rows.start
            nodes, moving = np.empty(size, np.int32), np.empty(size, np.uint32)
            for tree, (steps, exits) in enumerate(self._layouts):
                step(steps, exits, block, nodes, moving)
                take(rows, tree, nodes)

        self._in_blocks(table, walk_block)

    def add_up(
        self, table: Table, base: Sequence[float], scores: Sequence[NDArray[np.float64]]
    ) -> NDArray[np.float64]:
        """Each row's totals. `scores` has for each tree a row per node."""
        totals = np.tile(np.array(base, np.float64)[:, None], table.n_rows)

        def add(rows: slice, tree: int, nodes: NDArray[np.int32]) -> None:
            for place, own in enumerate(scores[tree].T, self._outputs[tree]):
                totals[place, rows] += own.take(nodes)

        def sweep_block(rows: slice, block: NDArray[np.float64]) -> None:
            for start in range(0, rows.stop - rows.start, _SWEPT_ROWS):
                part = slice(start, start + _SWEPT_ROWS)
                values, sums = block[:, part].copy(), totals[:, rows][:, part].copy()
                nodes = np.empty(sums.shape[1], np.uint8)
                sweep(steps, exits, joined, starts, values, nodes, sums)
                totals[:, rows][:, part] = sums

        is_large = table.n_rows * len(scores) > _WORTH_A_KERNEL
        if is_large and self._end_to_end and len({own.shape[1] for own in scores}) == 1:
            (steps, exits, starts), joined = self._end_to_end, np.concatenate(scores).T.copy()
            self._in_blocks(table, sweep_block)
        else:
            self.walk(table, add)
        return totals.T

    @cached_property
    def _end_to_end(self) -> tuple[NDArray[Any], NDArray[np.int32], NDArray[np.int64]] | None:
        """All the trees in one layout, if they are small enough to sweep."""
        steps, exits = zip(*self._layouts, strict=True)
        costs = (
            len(own) // 2 + (_CODED_COST - 1) * (own["coded"] > own["few"]).sum() for own in steps
        )
        if sum(costs) > _MOST_SWEPT * len(steps) or max(map(len, steps)) > 256:
            return None
        firsts = (np.cumsum([0, *map(len, parts)]) for parts in (steps, exits))
        starts = np.column_stack([*firsts, [*self._outputs, 0]]).astype(np.int64)
        return np.concatenate(steps, dtype=STEP), np.concatenate(exits), starts

    def _is_worth_a_kernel(self, table: Table) -> bool:
        """Small jobs add up, over the life of the process."""
        Walker.rows_walked += table.n_rows * len(self._layouts)
        return Walker.rows_walked > _WORTH_A_KERNEL

    def _in_blocks(self, table: Table, work: Callable[[slice, NDArray[np.float64]], None]) -> None:
        """Call `work` on each block of rows, with a line of numbers or codes for each slot."""
        lines = [self._line(table, name, coded) for name, coded in self._slots]

        def gather(rows: slice) -> None:
            block = np.empty((len(lines), rows.stop - rows.start))
            for slot, line in enumerate(lines):
                block[slot] = as_floats(line[rows])
            work(rows, block)

        in_blocks(gather, table.n_rows, BLOCK_ROWS)

    def _line(self, table: Table, name: str, coded: bool) -> NDArray[Any]:
        values = table.columns[name]
        if not coded or values.column.kind != "number":
            return values.data
        numbers = as_floats(values.data)
        found = pd.Index(list(self._codes[name]), dtype=float).get_indexer(pd.Index(numbers))
        return np.where(np.isnan(numbers), MISSING, np.where(found < 0, NEW, found))

    def _lay_out(self, nodes: Sequence[Node]) -> tuple[NDArray[Any], NDArray[np.int32]]:
        steps: list[tuple[float, int, int, bool, int]] = []
        exits: list[int] = []
        for node in nodes:
            if isinstance(node, Leaf):
                steps.append((0.0, NO_EXITS, 0, False, 0))
                continue
            coded = isinstance(node, GroupSplit)
            slot = self._slots.setdefault((node.column, coded), len(self._slots))
            if isinstance(node, GroupSplit):
                codes = self._codes[node.column]
                are_few = len(node.children) == 2 and len(codes) - NEW <= 64
                steps.append((0.0, len(exits), slot, True, (len(codes) - NEW) * are_few))
                by_code = [node.children[node.other]] * len(codes)
                for group, child in zip(node.groups, node.children, strict=True):
                    for value in group:
                        by_code[codes[value]] = child
                exits += [node.children[node.other], node.children[node.missing], *by_code]
            else:
                threshold = np.inf if node.threshold is None else node.threshold
                steps.append((threshold, len(exits), slot, False, 0))
                exits += [*node.children, node.children[node.missing]]
        signed = [~child if isinstance(nodes[child], Leaf) else child for child in exits]
        return np.array(steps, STEP), np.array(signed, np.int32)
