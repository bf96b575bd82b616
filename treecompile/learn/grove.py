"""The ground for a table in memory."""

from collections.abc import Sequence

import numpy as np

from treecompile.columns.table import Values
from treecompile.kernels import THREADS, in_parallel
from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft, seedling
from treecompile.learn.ground import N_FOLDS, Trial, folds_to_try
from treecompile.learn.grower import Grower
from treecompile.learn.hashing import deal_folds
from treecompile.learn.pairs import with_pairs
from treecompile.learn.search import Criteria

_SMALL_TABLE = 3000
"""Up to this many rows, cross-validation is noisy and cheap, so it is done three times."""
_WORTH_THREADS = 200_000
"""Cells."""


class Grove(Grower):
    def __init__(self, features: Sequence[Values], labels: Array, n_classes: int) -> None:
        super().__init__(features, labels, n_classes)
        self.rows = np.arange(len(labels), dtype=np.uint32)
        self.class_counts = np.bincount(self.labels, minlength=n_classes)

    def root(self) -> Draft:
        return seedling(self.class_counts, self.rows)

    def recount(self, draft: Draft) -> Draft:
        return self.route(draft, self.rows)

    def extend(self, starts: Sequence[Draft], criteria: Criteria) -> list[Draft]:
        return [self._extend(start, criteria) for start in starts]

    def grow_with_trials(self, criteria: Criteria) -> tuple[Draft, list[Trial]]:
        n_rows = len(self.rows)
        deals = range(3 if n_rows <= _SMALL_TABLE else 1)
        folds = [deal_folds(self.hashes, self.labels, N_FOLDS, deal) for deal in deals]
        held = [dealt == fold for dealt in folds for fold in range(folds_to_try(n_rows))]

        def grow_without(held_out: Array | None) -> Draft:
            rows = self.rows if held_out is None else self.rows[~held_out]
            return self.grow(self.seedling(rows), criteria)

        drafts = in_parallel(grow_without, [None, *held])
        if criteria.for_pruning:
            drafts = with_pairs(self, drafts, criteria)
        return drafts[0], [
            Trial(draft, self.route(draft, self.rows[held_out]).counts)
            for draft, held_out in zip(drafts[1:], held, strict=True)
        ]

    def stumps(self, draft: Draft, criteria: Criteria) -> dict[int, list[Array]]:
        columns = range(len(self.schema))
        return {
            node: [
                self.stump(draft.rows_of(node), criteria, column).counts[1:] for column in columns
            ]
            for node in draft.splits().tolist()
        }

    def _extend(self, draft: Draft, criteria: Criteria) -> Draft:
        if THREADS > 1 and self.bins.cells.size >= _WORTH_THREADS and len(draft.nodes) == 1:
            # A level at a time, until no subtree is much more than one thread's share.
            for depth in range(1, min(criteria.max_depth, 3 + THREADS.bit_length())):
                draft = self.grow_leaves(draft, criteria._replace(max_depth=depth))
                if draft.counts[draft.leaves()].sum(axis=1).max() * THREADS < 1.2 * len(self.rows):
                    break
        return self.grow_leaves(draft, criteria)
