"""What the learner asks of its rows, as queries."""

from collections.abc import Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import Self

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column, Distribution
from treecompile.indb.reading import TableChanged
from treecompile.indb.survey import SurveyedTable
from treecompile.indb.training.binning import Binning
from treecompile.indb.training.distributions import distributions_in_database
from treecompile.indb.training.histograms import Histograms, Part, Place
from treecompile.indb.training.levels import LevelGrower
from treecompile.indb.training.pairs import best_start
from treecompile.indb.training.repeats import hashed_rows, twin_share
from treecompile.indb.training.rows import Rows, rows_of
from treecompile.learn.backend import FoldTree, Report
from treecompile.learn.binning.bins import Bins
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NO_ROWS, NodeArrays, lone_leaf
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.validation.folds import (
    TRAINING_SHARE,
    first_late_time,
    folds_to_try,
    growing_share,
)
from treecompile.learn.validation.repeats import Repeats, sampled_one_in

_MOST_ROWS_A_UNIT = 100
"""Rows that are held out together are sampled together. Few large groups cannot be sampled."""
_UNITS_APART = 13
"""One in so many is counted, which is quicker than all."""


class DatabaseBackend:
    def __init__(self, table: SurveyedTable, report: Report, stack: ExitStack) -> None:
        """What the engine holds for the run is released when `stack` closes."""
        self.table_order = [column.name for column in table.predictors]
        self.schema = sorted(table.predictors, key=lambda column: column.name)
        self._rows, self._reader = rows_of(table, self.schema), table.reader
        self.encoding, self._report, self._stack = self._rows.encoding, report, stack
        self._root = table.class_counts if self.encoding.lanes == 1 else None
        self._of_all_rows = self._binning = Binning(self._rows)
        self._hashed = cache(partial(hashed_rows, self._rows))

    @property
    def bins(self) -> Bins:
        """Of the rows that the tree was grown on."""
        return self._binning.bins

    def root(self) -> NodeArrays:
        if self._root is None:
            self._root = self._recount(lone_leaf(np.empty(0), NO_ROWS)).sums[0]
        return lone_leaf(self._root, NO_ROWS)

    def recount(self, tree: NodeArrays) -> NodeArrays:
        tree = self._recount(tree)
        if (tree.sums[0] != self.root().sums[0]).any():
            raise TableChanged
        return tree

    def extend(self, trees: Sequence[NodeArrays], parameters: GrowthParameters) -> list[NodeArrays]:
        with ExitStack() as stack:
            source = self._rows, self._of_all_rows
            # A split that was found elsewhere may cut through a bin.
            if all(len(tree.nodes) == 1 for tree in trees):
                source = stack.enter_context(self._of_all_rows.applied(self._rows, []))
            grower = LevelGrower(Histograms(*source), parameters, self._report)
            return grower.grow(trees, [Part()] * len(trees))

    def grow_with_folds(
        self, objective: Objective, parameters: GrowthParameters, for_pruning: bool
    ) -> tuple[NodeArrays, list[FoldTree]]:
        root, n_rows = self.root(), int(objective.rows(objective.root)[0])
        share = growing_share(objective, parameters.max_leaves) if for_pruning else None
        sample = self._sample(share, n_rows) if share else None
        if sample:
            parameters = parameters._replace(
                min_leaf=max(int(parameters.min_leaf * sample.share), 1),
                min_impurity=parameters.min_impurity * sample.share,
            )
        self._binning = Binning(sample) if sample else self._of_all_rows
        n_folds = 1 if sample else folds_to_try(n_rows)
        held = [Part(fold, inside=True) for fold in range(n_folds)]
        with self._binning.applied(sample or self._rows, ["fold", "h"]) as source:
            histograms = Histograms(*source)
            root = histograms.recount([root], [Part()])[0] if sample else root
            start = best_start(histograms, root, objective, parameters) if for_pruning else root
            outside = [
                start.sums - part.sums for part in histograms.recount([start] * len(held), held)
            ]
            starts = {
                Part(part.fold): start._replace(sums=sums)
                for part, sums in zip(held, outside, strict=True)
                if sums[0].any() and (sums[0] != start.sums[0]).any()
            }
            held = [part._replace(inside=True) for part in starts]
            starts |= {} if sample and starts else {Part(): start}
            grower = LevelGrower(histograms, parameters, self._report)
            trees = grower.grow(list(starts.values()), list(starts), for_pruning)
            self._report("counting held-out rows")
            held_out = histograms.recount(trees[: len(held)], held)
        folds = [FoldTree(tree, part.sums) for tree, part in zip(trees, held_out, strict=False)]
        self._reader.log_scans("held-out rows")
        return trees[-1], folds

    def stumps(self, tree: NodeArrays, parameters: GrowthParameters) -> dict[int, list[Array]]:
        histograms = Histograms(self._rows, self._of_all_rows)
        (tree,) = histograms.recount([tree], [Part()])
        grower, found = LevelGrower(histograms, parameters, self._report), {}
        depths, splits = tree.depths(), tree.splits()
        for depth in np.unique(depths[splits]):
            level = [Place(0, node) for node in splits[depths[splits] == depth].tolist()]
            for (_, node), histogram in histograms.of_nodes([tree], [Part()], level):
                leaf, columns = lone_leaf(tree.sums[node], NO_ROWS), range(len(self.schema))
                found[node] = [grower.stump(leaf, histogram, at).sums[1:] for at in columns]
        return found

    def repeats(self, one_in: int) -> pd.DataFrame:
        return self._hashed(one_in).query("sampled == 1")

    def twin_share(self, column: int) -> float:
        return twin_share(self._rows, column)

    def without_copies(self, repeats: Repeats) -> Self:
        kept = self._only(replace(self._rows, repeats=repeats))
        kept._root = self._root if repeats.copies is None else None
        return kept

    def by_time(self) -> tuple[Self, Self]:
        times = f"({self._rows.select([], ['unit', 'latest'])}) AS r"
        if self._rows.table.group_sql:
            times = f"(SELECT DISTINCT unit, latest FROM {times}) AS r"
        size, first = self._reader.fetch(
            f"SELECT COUNT(*) AS n, MIN(latest) AS t FROM {times}"
        ).iloc[0]
        n_earlier = int(TRAINING_SHARE * size)
        ranked = f"SELECT latest FROM {times} ORDER BY latest LIMIT 1 OFFSET {n_earlier}"
        first_late = first_late_time(first, float(self._reader.fetch(ranked)["latest"].iloc[0]))
        earlier, later = (
            replace(self._rows, period=p) for p in ((-inf, first_late), (first_late, inf))
        )
        return self._only(earlier), self._only(later)

    def distributions(self, columns: Sequence[Column]) -> dict[str, Distribution]:
        return distributions_in_database(self._binning, columns)

    def fingerprint(self) -> int:
        return int(self._hashed(sampled_one_in(self.encoding.n_rows))["total"].sum())

    def _recount(self, tree: NodeArrays) -> NodeArrays:
        return Histograms(self._rows, self._binning).recount([tree], [Part()])[0]

    def _sample(self, share: float, n_rows: int) -> Rows | None:
        """Held by the engine, if it may. None if it would not stand for all the rows."""
        self._report("taking a sample")
        with ExitStack() as stack:
            rows = stack.enter_context(replace(self._rows, share=share).kept(["fold", "h", "unit"]))
            size, units = self._reader.fetch(
                f"SELECT COUNT(*) AS n, COUNT(DISTINCT CASE WHEN unit % {_UNITS_APART} = 0 "
                f"THEN unit END) AS units FROM ({rows.select([], ['unit'])}) AS r"
            ).iloc[0]
            if units * _UNITS_APART * _MOST_ROWS_A_UNIT < size or size < share * n_rows / 2:
                return None
            self._stack.push(stack.pop_all())
        return rows

    def _only(self, rows: Rows) -> Self:
        part = copy(self)
        part._rows, part._root = rows, None
        return part
