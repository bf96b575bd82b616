"""What the learner asks of its rows, as queries."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import Self

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column, Distribution
from treecompile.indb.reading import TableChanged
from treecompile.indb.survey import SurveyedTable
from treecompile.indb.training.histograms import Histograms, Part, Place, bins_of
from treecompile.indb.training.levels import LevelGrower, log_scans
from treecompile.indb.training.pairs import best_start
from treecompile.indb.training.rows import Rows, rows_of
from treecompile.learn.backend import FoldTree, Report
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
from treecompile.learn.validation.repeats import SAMPLE_ROWS, Repeats


class DatabaseBackend:
    def __init__(self, table: SurveyedTable, report: Report) -> None:
        self.table_order = [column.name for column in table.predictors]
        self.schema = sorted(table.predictors, key=lambda column: column.name)
        self._rows, self._reader, self._report = rows_of(table, self.schema), table.reader, report
        self.encoding, self.bins = self._rows.encoding, bins_of(self._rows)
        self._root = table.class_counts if self.encoding.lanes == 1 else None

    @property
    def _histograms(self) -> Histograms:
        return Histograms(self._rows, self.bins)

    def root(self) -> NodeArrays:
        if self._root is None:
            (root,) = self._histograms.recount([lone_leaf(np.empty(0), NO_ROWS)], [Part()])
            self._root = root.sums[0]
        return lone_leaf(self._root, NO_ROWS)

    def recount(self, tree: NodeArrays) -> NodeArrays:
        (tree,) = self._histograms.recount([tree], [Part()])
        if (tree.sums[0] != self.root().sums[0]).any():
            raise TableChanged
        return tree

    def extend(self, trees: Sequence[NodeArrays], parameters: GrowthParameters) -> list[NodeArrays]:
        grower = LevelGrower(self._histograms, parameters, self._report)
        return grower.grow(trees, [Part()] * len(trees))

    def grow_with_folds(
        self, objective: Objective, parameters: GrowthParameters, for_pruning: bool
    ) -> tuple[NodeArrays, list[FoldTree]]:
        n_rows = int(objective.rows(objective.root)[0])
        share = growing_share(objective) if for_pruning else None
        rows, root = replace(self._rows, share=share or 1.0), self.root()
        parameters = parameters._replace(
            min_leaf=max(int(parameters.min_leaf * (share or 1)), 1),
            min_impurity=parameters.min_impurity * (share or 1),
        )
        held = [Part(fold, inside=True) for fold in range(1 if share else folds_to_try(n_rows))]
        with rows.kept() as rows:
            histograms = Histograms(rows, self.bins)
            root = histograms.recount([root], [Part()])[0] if rows.share < 1 else root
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
            starts |= {} if share and starts else {Part(): start}
            grower = LevelGrower(histograms, parameters, self._report)
            trees = grower.grow(list(starts.values()), list(starts), for_pruning)
            self._report("counting held-out rows")
            held_out = histograms.recount(trees[: len(held)], held)
        folds = [FoldTree(tree, part.sums) for tree, part in zip(trees, held_out, strict=False)]
        grown = self.recount(trees[-1].copy()) if share else trees[-1]
        log_scans(histograms, "held-out rows")
        return grown, folds

    def stumps(self, tree: NodeArrays, parameters: GrowthParameters) -> dict[int, list[Array]]:
        grower, found = LevelGrower(self._histograms, parameters, self._report), {}
        depths, splits = tree.depths(), tree.splits()
        for depth in np.unique(depths[splits]):
            level = [Place(0, node) for node in splits[depths[splits] == depth].tolist()]
            for (_, node), histogram in self._histograms.of_nodes([tree], [Part()], level):
                leaf, columns = lone_leaf(tree.sums[node], NO_ROWS), range(len(self.schema))
                found[node] = [grower.stump(leaf, histogram, at).sums[1:] for at in columns]
        return found

    def repeats(self) -> pd.DataFrame:
        return self._hashed[self._hashed["sampled"] == 1]

    @cached_property
    def _hashed(self) -> pd.DataFrame:
        """The sample's repeats, and totals of all rows' hashes, from one scan."""
        names, sampled = ["h", "outcome", *self._rows.lanes[:1]], self._in_sample("h")
        # Short enough that any number of them add up in 63 bits.
        identity = f"{self._reader.engine.hashed(names)} % 1000000007"
        rows = (
            f"SELECT y, {identity} AS i, CASE WHEN {sampled} THEN h END AS k, "
            f"CASE WHEN {sampled} THEN outcome END AS o "
            f"FROM ({self._rows.select([], names)}) AS r"
        )
        kinds = (
            "SELECT y AS label, CASE WHEN k IS NULL THEN 0 ELSE 1 END AS sampled, "
            "CAST(SUM(COUNT(*)) OVER (PARTITION BY k) AS BIGINT) AS alike, SUM(i) AS total, "
            f"COUNT(*) AS times FROM ({rows}) AS r GROUP BY k, y, o"
        )
        found = self._reader.fetch(
            "SELECT label, sampled, times, alike, CAST(SUM(total) AS BIGINT) AS total, "
            f"COUNT(*) AS n FROM ({kinds}) AS r GROUP BY label, sampled, times, alike"
        )
        log_scans(self._histograms, "survey")
        return found

    def twin_share(self, column: int) -> float:
        others = self._rows.hash_of(at for at in range(len(self.schema)) if at != column)
        sampled = (
            f"({self._rows.select([], ['h'], line=others)}) AS r WHERE {self._in_sample('line')}"
        )
        twins = "CASE WHEN COUNT(*) OVER (PARTITION BY line) > 1 THEN 1 ELSE 0 END AS twinned"
        rows = f"SELECT COUNT(*) AS times, {twins} FROM {sampled} GROUP BY line, h"
        found = self._reader.fetch(
            f"SELECT COALESCE(AVG(twinned), 0) AS s FROM ({rows}) AS r WHERE times > 1"
        )
        return float(found["s"].iloc[0])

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
        return self._rows.table.distributions(columns)

    def fingerprint(self) -> int:
        return int(self._hashed["total"].sum())

    def _in_sample(self, hashed: str) -> str:
        return f"{hashed} % {max(self.encoding.n_rows // SAMPLE_ROWS, 1)} = 0"

    def _only(self, rows: Rows) -> Self:
        part = copy(self)
        part._rows, part._root = rows, None
        return part
