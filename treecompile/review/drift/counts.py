"""Counts new rows by rule and by each used column's bands."""

from dataclasses import dataclass

import numpy as np

from treecompile.columns.distributions import count_cells
from treecompile.columns.features import FeatureReader
from treecompile.columns.schema import Column
from treecompile.columns.table import Table
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.model.model import Model
from treecompile.model.scores import Array
from treecompile.review.rule_index import RuleIndex


@dataclass
class Counts:
    index: RuleIndex
    by_rule: Array
    cells: dict[str, Array]
    """As `count_cells` gives them."""
    edges: list[tuple[Column, tuple[float, ...]]]
    rows: int = 0

    @staticmethod
    def none(model: Model) -> "Counts":
        known, index = model.training.distributions, RuleIndex(model)
        edges = [(c, known[c.name].edges if c.name in known else ()) for c in model.columns]
        cells = {column.name: np.zeros(2 + len(cuts), np.int64) for column, cuts in edges}
        return Counts(index, np.zeros(len(index.leaves)), cells, edges)

    def add(self, table: Table, rules: Array | None) -> None:
        self.rows += table.n_rows
        self.by_rule += self.index.sums(rules)
        for column, edges in self.edges:
            self.cells[column.name] += count_cells(table.columns[column.name], edges)


def count_source(model: Model, source: Source, spelling: Spelling | None) -> Counts:
    reader, counts = FeatureReader(model.columns, source, spelling), Counts.none(model)
    for frame in frames_without_total(source):
        table = reader.read(frame)
        counts.add(table, model.interpreter.answer(table).rules if model.has_rules else None)
    reader.report()
    return counts
