"""A read-only connection: how rows stream out, and what a table's columns are."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeVar
from weakref import WeakSet

from treecompile.engines.addresses import redact
from treecompile.errors import TreecompileError

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 50_000
ColumnType = Literal["number", "text", "boolean", "date", "other"]
Chunk = tuple[list[str], Sequence[Sequence[Any]]]
Result = TypeVar("Result")

# In order: the first word found in a type's name decides.
_TYPE_WORDS: tuple[tuple[ColumnType, str], ...] = (
    ("other", "array|map|struct|tuple|interval|point|json|range|linestring"),
    ("text", "char|clob|text|string|enum"),
    ("boolean", "bool"),
    ("date", "date|time"),
    ("number", "int|real|floa|doub|dec|num|money|year"),
)


class QueryError(TreecompileError):
    """The engine was reached, and it refused a query."""


class Stored(NamedTuple):
    """How a table holds a column."""

    kind: ColumnType
    plain: bool = False
    """Whether it needs no guard: numbers that cannot be NaN, text that compares exactly."""
    cast: str = "{}"
    """Makes it a type that the engine's operators take."""


def kind_of(type_name: str) -> ColumnType:
    """By the name alone: what follows in brackets may be an enum's labels."""
    name = re.split("[(<]", type_name.lower())[0]
    return next((kind for kind, words in _TYPE_WORDS if re.search(words, name)), "other")


def brief(error: Exception, address: str) -> str:
    """A driver's message on one line, without the password."""
    lines = redact(str(error), address).strip().splitlines()
    return lines[0][:400].rstrip(".") if lines else type(error).__name__


def fetched(names: list[str], fetch: Callable[[int], Sequence[Sequence[Any]]]) -> Iterator[Chunk]:
    yield names, fetch(BATCH_ROWS)
    while rows := fetch(BATCH_ROWS):
        yield names, rows


class Database(ABC):
    """An open, read-only connection."""

    dialect: str

    def __init__(self, connection: Any, address: str = "") -> None:
        self.connection, self._address = connection, address
        self._streams: WeakSet[Iterator[Chunk]] = WeakSet()

    @classmethod
    @abstractmethod
    def open(cls, address: str) -> Self:
        """Connect to a URL or a file."""

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """A query's whole result."""
        return self._guarded(lambda: self._rows(sql))

    def chunks(self, sql: str) -> Iterator[Chunk]:
        """The result's column names with some of its rows, at least once."""
        stream = self._chunks(sql)
        self._streams.add(stream)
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

    def columns(self, table: str) -> dict[str, Stored]:
        """From the schema, in the table's order. `table` may be `schema.name`."""
        if not (columns := self._guarded(lambda: self._columns(table))):
            raise QueryError(f"The database has no table {table!r}. Check its name.")
        return columns

    @contextmanager
    def keeping(self, sql: str) -> Iterator[str | None]:
        """A name for the query's rows, where the engine can hold them and leave nothing behind."""
        yield None

    def close(self) -> None:
        self.connection.close()
        # A half-read result's cursor went with the connection, and would complain when collected.
        for stream in list(self._streams):
            if isinstance(stream, Generator):
                with suppress(Exception):
                    stream.close()

    def _guarded(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except Exception as error:
            # DuckDB takes Ctrl-C for itself, and reports it in these words.
            cause = error.__cause__ or error.__context__
            if isinstance(cause, KeyboardInterrupt) or str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            reason = self._reason(error)
        self._recover()
        raise QueryError(f"{self.dialect} says: {reason}. Check the table and its columns.")

    def _reason(self, error: Exception) -> str:
        return brief(error, self._address)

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
            yield from fetched([column[0] for column in cursor.description], cursor.fetchmany)

    def _cursor(self) -> Any:
        return self.connection.cursor()

    @abstractmethod
    def _columns(self, table: str) -> dict[str, Stored]:
        """Empty, or an error, if there is no such table."""
