"""The backend for a table in memory."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from treecompile import kernels
from treecompile.columns.distributions import distributions_in_memory
from treecompile.columns.schema import Column, Distribution
from treecompile.columns.table import TrainingTable
from treecompile.learn.backend import FoldTree
from treecompile.learn.binning.bins import SAMPLE_ROWS as BIN_SAMPLE
from treecompile.learn.binning.cells import Array
from treecompile.learn.binning.hashing import rehash, row_hashes, sample
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.histograms.sums import TOTAL, WEIGHT
from treecompile.learn.memory.grower import Grower
from treecompile.learn.memory.pairs import with_pairs
from treecompile.learn.objectives.encoding import encoding_of
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.validation.folds import (
    LARGE_TABLE,
    TRAINING_SHARE,
    deal,
    deals_to_try,
    first_late_time,
    folds_to_try,
)
from treecompile.learn.validation.repeats import ONCE, SAMPLE_ROWS, Repeats

_WORTH_THREADS = 200_000
"""Cells. A smaller tree is grown sooner than it is shared out."""


class MemoryBackend(Grower):
    def __init__(self, table: TrainingTable) -> None:
        self.table, self.table_order = table, [values.column.name for values in table.features]
        self.encoding = encoding_of(table.labels, len(table.classes), table.weights)
        features = sorted(table.features, key=lambda values: values.column.name)
        super().__init__(
            features, self.encoding.targets(table.labels, table.weights), self.encoding.width
        )
        self.rows = np.arange(len(table.labels), dtype=np.uint32)
        self._are_real: Array | None = None
        """By row of the table: whether it is held out apart from its equals."""

    def root(self) -> NodeArrays:
        return self.leaf(self.rows)

    def recount(self, tree: NodeArrays) -> NodeArrays:
        return self.route(tree, self.rows)

    def extend(self, trees: Sequence[NodeArrays], parameters: GrowthParameters) -> list[NodeArrays]:
        return [self._extend(tree, parameters) for tree in trees]

    def grow_with_folds(
        self, objective: Objective, parameters: GrowthParameters, for_pruning: bool
    ) -> tuple[NodeArrays, list[FoldTree]]:
        folds = self.folds(deals_to_try(len(self.rows)))
        trees = kernels.in_parallel(
            lambda rows: self.grow(self.leaf(rows), parameters),
            [self.rows, *(rows for rows, _ in folds)],
        )
        if for_pruning:
            trees = with_pairs(self, trees, objective, parameters)
        return trees[0], [
            FoldTree(tree, self.route(tree, held_out).sums)
            for tree, (_, held_out) in zip(trees[1:], folds, strict=True)
        ]

    def folds(self, n_deals: int) -> list[tuple[Array, Array]]:
        """For each fold, the rows to learn from and those held out."""
        units, outcomes, found = self._units(), self._outcomes(self.rows), []
        for number in range(n_deals):
            dealt = deal(units, outcomes, number)
            for held in (dealt == fold for fold in range(folds_to_try(len(units)))):
                if held.any() and not held.all():
                    found.append((self.rows[~held], self.rows[held]))
        return found

    def stumps(self, tree: NodeArrays, parameters: GrowthParameters) -> dict[int, list[Array]]:
        columns = range(len(self.schema))
        return {
            node: [self.stump(tree.rows_of(node), parameters, at).sums[1:] for at in columns]
            for node in tree.splits().tolist()
        }

    def repeats(self, one_in: int) -> pd.DataFrame:
        rows = self.rows[sample(_at(self.hashes, self.rows), len(self.rows) // one_in)]
        _, first, times = np.unique(self._identities(rows), return_index=True, return_counts=True)
        _, kind = np.unique(self.hashes.take(rows[first]), return_inverse=True)
        alike = np.bincount(kind, times)[kind]
        labels = self.targets.outputs.take(rows[first])
        return pd.DataFrame({"label": labels, "times": times, "alike": alike, "n": 1})

    def twin_share(self, column: int) -> float:
        others = row_hashes(np.delete(self.bins.columns, column), len(self.hashes)).take(self.rows)
        chosen = sample(others, SAMPLE_ROWS)
        hashes = self.hashes.take(self.rows[chosen])
        _, first, times = np.unique(hashes, return_index=True, return_counts=True)
        _, line, sizes = np.unique(others[chosen[first]], return_inverse=True, return_counts=True)
        return float((sizes[line[times > 1]] > 1).sum() / max((times > 1).sum(), 1))

    def without_copies(self, repeats: Repeats) -> Self:
        kept = self._only(slice(None))
        are_real = np.full(len(self.rows), repeats.real_from == 1)
        if 1 < repeats.real_from < ONCE:
            kinds = pd.factorize(self.hashes)[0]
            are_real = np.bincount(kinds)[kinds] >= repeats.real_from
        kept._are_real = are_real if repeats.real_from < ONCE else None
        if repeats.copies is None:
            return kept
        copies = repeats.copies[are_real.view(np.int8), self.targets.outputs]
        return kept._only(self._turns() % copies == 0)

    def by_time(self) -> tuple[Self, Self]:
        assert self.table.times is not None
        times: Array = self.table.times[self.rows]
        ranked = times
        if self.table.groups is not None:
            by_group = pd.Series(times).groupby(self._units())
            times, ranked = by_group.transform("max").to_numpy(), by_group.max().to_numpy()
        ranked = np.sort(ranked)
        is_late = times >= first_late_time(ranked[0], ranked[int(TRAINING_SHARE * len(ranked))])
        return self._only(~is_late), self._only(is_late)

    def distributions(self, columns: Sequence[Column]) -> dict[str, Distribution]:
        rows = sample(self.hashes, 2 * LARGE_TABLE)
        for_edges = sample(rehash(self.hashes[rows], 0), BIN_SAMPLE)
        return distributions_in_memory(self.table.features, columns, rows, for_edges)

    def fingerprint(self) -> int:
        identities = self._identities(self.rows)
        if self.encoding.heaviest is not None:
            identities = rehash(identities, _at(self.targets.addends[:, WEIGHT], self.rows))
        return int(identities.sum())

    def _only(self, chosen: Array | slice) -> Self:
        part = copy(self)
        part.rows = self.rows[chosen]
        return part

    def _outcomes(self, rows: Array) -> Array:
        """Whole numbers that rise with the target, and add up exactly as doubles."""
        if self.encoding.n_classes:
            return _at(self.targets.outputs, rows)
        return np.asarray(_at(self.targets.addends[:, TOTAL], rows) >> 12)

    def _identities(self, rows: Array) -> Array:
        """A hash of each row's predictors and target."""
        labels = _at(self.table.labels, rows)
        target = labels if self.encoding.n_classes else (labels + 0.0).view(np.uint64)
        return rehash(_at(self.hashes, rows), target)

    def _turns(self) -> Array:
        """Each row's place among its equals, from 0. The earliest comes first."""
        table, identities = self.table, self._identities(self.rows)
        ties = [c[self.rows] for c in (table.weights, table.groups, table.times) if c is not None]
        order = np.lexsort([*ties, identities])
        turns = np.empty(len(order), np.int64)
        turns[order] = np.arange(len(order)) - np.searchsorted(identities[order], identities[order])
        return turns

    def _units(self) -> Array:
        """Rows with the same hash here are held out together."""
        units = _at(self.hashes, self.rows)
        if self._are_real is not None:
            apart = rehash(rehash(self._identities(self.rows), 0), self._turns())
            units = np.where(_at(self._are_real, self.rows), apart, units)
        if self.table.groups is None:
            return units
        groups = self.table.groups[self.rows]
        return np.where(groups < 0, units, rehash(groups.astype(np.uint64), 0))

    def _extend(self, tree: NodeArrays, parameters: GrowthParameters) -> NodeArrays:
        threads = kernels.THREADS
        if threads > 1 and self.bins.cells.size >= _WORTH_THREADS and len(tree.nodes) == 1:
            # A level at a time, until no subtree is much more than one thread's share.
            for depth in range(1, min(parameters.max_depth, 3 + threads.bit_length())):
                tree = self.grow_leaves(tree, parameters._replace(max_depth=depth))
                largest = max(len(tree.rows_of(leaf)) for leaf in tree.leaves())
                if largest * threads < 1.2 * len(self.rows):
                    break
        return self.grow_leaves(tree, parameters)


def _at(array: Array, rows: Array) -> Array:
    """For rows in rising order, which are often all of them."""
    return array if len(rows) == len(array) else array.take(rows)
