"""Has a database count its own rows."""

import numpy as np

from treecompile.indb.distributions import count_cells_in, scoring_cell
from treecompile.indb.relation import Relation
from treecompile.indb.scoring import Query
from treecompile.model.model import Model
from treecompile.review.drift.counts import Counts


def count_relation(model: Model, relation: Relation) -> Counts:
    """Only counts leave the engine."""
    counts, query = Counts.none(model), Query(model, relation, proba=False)
    if query.rule_columns:
        keys = ", ".join(map(relation.dialect.quote, query.rule_columns))
        sql = f"SELECT {keys}, COUNT(*) AS n FROM (\n{query.sql}\n) AS t GROUP BY {keys}"
        for batch in relation.database.batches(sql):
            found = batch.to_numpy(np.intp)
            counts.by_rule += counts.index.sums(found[:, :-1], found[:, -1])
    names = relation.find([column.name for column in model.columns])
    cells = [
        (scoring_cell(relation, name, column), column, edges)
        for name, (column, edges) in zip(names, counts.edges, strict=True)
    ]
    counts.rows, counts.cells = count_cells_in(relation, cells)
    return counts
