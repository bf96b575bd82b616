"""The database's side of `columns/distributions.py`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import Column
from treecompile.emit.branches import Test
from treecompile.emit.sql.guards import Guard
from treecompile.engines.dialect import Dialect
from treecompile.indb.relation import Relation

_MOST_COLUMNS = 100
"""In one query, each with a dozen sums."""

Cells = Sequence[tuple[str, Column, tuple[float, ...]]]
"""For each column: SQL for its cell, the column, and its edges."""


def scoring_cell(relation: Relation, name: str, column: Column) -> str:
    """The cell as generated SQL reads it, and NULL where it is missing."""
    guard = Guard(relation.dialect, column, relation.column(name), relation.stored[name])
    return guard.checked(guard.cell([Test(column, "not_in", column.categories, True)]))


def count_cells_in(
    relation: Relation, cells: Cells, source: str | None = None
) -> tuple[int, dict[str, NDArray[np.int64]]]:
    """The rows of the table or of a subquery, and for each column what `count_cells` gives."""
    rows, counts, dialect = 0, {}, relation.dialect
    for start in range(0, len(cells) or 1, _MOST_COLUMNS):
        batch = cells[start : start + _MOST_COLUMNS]
        tests = [_tests(dialect, f"x{at}", *each[1:]) for at, each in enumerate(batch)]
        sums = [f"SUM(CASE WHEN {test} THEN 1 ELSE 0 END)" for each in tests for test in each]
        named = ["1 AS one", *(f"{sql} AS x{at}" for at, (sql, _, _) in enumerate(batch))]
        listed = ", ".join(f"{sql} AS n{at}" for at, sql in enumerate(["COUNT(*)", *sums]))
        ((rows, *found),) = relation.database.rows(
            f"SELECT {listed} FROM (SELECT {', '.join(named)} "
            f"FROM {source or relation.reference} AS t {dialect.fence}) AS c"
        )
        totals = (int(total or 0) for total in found)
        for (_, column, _), each in zip(batch, tests, strict=True):
            counts[column.name] = np.fromiter(totals, np.int64, len(each))
    return int(rows), counts


def _tests(dialect: Dialect, x: str, column: Column, edges: tuple[float, ...]) -> list[str]:
    category = dialect.category or dialect.text
    blanks = ", ".join(map(category, column.blanks))
    known = ", ".join(map(category, (*column.categories, *column.spellings)))
    return [
        f"{x} IS NULL" + f" OR {x} IN ({blanks})" * bool(blanks),
        f"{x} NOT IN ({known})" if column.categories else "1 = 0",
        *(f"{x} <= {dialect.threshold(edge)}" for edge in edges),
    ]
