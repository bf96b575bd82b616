"""Runs a model on a table where it lives."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from treecompile.emit.sql.names import outputs
from treecompile.emit.sql.query import to_sql
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.indb.relation import Relation
from treecompile.model.model import Model
from treecompile.model.training import Training
from treecompile.model.tree import Leaf


@dataclass(frozen=True)
class EngineAnswers:
    labels: NDArray[np.intp]
    """Positions in the model's classes."""
    rules: NDArray[np.intp] | None
    probabilities: NDArray[np.float64]


class Query:
    """The model's SQL for one table, with added columns that cannot clash with the table's own."""

    def __init__(self, model: Model, relation: Relation, proba: bool) -> None:
        names = relation.find([column.name for column in model.columns])
        model = _renamed(model, dict(zip((c.name for c in model.columns), names, strict=True)))
        _check_types(model, relation)
        numbered = replace(model, classes=tuple(range(len(model.classes))), training=Training())
        self.added = outputs(numbered, f"prediction_{uuid4().hex[:8]}")
        self.has_rules, self._proba, self._relation = not model.ensemble, proba, relation
        self.sql = to_sql(
            numbered,
            relation.dialect.name,
            table=relation.table,
            proba=proba,
            rule=self.has_rules,
            output_column=self.added.label,
        )

    def batches(self) -> Iterator[tuple[pd.DataFrame, EngineAnswers]]:
        """The table's own columns, and the answers for those rows."""
        added, first = self.added, 1
        for frame in self._relation.database.batches(self.sql):
            own = frame.loc[:, ~frame.columns.str.startswith(added.label)]
            answers = EngineAnswers(
                frame[added.label].to_numpy(np.intp),
                frame[added.rule].to_numpy(np.intp) if self.has_rules else None,
                frame[added.probabilities * self._proba].to_numpy(np.float64),
            )
            yield own.set_axis(pd.RangeIndex(first, first := first + len(own))), answers

    def tally(self, target: str) -> pd.DataFrame:
        """Rows by rule (0 in an ensemble), predicted position and true label."""
        relation = self._relation
        truth = relation.column(target)
        if relation.types[target] == "text":
            truth = relation.dialect.syntax.fill("text", "exact", truth)
        keys = [truth, self.added.label, *[self.added.rule] * self.has_rules]
        listed = ", ".join(keys)
        rows = relation.database.rows(
            f"SELECT {listed}, COUNT(*) FROM (\n{self.sql}\n) AS t GROUP BY {listed}"
        )
        counts = [(row[2] if self.has_rules else 0, row[1], row[0], row[-1]) for row in rows]
        return pd.DataFrame(counts, columns=["rule", "predicted", "true", "rows"], dtype=object)


def _renamed(model: Model, names: dict[str, str]) -> Model:
    """The model with its columns spelt as the table spells them."""
    trees = [
        replace(
            tree,
            nodes=tuple(
                node if isinstance(node, Leaf) else replace(node, column=names[node.column])
                for node in tree.nodes
            ),
        )
        for tree in model.trees
    ]
    columns = tuple(replace(column, name=names[column.name]) for column in model.columns)
    return replace(model, trees=tuple(trees), columns=columns)


def _check_types(model: Model, relation: Relation) -> None:
    # SQLite compares numbers that its CSV import stored as text correctly.
    for column in model.columns if relation.dialect.name != "sqlite" else ():
        found = relation.types[column.name]
        if column.kind == "number" and found in ("text", "date"):
            raise TreecompileError(
                f"{relation.title} has {quoted(column.name)} as {found}, but the model needs a "
                "number there. Score a view that casts it."
            )
