"""A draft that grows one node at a time, by the same choice of split as in memory."""

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.binning import Bins
from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.grower import room_for_a_split
from treecompile.learn.growing import ANY_COLUMN, PROGRESS, is_open, split_node
from treecompile.learn.pruning import errors
from treecompile.learn.search import Bench, Criteria

_NO_LABELS = np.empty(0, np.uint16)
_MOST_OPEN = 3000


@kernel
def _is_open(draft: Draft, node: int, criteria: Criteria) -> bool:
    return is_open(draft, node, criteria)


@kernel
def _split(
    bins: Bins,
    labels: Array,
    criteria: Criteria,
    draft: Draft,
    node: int,
    histogram: Array,
    column: int,
    progress: Array,
    bench: Bench,
) -> None:
    split_node(bins, labels, criteria, draft, node, histogram, column, progress, bench)


class Sapling:
    def __init__(self, start: Draft, bins: Bins, criteria: Criteria, bench: Bench) -> None:
        self._bins, self._criteria, self._bench = bins, criteria, bench
        self._room = room_for_a_split(bins, criteria)
        self._progress = np.array([(len(start.nodes), len(start.ways), 0)], PROGRESS)
        self._roomy = start.with_room(*self._room)

    @property
    def draft(self) -> Draft:
        n_nodes, n_ways, _ = self._progress.item()
        return self._roomy.first(n_nodes, n_ways)

    def narrow(self) -> None:
        """Close the nodes that hold a tiny share of the errors left, so that levels stay narrow."""
        if self._criteria.for_pruning:
            draft = self.draft
            least = errors(draft, self._criteria)[draft.leaves()].sum() / _MOST_OPEN
            self._criteria = self._criteria._replace(price=float(least))

    def is_open(self, node: int) -> bool:
        return _is_open(self._roomy, node, self._criteria)

    def split(self, node: int, histogram: Array, column: int = ANY_COLUMN) -> range:
        """Split a leaf if the criteria allow, and give its children."""
        n_nodes, n_ways, _ = self._progress.item()
        more_nodes, more_ways = self._room
        if n_nodes + more_nodes > len(self._roomy.nodes) or n_ways + more_ways > len(
            self._roomy.ways
        ):
            self._roomy = self.draft.with_room(n_nodes + more_nodes, n_ways + more_ways)
        if self.is_open(node):
            flat, draft = histogram.reshape(-1), self._roomy
            _split(
                self._bins,
                _NO_LABELS,
                self._criteria,
                draft,
                node,
                flat,
                column,
                self._progress,
                self._bench,
            )
        return self._roomy.children(node)
