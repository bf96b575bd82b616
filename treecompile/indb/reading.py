"""SQL for a table's cells as the learner wants them, and the queries' results as arrays."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import TypeVar

import pandas as pd

from treecompile.columns.schema import Column, Kind
from treecompile.emit.sql.guards import Guard
from treecompile.engines.engine import Counting
from treecompile.engines.registry import ENGINES
from treecompile.errors import TreecompileError
from treecompile.indb.relation import Relation
from treecompile.model.words import listed
from treecompile.notices import logger

Item = TypeVar("Item")
_MOST_COLUMNS = 250
"""In one query. PostgreSQL takes 1,664 expressions in a select list, and SQLite 2,000."""


class TableChanged(TreecompileError):
    def __init__(self) -> None:
        super().__init__(
            "The table changed during training: its counts no longer add up. Train on a snapshot "
            "of it, or while nothing writes to it."
        )


class Reader:
    def __init__(self, relation: Relation, target: str, target_kind: Kind) -> None:
        self.relation, self.dialect = relation, relation.dialect
        self.engine = _counting(self.dialect.name)
        self.target = self.cell(target, target_kind)
        self.labelled = f"FROM {relation.reference} AS t WHERE {self.target} IS NOT NULL"
        self._scans = self._result_bytes = 0

    def cell(self, name: str, kind: Kind) -> str:
        """Exact text or a double, and NULL for a missing value. A boolean is 0 or 1."""
        x, stored = self.relation.column(name), self.relation.stored[name]
        guard = Guard(self.dialect, Column(name, kind), x, stored)
        if kind == "number":
            double = self.engine.double.format(x=stored.cast.format(x))
            return guard.checked(double, number="CAST({x} AS DOUBLE)")
        if kind == "boolean":
            false, true = self.dialect.booleans
            return (
                f"CASE {guard.checked(guard.cell(()))} WHEN {false} THEN 0 WHEN {true} THEN 1 END"
            )
        text = (self.engine.exact_text or self.dialect.guards.exact_text).format(x=x)
        if stored.kind == "number":
            # As a DataFrame's numbers are read as text: 1.0 is 1, and NaN is missing.
            text = (
                f"CASE WHEN {text} LIKE '%.0' THEN SUBSTR({text}, 1, LENGTH({text}) - 2) "
                f"WHEN LOWER({text}) <> 'nan' THEN {text} END"
            )
        return f"NULLIF({text}, '')"

    def literal(self, number: float) -> str:
        if abs(number) == inf:
            return f"({'-' * (number < 0)}{self.engine.infinity})"
        return f"({self.dialect.double(float(number))})"

    def select(self, columns: dict[str, str]) -> str:
        """Named expressions, on the rows that have a target."""
        named = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        return f"SELECT {named} {self.labelled}"

    def fenced(self, query: str) -> str:
        """A subquery whose columns the engine works out once, however often they are used."""
        return f"({query} {self.dialect.fence})"

    def fetch(self, sql: str) -> pd.DataFrame:
        frame = self.relation.database.frame(sql)
        self._scans += 1
        self._result_bytes += int(frame.memory_usage(index=False, deep=True).sum())
        return frame

    def log_scans(self, step: str) -> None:
        """Those since the last step."""
        logger.debug("%s: %d scans, %d bytes returned", step, self._scans, self._result_bytes)
        self._scans = self._result_bytes = 0


def in_batches(columns: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (columns[at : at + _MOST_COLUMNS] for at in range(0, len(columns), _MOST_COLUMNS))


def _counting(dialect: str) -> Counting:
    if counting := ENGINES[dialect].counting:
        return counting
    able = listed((name for name, engine in ENGINES.items() if engine.counting), "and")
    raise TreecompileError(
        f"Training runs inside {able}, but not {dialect}. "
        "Export the table to Parquet or CSV, and train on that."
    )
