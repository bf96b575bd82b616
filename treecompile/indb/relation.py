"""A table inside an engine, and how to read its columns there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from treecompile.engines.addresses import redact, temporary_name
from treecompile.engines.connection import ColumnType, Database, Stored
from treecompile.engines.dialect import Dialect
from treecompile.engines.registry import connect, find_engine
from treecompile.errors import TreecompileError
from treecompile.files.names import check_width, find_columns
from treecompile.files.whereabouts import is_spark_frame


@dataclass(frozen=True)
class Relation:
    database: Database
    table: str
    """As the engine knows it."""
    name: str | None
    """As generated SQL should call it."""
    types: dict[str, ColumnType]
    """What training takes each column for."""
    stored: dict[str, Stored]

    @property
    def dialect(self) -> Dialect:
        return find_engine(self.database.dialect).dialect

    @property
    def title(self) -> str:
        return f"Table {self.name}" if self.name else "The table"

    @property
    def reference(self) -> str:
        return self.dialect.table(self.table)

    def column(self, name: str) -> str:
        return f"t.{self.dialect.quote(name)}"

    def find(self, names: list[str]) -> list[str]:
        return find_columns(names, list(self.types), self.title)


@contextmanager
def open_relation(data: Any, table: str | None) -> Iterator[Relation]:
    if is_spark_frame(data):
        # A temporary view belongs to the session, and is never stored.
        view = temporary_name()
        data.createTempView(view)
        try:
            with connect(data.sparkSession) as database:
                yield describe(database, view, table)
        finally:
            with suppress(Exception):
                data.sparkSession.catalog.dropTempView(view)
        return
    if table is None:
        raise TreecompileError(f"{redact(str(data))} is a database. Name a table with --table.")
    with connect(data) as database:
        yield describe(database, table, table)


def describe(database: Database, table: str, name: str | None) -> Relation:
    stored = database.columns(table)
    relation = Relation(database, table, name, {n: s.kind for n, s in stored.items()}, stored)
    check_width(len(relation.types), relation.title)
    return relation
