"""Runs the kernels on a binned table in memory, and gives them their working memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from treecompile.columns.table import Values
from treecompile.kernels import in_parallel
from treecompile.learn.binning import Bins, bin_table, describe
from treecompile.learn.columns import Array, point_at, readable
from treecompile.learn.counting import new_cells
from treecompile.learn.draft import RIVALS, Draft, seedling
from treecompile.learn.growing import ANY_COLUMN, PROGRESS, TASK, Histograms, grow
from treecompile.learn.hashing import row_hashes
from treecompile.learn.refining import ZOOM_BINS
from treecompile.learn.routing import Shelves, route
from treecompile.learn.search import Bench, Criteria
from treecompile.learn.tally import new_tally

_FIRST_NODES = 256


def new_bench(bins: Bins, n_classes: int) -> Bench:
    n_bins = int(bins.columns["n_bins"].max(initial=ZOOM_BINS))
    n_rows = len(bins.cells)
    shelves = Shelves(np.empty(n_rows), np.empty(n_rows, np.uint32), np.empty(n_bins, np.int32))
    ranks = np.empty(len(bins.columns)), np.empty(RIVALS, np.int32)
    return Bench(new_tally(n_bins + 1, n_classes), new_cells(n_bins, n_classes), shelves, *ranks)


def room_for_a_split(bins: Bins, criteria: Criteria) -> tuple[int, int]:
    """The most nodes and ways that one split can add."""
    n_ways = int(bins.columns["n_bins"][bins.columns["coded"]].max(initial=1))
    return n_ways + 1 if criteria.textbook else 2, n_ways


class Grower:
    def __init__(self, features: Sequence[Values], labels: Array, n_classes: int) -> None:
        self.schema = [values.column for values in features]
        self.arrays = [readable(values.data) for values in features]
        self.labels = labels.astype(np.uint16)
        self.n_classes = n_classes
        columns = describe(self.schema)
        point_at(columns, self.arrays)
        self.hashes = row_hashes(columns, self.labels)
        self.bins = bin_table(columns, self.schema, self.arrays, self.hashes)
        self._idle: list[tuple[Bench, Histograms]] = []

    def seedling(self, rows: Array, labels: Array | None = None) -> Draft:
        labels = self.labels if labels is None else labels
        return seedling(np.bincount(labels.take(rows), minlength=self.n_classes), rows)

    def grow(
        self, leaf: Draft, criteria: Criteria, column: int = ANY_COLUMN, labels: Array | None = None
    ) -> Draft:
        """Grow a lone leaf greedily, starting with `column` if one is given."""
        labels = self.labels if labels is None else labels
        room = room_for_a_split(self.bins, criteria)
        draft = leaf._replace(rows=leaf.rows.copy())
        waiting, progress = np.zeros(1, TASK), np.array([(1, 0, 1)], PROGRESS)
        n_nodes, n_ways, n_waiting = _FIRST_NODES, 4 * _FIRST_NODES, 1
        with self._memory() as (bench, histograms):
            while n_waiting:
                draft = draft.with_room(n_nodes + room[0], n_ways + room[1])
                waiting, queue = np.zeros(len(draft.nodes), TASK), waiting[:n_waiting]
                waiting[:n_waiting] = queue
                grow(
                    self.bins,
                    labels,
                    criteria,
                    draft,
                    column,
                    waiting,
                    progress,
                    bench,
                    histograms,
                    room,
                )
                n_nodes, n_ways, n_waiting = progress.item()
                draft = draft.first(n_nodes, n_ways)
        return draft

    def grow_leaves(self, draft: Draft, criteria: Criteria) -> Draft:
        """Grow every leaf on, the largest first so that the threads finish together."""
        leaves = draft.leaves()
        leaves = leaves[np.argsort(-draft.counts[leaves].sum(axis=1), kind="stable")].tolist()
        grown = in_parallel(lambda leaf: self.grow(draft.leaf(leaf), criteria), leaves)
        return draft.grafted(
            {leaf: scion for leaf, scion in zip(leaves, grown, strict=True) if len(scion.nodes) > 1}
        )

    def stump(
        self, rows: Array, criteria: Criteria, column: int = ANY_COLUMN, labels: Array | None = None
    ) -> Draft:
        """The best single split of these rows, or a lone leaf if there is none."""
        return self.grow(
            self.seedling(rows, labels), criteria._replace(max_depth=1), column, labels
        )

    def route(self, draft: Draft, rows: Array) -> Draft:
        """The same splits, holding these rows."""
        routed = draft._replace(rows=rows).copy()
        routed.counts[:] = 0
        with self._memory() as (bench, _):
            route(self.bins.columns, self.labels, routed, bench.shelves)
        return routed

    @contextmanager
    def _memory(self) -> Iterator[tuple[Bench, Histograms]]:
        try:
            memory = self._idle.pop()
        except IndexError:
            memory = new_bench(self.bins, self.n_classes), self._new_histograms()
        yield memory
        self._idle.append(memory)

    def _new_histograms(self) -> Histograms:
        n_rows, n_columns = self.bins.cells.shape
        n_cells = len(self.bins.low) * self.n_classes
        # Below this size, visiting every bin costs more than counting a column at a time.
        min_rows = max(32, n_cells // max(n_columns, 1) // 2)
        # Each shelf holds a node of at most half the rows of the one before.
        n_shelves = (n_rows // min_rows).bit_length() + 1
        return Histograms(
            np.empty((n_shelves, n_cells if n_rows >= min_rows else 0), np.int32),
            (self.bins.columns["first_bin"] * self.n_classes).astype(np.uint64),
            min_rows,
        )
