"""The list of engines, and the one that a name, URL, file or session stands for."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from treecompile.engines import (
    bigquery,
    clickhouse,
    duckdb,
    mysql,
    postgres,
    snowflake,
    spark,
    sqlite,
    tsql,
)
from treecompile.engines.addresses import URL, redact
from treecompile.engines.connection import Database, brief
from treecompile.engines.engine import Engine
from treecompile.errors import TreecompileError

_MODULES = (sqlite, duckdb, postgres, mysql, spark, clickhouse, tsql, bigquery, snowflake)
ENGINES: dict[str, Engine] = {module.ENGINE.dialect.name: module.ENGINE for module in _MODULES}

_SCHEMES = {scheme: name for name, engine in ENGINES.items() for scheme in engine.schemes}
_SUFFIXES = {suffix: name for name, engine in ENGINES.items() for suffix in engine.suffixes}
_SESSIONS = {engine.session[0]: name for name, engine in ENGINES.items() if engine.session}


def find_engine(name: str) -> Engine:
    if name not in ENGINES:
        raise TreecompileError(f"There is no SQL dialect {name!r}. Use {', '.join(ENGINES)}.")
    return ENGINES[name]


def is_database(data: object) -> bool:
    """Whether `data` is a database's URL or file."""
    if not isinstance(data, str | PathLike):
        return False
    if url := URL.match(fspath(data)):
        return url["scheme"].lower() in _SCHEMES
    return Path(data).suffix.lower() in _SUFFIXES


def is_session(data: object) -> bool:
    """Whether `data` is a Spark or chdb session, and not one of their tables."""
    return _package(data) in _SESSIONS and "DataFrame" not in type(data).__name__


def dialect_of(data: object) -> str:
    """The SQL dialect of a database's URL or file, or of a Spark or chdb session."""
    if _package(data) in _SESSIONS:
        return _SESSIONS[_package(data)]
    if not is_database(data):
        raise TreecompileError(
            f"{redact(str(data))} is not a database that treecompile can reach. Give a "
            f"{', '.join(_SUFFIXES)} file, or a URL that starts with {'://, '.join(_SCHEMES)}://."
        )
    if url := URL.match(str(data)):
        return _SCHEMES[url["scheme"].lower()]
    path = Path(str(data))
    with suppress(OSError), path.open("rb") as file:
        start = file.read(64)
        for name, engine in ENGINES.items():
            if engine.signature and start.startswith(engine.signature[1], engine.signature[0]):
                return name
    return _SUFFIXES[path.suffix.lower()]


@contextmanager
def connect(source: Any) -> Iterator[Database]:
    """Open a URL or a database file, or borrow a Spark or chdb session, which stays open.

    `duckdb://` and `sqlite://` alone are empty databases in memory.
    """
    engine = ENGINES[dialect_of(source)]
    if engine.session and not isinstance(source, str | PathLike):
        yield engine.session[1](source)
        return
    assert engine.database
    address = fspath(source)
    try:
        opened: Database | str = engine.database.open(address)
    except TreecompileError:
        raise
    except Exception as error:
        opened = brief(error, address)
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


def _package(data: object) -> str:
    return type(data).__module__.partition(".")[0]
