"""Puts rows in front of an engine: loaded into an embedded one, or inline for a server."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from treecompile.checking.rows import Row
from treecompile.columns.schema import Column
from treecompile.emit.sql.dialect import Dialect
from treecompile.engines.database import Database, connect
from treecompile.errors import TreecompileError, import_extra
from treecompile.model.tree import Category

ROW_NUMBER = "treecompile_row"
Numbered = Sequence[tuple[int, Row]]


class _Engine(NamedTuple):
    null: tuple[str, str, str]
    """A NULL number, text and boolean."""
    nan: str
    """Or the engine's other way to hold a missing number."""
    infinity: str | None
    rows_inline: int = 2000
    parquet: str | None = None
    """Reads the file whose quoted path is `{text}`, or as a name `{name}`."""


def _nulls(*types: str) -> tuple[str, str, str]:
    number, text, boolean = (f"CAST(NULL AS {name})" for name in types)
    return number, text, boolean


ENGINES = {
    "sqlite": _Engine(("NULL",) * 3, "''", "9e999"),
    "duckdb": _Engine(
        _nulls("DOUBLE", "VARCHAR", "BOOLEAN"),
        "'nan'::DOUBLE",
        "'inf'::DOUBLE",
        parquet="read_parquet({text})",
    ),
    "postgres": _Engine(_nulls("float8", "text", "boolean"), "'NaN'::float8", "'Infinity'::float8"),
    "mysql": _Engine(("NULL",) * 3, "NULL", None, rows_inline=500),
    "spark": _Engine(
        _nulls("DOUBLE", "STRING", "BOOLEAN"),
        "double('nan')",
        "double('inf')",
        parquet="parquet.{name}",
    ),
    "clickhouse": _Engine(
        _nulls("Nullable(Float64)", "Nullable(String)", "Nullable(Bool)"),
        "nan",
        "inf",
        rows_inline=500,
        parquet="file({text})",
    ),
}


def can_hold(dialect: Dialect, row: Row) -> bool:
    return bool(ENGINES[dialect.name].infinity) or not (inf in row or -inf in row)


def inline_tables(
    dialect: Dialect, columns: Sequence[Column], rows: Numbered, room: float
) -> Iterator[str]:
    """Subqueries that hold the rows between them, each within `room` bytes if it can be."""
    names = [ROW_NUMBER, *(dialect.quote(column.name) for column in columns)]
    kinds, size = [column.kind for column in columns], ENGINES[dialect.name].rows_inline
    pending = [rows[start : start + size] for start in range(0, len(rows), size)]
    while pending:
        part = pending.pop()
        cells = [[str(at), *map(_literal, [dialect] * len(row), kinds, row)] for at, row in part]
        table = f"({dialect.rows.write(names, cells)})"
        if len(table.encode()) > room and len(part) > 1:
            pending += [part[::2], part[1::2]]
        else:
            yield table


def _literal(dialect: Dialect, kind: str, value: Category | None) -> str:
    engine = ENGINES[dialect.name]
    if value is None:
        return engine.null[("number", "text", "boolean").index(kind)]
    if kind != "number":
        return dialect.label(value)
    if value in (inf, -inf):
        return "-" * (value == -inf) + str(engine.infinity)
    return dialect.double(float(value)) if value == value else engine.nan


@contextmanager
def embedded(
    dialect: Dialect, columns: Sequence[Column], rows: Numbered
) -> Iterator[tuple[Database, str]]:
    """An engine of our own, and a table in it that holds the rows."""
    if dialect.name not in _STARTERS:
        raise TreecompileError(
            f"{dialect.name} SQL runs on a server. Name one with --db "
            f"{dialect.name}://user:password@host/database; a read-only account is enough."
        )
    with (
        connect(_STARTERS[dialect.name]()) as database,
        TemporaryDirectory(prefix="treecompile-") as folder,
    ):
        names = [ROW_NUMBER, *(dialect.quote(column.name) for column in columns)]
        if reader := ENGINES[dialect.name].parquet:
            path = Path(folder, "rows.parquet")
            stored = _write_parquet(path, columns, rows)
            source = reader.format(text=dialect.text(str(path)), name=dialect.quote(str(path)))
            renamed = (f"{a} AS {b}" for a, b in zip(stored, names, strict=True))
            yield database, f"(SELECT {', '.join(renamed)} FROM {source})"
        else:
            yield database, _fill_sqlite(database.connection, names, rows)


def _fill_sqlite(connection: Any, names: list[str], rows: Numbered) -> str:
    connection.execute(f"CREATE TABLE witnesses ({', '.join(names)})")
    cells = ((at, *(value if value == value else "" for value in row)) for at, row in rows)
    connection.executemany(f"INSERT INTO witnesses VALUES ({', '.join('?' * len(names))})", cells)
    return "witnesses"


def _write_parquet(path: Path, columns: Sequence[Column], rows: Numbered) -> list[str]:
    """Gives the names in the file, which are plain enough for any reader."""
    parquet = import_extra("pyarrow.parquet", "parquet", "Verifying this SQL")
    import pyarrow

    types = {"number": pyarrow.float64(), "text": pyarrow.string(), "boolean": pyarrow.bool_()}
    arrays = {"treecompile_number": pyarrow.array([at for at, _ in rows], pyarrow.int64())}
    for place, column in enumerate(columns):
        cells = [row[place] for _, row in rows]
        arrays[f"treecompile_{place}"] = pyarrow.array(cells, types[column.kind])
    parquet.write_table(pyarrow.table(arrays), path)
    return list(arrays)


def _spark() -> object:
    """The session in use, or else a local one that listens only on loopback."""
    sessions = import_extra("pyspark.sql", "spark", "Verifying Spark SQL").SparkSession
    if session := sessions.getActiveSession():
        return session
    local = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    try:
        session = sessions.builder.master("local[1]").config(map=local | quiet).getOrCreate()
    except RuntimeError as error:
        raise TreecompileError(f"Spark did not start: {error} It needs Java 17.") from None
    session.sparkContext.setLogLevel("OFF")
    return session


_STARTERS: dict[str, Callable[[], object]] = {
    "sqlite": lambda: "sqlite://",
    "duckdb": lambda: "duckdb://",
    "spark": _spark,
    "clickhouse": lambda: import_extra("chdb", "clickhouse", "Verifying ClickHouse SQL").connect(),
}
