"""Read-only connections to databases."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from urllib.parse import quote

from treecompile.engines import database_engines as engines
from treecompile.engines.database_engines import Database, QueryError
from treecompile.engines.database_names import dialect_of, is_database, location, redact
from treecompile.errors import TreecompileError, import_extra

__all__ = ["Database", "QueryError", "connect", "dialect_of", "is_database", "redact"]

# A user and a password, and not a host and a port that are followed by `?option=a@b`.
_ACCOUNT = re.compile(r"^([^:/]*:)(?!\d+/[^@]*\?)(.*)(?=@)")


@contextmanager
def connect(source: Any) -> Iterator[Database]:
    """Open a URL or a database file, or borrow a Spark or chdb session, which stays open.

    `duckdb://` and `sqlite://` alone are empty databases in memory.
    """
    dialect = dialect_of(source)
    if not isinstance(source, str | PathLike):
        yield (engines.Spark if dialect == "spark" else engines.Chdb)(source)
        return
    address = fspath(source)
    try:
        opened: Database | str = _OPENERS[dialect](address)
    except TreecompileError:
        raise
    except Exception as error:
        opened = engines.brief(error, address)
    # Raised out here, so that the driver's error, which may hold the password, is not chained.
    if isinstance(opened, str):
        raise TreecompileError(
            f"Cannot open {redact(address)}: {opened}. Check the address, the account, and that "
            "the database is running."
        )
    try:
        yield opened
    finally:
        with suppress(Exception):
            opened.close()


def _file(address: str) -> Path | None:
    """The engines would create a file that is not there."""
    if not (name := location(address)):
        return None
    if not Path(name).is_file():
        raise TreecompileError(f"There is no database file {redact(name)}. Check the path.")
    return Path(name).absolute()


def _ibis(dialect: str, driver: str) -> Any:
    purpose = f"A {dialect} database"
    import_extra(driver, dialect, purpose)
    return import_extra("ibis", dialect, purpose)


def _server(ibis: Any, dialect: str, address: str, **options: object) -> Any:
    # Ibis would misread a password's +, /, ? or #.
    place = _ACCOUNT.sub(lambda found: found[1] + quote(found[2], safe="%"), location(address))
    # It also warns of time zones, which no model reads.
    with warnings.catch_warnings(action="ignore"):
        return ibis.connect(f"{dialect}://{place}", **options)


def _sqlite(address: str) -> Database:
    # Ibis can open SQLite only for writing, and adds functions that the user's engine lacks.
    import sqlite3

    path = _file(address)
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro" if path else ":memory:", uri=True)
    connection.execute("PRAGMA schema_version")  # fails on a file that is no database
    return engines.SQLite(connection)


def _duckdb(address: str) -> Database:
    path = _file(address)
    backend = _ibis("duckdb", "duckdb").duckdb.connect(path or ":memory:", read_only=bool(path))
    backend.con.execute("SET enable_progress_bar = false")
    return engines.DuckDB(backend)


def _postgres(address: str) -> Database:
    backend = _server(_ibis("postgres", "psycopg"), "postgres", address, connect_timeout=20)
    # Compiling a large CASE takes longer than running it.
    backend.con.execute("SET jit = off")
    backend.con.execute("SET default_transaction_read_only = on")
    backend.con.execute("SET default_transaction_isolation = 'repeatable read'")
    backend.con.autocommit = False
    return engines.Postgres(backend, address)


def _mysql(address: str) -> Database:
    # Ibis asks for mysqlclient, which needs a compiler to install. PyMySQL stands in for it.
    if "MySQLdb" not in sys.modules:
        import_extra("pymysql", "mysql", "A mysql database").install_as_MySQLdb()
    backend = _server(_ibis("mysql", "MySQLdb"), "mysql", address, charset="utf8mb4")
    backend.con.cursor().execute("SET SESSION TRANSACTION READ ONLY")
    return engines.MySQL(backend, address)


def _clickhouse(address: str) -> Database:
    ibis = _ibis("clickhouse", "clickhouse_connect")
    return engines.ClickHouse(_server(ibis, "clickhouse", address), address)


def _spark(address: str) -> Database:
    # Not through Ibis, which changes the settings of a session.
    sessions = import_extra("pyspark.sql", "spark", "Spark Connect").SparkSession
    return engines.Spark(sessions.builder.remote(address).create(), address)


_OPENERS: dict[str, Callable[[str], Database]] = {
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "postgres": _postgres,
    "mysql": _mysql,
    "clickhouse": _clickhouse,
    "spark": _spark,
}
