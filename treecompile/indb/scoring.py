"""Runs a model on a table where it lives."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from treecompile.emit.options import CodeOptions
from treecompile.emit.sql.names import outputs
from treecompile.emit.sql.query import query
from treecompile.emit.sql.source import ScoreTable
from treecompile.indb.relation import Relation
from treecompile.model.model import Model
from treecompile.model.training import Training


@dataclass(frozen=True)
class EngineAnswers:
    labels: NDArray[np.intp]
    """Positions in the model's classes."""
    numbers: NDArray[np.float64]
    """In their place, where the target is a number."""
    rules: NDArray[np.intp] | None
    """A lone tree's; for a scorecard, a column for each tree."""
    probabilities: NDArray[np.float64]


class Query:
    """The model's SQL for one table, with added columns that cannot clash with the table's own.

    Its labels are positions in the model's classes.
    """

    def __init__(self, model: Model, relation: Relation, proba: bool) -> None:
        numbered = replace(model, classes=tuple(range(len(model.classes))), training=Training())
        self.added = outputs(numbered, f"prediction_{uuid4().hex[:8]}")
        self.rule_columns = self.added.rules(model) if model.has_rules else []
        self._model, self._proba, self._relation = model, proba, relation
        options = CodeOptions(proba=proba, rule=model.has_rules, output_column=self.added.label)
        table = ScoreTable(relation.table, relation.stored)
        # Our own connection has the JIT off, and a plain CASE can run in parallel.
        dialect = dataclasses.replace(relation.dialect, uncompiled=None)
        self.sql = query(numbered, dialect, table, options)

    def batches(self) -> Iterator[tuple[pd.DataFrame, EngineAnswers]]:
        """The table's own columns, and the answers for those rows."""
        added, model, first = self.added, self._model, 1
        for frame in self._relation.database.batches(self.sql):
            own = frame.loc[:, ~frame.columns.str.startswith(added.label)]
            numbers = frame[added.label].to_numpy(np.float64)
            rules = frame[self.rule_columns].to_numpy(np.intp)
            answers = EngineAnswers(
                np.zeros(len(frame), np.intp) if model.is_regression else numbers.astype(np.intp),
                numbers,
                None if not model.has_rules else rules if model.ensemble else rules[:, 0],
                frame[added.probabilities * self._proba].to_numpy(np.float64),
            )
            yield own.set_axis(pd.RangeIndex(first, first := first + len(own))), answers
