"""SQL for a table's cells as the learner wants them, and the queries' results as arrays."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from math import inf
from typing import TypeVar

import pandas as pd

from treecompile.columns.schema import Kind
from treecompile.errors import TreecompileError
from treecompile.indb.engines import find_engine
from treecompile.indb.relation import Relation
from treecompile.indb.rulers import Ruler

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
        self.engine = find_engine(relation.database.dialect)
        self.target = self.cell(target, target_kind)
        self.labelled = f"FROM {relation.reference} AS t WHERE {self.target} IS NOT NULL"
        self.scans = self.result_bytes = 0
        if self.dialect.name == "sqlite":
            relation.database.connection.create_function("treecompile_hash", -1, _hash)

    def cell(self, name: str, kind: Kind) -> str:
        """Exact text or a double, and NULL for a missing value. A boolean is 0 or 1."""
        x, syntax = self.relation.column(name), self.dialect.syntax
        if kind == "number":
            return self.engine.double.format(x=x)
        if kind == "text":
            return f"NULLIF({syntax.fill(kind, 'exact', x)}, '')"
        false, true = (syntax.fill(kind, form, x) for form in ("false", "true"))
        return f"CASE WHEN {false} THEN 0 WHEN {true} THEN 1 END"

    def literal(self, number: float) -> str:
        if abs(number) == inf:
            return f"({'-' * (number < 0)}{self.engine.infinity})"
        return f"({self.dialect.double(float(number))})"

    def bin_of(self, x: str, ruler: Ruler) -> str:
        return ruler.sql(x, self.literal, self.engine.floor)

    def select(self, columns: dict[str, str]) -> str:
        """Named expressions, on the rows that have a target."""
        listed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        return f"SELECT {listed} {self.labelled}"

    def fenced(self, query: str) -> str:
        """A subquery whose columns the engine works out once, however often they are used."""
        return f"({query} {self.dialect.fence})"

    def fetch(self, sql: str) -> pd.DataFrame:
        frame = self.relation.database.frame(sql)
        self.scans += 1
        self.result_bytes += int(frame.memory_usage(index=False, deep=True).sum())
        return frame


def in_batches(columns: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (columns[at : at + _MOST_COLUMNS] for at in range(0, len(columns), _MOST_COLUMNS))


def _hash(*values: object) -> int:
    return int.from_bytes(blake2b(repr(values).encode(), digest_size=7).digest())
