"""What differs between engines: how rows stream out, and where column types are found."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import count, islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from treecompile.engines.database_names import name_parts, redact
from treecompile.errors import TreecompileError

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 50_000
ColumnType = Literal["number", "text", "boolean", "date", "other"]
Chunk = tuple[list[str], Sequence[Sequence[Any]]]
Result = TypeVar("Result")

# In order: the first word found in a type's name decides. Containers name their elements' types.
_TYPE_WORDS: tuple[tuple[ColumnType, tuple[str, ...]], ...] = (
    ("other", ("array", "map", "struct", "tuple", "interval", "point", "json")),
    ("text", ("char", "clob", "text", "string", "enum")),
    ("boolean", ("bool",)),
    ("date", ("date", "time")),
    ("number", ("int", "real", "floa", "doub", "dec", "num")),
)


class QueryError(TreecompileError):
    """The engine was reached, and it refused a query."""


def brief(error: Exception, address: str) -> str:
    """A driver's message on one line, without the password."""
    lines = redact(str(error), address).strip().splitlines()
    return lines[0][:400].rstrip(".") if lines else type(error).__name__


def _column_type(name: str) -> ColumnType:
    found = (kind for kind, words in _TYPE_WORDS if any(word in name.lower() for word in words))
    return next(found, "other")


class Database(ABC):
    """An open, read-only connection."""

    dialect: str

    def __init__(self, connection: Any, address: str = "") -> None:
        self.connection, self._address = connection, address

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """A query's whole result."""
        return self._guarded(lambda: self._rows(sql))

    def chunks(self, sql: str) -> Iterator[Chunk]:
        """The result's column names with some of its rows, at least once."""
        stream = self._chunks(sql)
        while chunk := self._guarded(lambda: next(stream, None)):
            yield chunk

    def batches(self, sql: str) -> Iterator[pd.DataFrame]:
        """The result as DataFrames, at least one. Cells keep the types that the engine gave."""
        import pandas as pd

        for names, rows in self.chunks(sql):
            yield pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object)

    def frame(self, sql: str) -> pd.DataFrame:
        """A whole result of numbers and text, by the engine's quickest way."""
        return self._guarded(lambda: self._frame(sql))

    def column_types(self, table: str) -> dict[str, ColumnType]:
        """From the schema, in the table's order. `table` may be `schema.name`."""
        types = self._guarded(lambda: self._type_names(name_parts(table)))
        if not types:
            raise QueryError(f"The database has no table {table!r}. Check --table.")
        return {name: _column_type(type_name) for name, type_name in types.items()}

    def close(self) -> None:
        self.connection.close()

    def _guarded(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except Exception as error:
            # DuckDB takes Ctrl-C for itself, and reports it in these words.
            cause = error.__cause__ or error.__context__
            if isinstance(cause, KeyboardInterrupt) or str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            reason = brief(error, self._address)
        self._recover()
        raise QueryError(f"{self.dialect} says: {reason}. Check the table and its columns.")

    def _recover(self) -> None:  # noqa: B027
        """Make the connection usable after an error."""

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for _, rows in self._chunks(sql) for row in rows]

    def _frame(self, sql: str) -> pd.DataFrame:
        import pandas as pd

        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql)
            return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        with closing(self._cursor()) as cursor:
            cursor.execute(sql)
            yield from _fetched([column[0] for column in cursor.description], cursor.fetchmany)

    def _cursor(self) -> Any:
        return self.connection.cursor()

    @abstractmethod
    def _type_names(self, table: list[str]) -> dict[str, str]:
        """Empty if there is no such table."""


def _fetched(names: list[str], fetch: Callable[[int], Sequence[Sequence[Any]]]) -> Iterator[Chunk]:
    yield names, fetch(BATCH_ROWS)
    while rows := fetch(BATCH_ROWS):
        yield names, rows


def _ticked(table: list[str]) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in table)


class SQLite(Database):
    dialect = "sqlite"

    def _type_names(self, table: list[str]) -> dict[str, str]:
        schema, name = ["main", *table][-2:]
        query = "SELECT name, type FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1"
        declared = self.connection.execute(query, (name, schema)).fetchall()
        return {column: kind or self._stored_type(table, column) for column, kind in declared}

    def _stored_type(self, table: list[str], column: str) -> str:
        """A computed column has no declared type. `text` sorts after `real` and `integer`."""
        kind = f"typeof({_ticked([column])})"
        return self._rows(f"SELECT max(nullif({kind}, 'null')) FROM {_ticked(table)}")[0][0] or ""


class _Ibis(Database):
    def __init__(self, backend: Any, address: str = "") -> None:
        super().__init__(backend.con, address)
        self._backend = backend

    def _type_names(self, table: list[str]) -> dict[str, str]:
        from ibis.common.exceptions import TableNotFound

        catalog, database, name = [None, None, *table][-3:]
        try:
            # Ibis calls a method that DuckDB has deprecated, which no user can help.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                schema = self._backend.get_schema(name, catalog=catalog, database=database)
        except TableNotFound:
            return {}
        return {column: type(kind).__name__ for column, kind in schema.items()}


class DuckDB(_Ibis):
    dialect = "duckdb"

    def _frame(self, sql: str) -> pd.DataFrame:
        return self.connection.execute(sql).df()  # type: ignore[no-any-return]

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        # A cursor would be a new connection, without this one's settings and views.
        result = self.connection.execute(sql)
        yield from _fetched([column[0] for column in result.description], result.fetchmany)


class Postgres(_Ibis):
    """Its queries share one transaction, and so see the tables as they were at the first."""

    dialect = "postgres"
    _cursors = count()

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        # A named cursor streams, but rules out a parallel plan.
        return list(self.connection.execute(sql, prepare=False))

    def _cursor(self) -> Any:
        return self.connection.cursor(f"treecompile_{next(self._cursors)}")

    def _recover(self) -> None:
        with suppress(Exception):
            self.connection.rollback()


class MySQL(_Ibis):
    dialect = "mysql"

    def _cursor(self) -> Any:
        from pymysql.cursors import SSCursor

        return self.connection.cursor(SSCursor)


class ClickHouse(_Ibis):
    dialect = "clickhouse"

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        with self.connection.query_rows_stream(sql) as rows:
            yield from _fetched(list(rows.source.column_names), lambda n: list(islice(rows, n)))


class Chdb(Database):
    """ClickHouse inside this process."""

    dialect = "clickhouse"

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        table = self.connection.query(sql, "ArrowTable")
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
        yield from _fetched(table.column_names, lambda n: list(islice(rows, n)))

    def _type_names(self, table: list[str]) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self._rows(f"DESCRIBE {_ticked(table)}")}


class Spark(Database):
    dialect = "spark"

    def close(self) -> None:
        self.connection.stop()

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self.connection.sql(sql).collect()]

    def _frame(self, sql: str) -> pd.DataFrame:
        # Past 65,536 groups, Spark's default sends each row down a path several times slower.
        settings, key = self.connection.conf, "spark.sql.codegen.aggregate.fastHashMap.capacityBit"
        lent = settings.get(key, None) is None
        try:
            if lent:
                settings.set(key, "20")
            return self.connection.sql(sql).toArrow().to_pandas()  # type: ignore[no-any-return]
        finally:
            if lent:
                settings.unset(key)

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        frame = self.connection.sql(sql)
        rows = frame.toLocalIterator()
        yield from _fetched(frame.columns, lambda n: list(islice(rows, n)))

    def _type_names(self, table: list[str]) -> dict[str, str]:
        return dict(self.connection.table(_ticked(table)).dtypes)
