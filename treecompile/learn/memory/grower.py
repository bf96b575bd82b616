"""Runs the kernels on a binned table in memory, and gives them their working memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Self

import numpy as np

from treecompile.columns.table import Values
from treecompile.kernels import in_parallel, stop_if_abandoned
from treecompile.learn.binning.bins import bin_table
from treecompile.learn.binning.cells import Array, describe, point_at, readable
from treecompile.learn.binning.hashing import row_hashes
from treecompile.learn.growth.grow import TASK, HistogramStack, grow
from treecompile.learn.growth.node_arrays import NodeArrays, lone_leaf
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.growth.routing import route
from treecompile.learn.growth.stump import Stump
from treecompile.learn.growth.workspace import Workspace, new_workspace
from treecompile.learn.histograms.sums import Targets, aligned_zeros
from treecompile.learn.splits.best_split import ANY_COLUMN, PROGRESS, room_for_a_split

_FIRST_NODES = 256
"""Room for nodes doubles from here."""
_FEWEST_ROWS_STACKED = 32


class Grower:
    def __init__(self, features: Sequence[Values], targets: Targets, width: int) -> None:
        """`width` is the length of one node's sums."""
        self.schema = [values.column for values in features]
        self.arrays = [readable(values) for values in features]
        self.targets, self.width = targets, width
        columns = describe(self.schema)
        point_at(columns, self.arrays)
        self.hashes = row_hashes(columns, len(targets.outputs))
        self.bins = bin_table(columns, self.schema, self.arrays, self.hashes)
        self._idle: dict[tuple[int, bool], list[tuple[Workspace, HistogramStack]]] = {}

    def for_targets(self, targets: Targets, width: int) -> Self:
        """The same table, with something else to predict."""
        other = copy(self)
        other.targets, other.width = targets, width
        return other

    def leaf(self, rows: Array) -> NodeArrays:
        return self.route(lone_leaf(np.zeros(self.width), rows), rows)

    def grow(
        self, leaf: NodeArrays, parameters: GrowthParameters, column: int = ANY_COLUMN
    ) -> NodeArrays:
        """Grow a lone leaf greedily, starting with `column` if one is given."""
        room = room_for_a_split(self.bins, parameters)
        tree = leaf._replace(rows=leaf.rows.copy())
        waiting, progress = np.zeros(1, TASK), np.array([(1, 0, 1)], PROGRESS)
        n_nodes, n_categories, n_waiting = _FIRST_NODES, 4 * _FIRST_NODES, 1
        with self._memory() as (work, stack):
            while n_waiting:
                stop_if_abandoned()
                tree = tree.with_room(n_nodes + room[0], n_categories + room[1])
                waiting, queue = np.zeros(len(tree.nodes), TASK), waiting[:n_waiting]
                waiting[:n_waiting] = queue
                table = self.bins, self.targets
                grow(*table, parameters, tree, column, waiting, progress, work, stack, room)
                n_nodes, n_categories, n_waiting = progress.item()
                tree = tree.first(n_nodes, n_categories)
        return tree

    def grow_leaves(self, tree: NodeArrays, parameters: GrowthParameters) -> NodeArrays:
        """Grow every leaf on, the largest first so that the threads finish together."""
        leaves = sorted(tree.leaves().tolist(), key=lambda leaf: -len(tree.rows_of(leaf)))
        grown = in_parallel(lambda leaf: self.grow(tree.leaf(leaf), parameters), leaves)
        return tree.with_subtrees(
            {leaf: below for leaf, below in zip(leaves, grown, strict=True) if len(below.nodes) > 1}
        )

    def stump(
        self, rows: Array, parameters: GrowthParameters, column: int = ANY_COLUMN
    ) -> NodeArrays:
        """The best single split of these rows, or a lone leaf if there is none."""
        stump = Stump(rows, self.width, room_for_a_split(self.bins, parameters))
        self.search(stump, parameters._replace(max_depth=1), column)
        return stump.tree()

    def search(self, stump: Stump, parameters: GrowthParameters, column: int = ANY_COLUMN) -> None:
        """Split the stump afresh. The parameters allow one level."""
        stump.reset(self.targets)
        with self._memory() as (work, stack):
            queue = stump.waiting, stump.progress
            grow(
                self.bins,
                self.targets,
                parameters,
                stump.arrays,
                column,
                *queue,
                work,
                stack,
                (0, 0),
            )

    def route(self, tree: NodeArrays, rows: Array) -> NodeArrays:
        """The same splits, holding these rows."""
        blank = np.zeros((len(tree.nodes), self.width), np.int64)
        routed = tree._replace(sums=blank, rows=rows).copy()
        with self._memory() as (work, _):
            route(self.bins.columns, self.targets, routed, work.buffers)
        return routed

    @contextmanager
    def _memory(self) -> Iterator[tuple[Workspace, HistogramStack]]:
        packed = not self.targets.addends.size
        idle = self._idle.setdefault((self.width, packed), [])
        try:
            memory = idle.pop()
        except IndexError:
            memory = new_workspace(self.bins, self.width), self._new_stack(packed)
        yield memory
        idle.append(memory)

    def _new_stack(self, packed: bool) -> HistogramStack:
        n_rows, n_columns = self.bins.cells.shape
        n_sums = len(self.bins.low) * self.width
        size = -(-n_sums // 2) if packed else n_sums
        # Below this, visiting every bin costs more than adding up a column at a time.
        min_rows = max(_FEWEST_ROWS_STACKED, size // max(n_columns, 1) // (1 if packed else 4))
        n_levels, size = (n_rows // min_rows).bit_length() + 1, size * (n_rows >= min_rows)
        starts = np.append(self.bins.columns["first_bin"], 1) * self.width
        levels = aligned_zeros(n_levels * size).reshape(n_levels, size)
        return HistogramStack(levels, starts.astype(np.uint64), min_rows, packed)
