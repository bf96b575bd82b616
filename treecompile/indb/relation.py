"""A table inside an engine, and how to read its columns there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from treecompile.emit.sql.dialect import Dialect
from treecompile.emit.sql.dialects import find_dialect
from treecompile.emit.sql.names import table_reference
from treecompile.engines.database import Database, connect, redact
from treecompile.engines.database_engines import ColumnType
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

    @property
    def dialect(self) -> Dialect:
        return find_dialect(self.database.dialect)

    @property
    def title(self) -> str:
        return f"Table {self.name}" if self.name else "The table"

    @property
    def reference(self) -> str:
        return table_reference(self.table, self.dialect)

    def column(self, name: str) -> str:
        return f"t.{self.dialect.quote(name)}"

    def find(self, names: list[str]) -> list[str]:
        return find_columns(names, list(self.types), self.title)


@contextmanager
def open_relation(data: Any, table: str | None) -> Iterator[Relation]:
    if is_spark_frame(data):
        # A temporary view belongs to the session, and is never stored.
        view = f"treecompile_{uuid4().hex}"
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
    relation = Relation(database, table, name, database.column_types(table))
    check_width(len(relation.types), relation.title)
    return relation
