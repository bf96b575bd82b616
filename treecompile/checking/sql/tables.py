"""Puts rows in front of an engine: loaded into an embedded one, or inline for a server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow
from pyarrow import parquet

from treecompile.checking.rows import Row
from treecompile.columns.schema import KINDS, Column
from treecompile.engines.connection import Database
from treecompile.engines.dialect import Dialect
from treecompile.engines.engine import Checking
from treecompile.engines.registry import ENGINES, connect
from treecompile.errors import TreecompileError
from treecompile.model.tree import Category
from treecompile.model.words import listed

ROW_NUMBER = "treecompile_row"
Numbered = Sequence[tuple[int, Row]]


def checking_of(dialect: Dialect) -> Checking:
    if checking := ENGINES[dialect.name].checking:
        return checking
    able = listed((name for name, engine in ENGINES.items() if engine.checking), "and")
    raise TreecompileError(
        f"verify cannot run {dialect.name} SQL, only {able}. Compare the query's result with that "
        "of `treecompile predict` on the same rows."
    )


def inline_tables(
    dialect: Dialect, columns: Sequence[Column], rows: Numbered, room: float
) -> Iterator[str]:
    """Subqueries that hold the rows between them, each within `room` bytes if it can be."""
    names = [ROW_NUMBER, *(dialect.quote(column.name) for column in columns)]
    kinds, size = [column.kind for column in columns], checking_of(dialect).rows_inline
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
    engine = checking_of(dialect)
    if value is None:
        return f"CAST(NULL AS {engine.types[KINDS.index(kind)]})" if engine.types else "NULL"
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
    engine = checking_of(dialect)
    if not engine.embedded:
        raise TreecompileError(
            f"{dialect.name} SQL runs on a server. Name one with --db "
            f"{dialect.name}://user:password@host/database; a read-only account is enough."
        )
    with (
        connect(engine.embedded()) as database,
        TemporaryDirectory(prefix="treecompile-") as folder,
    ):
        names = [ROW_NUMBER, *(dialect.quote(column.name) for column in columns)]
        if engine.parquet:
            path = Path(folder, "rows.parquet")
            stored = _write_parquet(path, columns, rows)
            source = engine.parquet.format(
                text=dialect.text(str(path)), name=dialect.quote(str(path))
            )
            renamed = (f"{a} AS {b}" for a, b in zip(stored, names, strict=True))
            yield database, f"(SELECT {', '.join(renamed)} FROM {source})"
        else:
            yield database, _inserted(database.connection, names, rows)


def _inserted(connection: Any, names: list[str], rows: Numbered) -> str:
    connection.execute(f"CREATE TABLE witnesses ({', '.join(names)})")
    cells = ((at, *(value if value == value else "" for value in row)) for at, row in rows)
    connection.executemany(f"INSERT INTO witnesses VALUES ({', '.join('?' * len(names))})", cells)
    return "witnesses"


def _write_parquet(path: Path, columns: Sequence[Column], rows: Numbered) -> list[str]:
    """Gives the names in the file, which are plain enough for any reader."""
    types = {"number": pyarrow.float64(), "text": pyarrow.string(), "boolean": pyarrow.bool_()}
    arrays = {"treecompile_number": pyarrow.array([at for at, _ in rows], pyarrow.int64())}
    for place, column in enumerate(columns):
        cells = [row[place] for _, row in rows]
        arrays[f"treecompile_{place}"] = pyarrow.array(cells, types[column.kind])
    parquet.write_table(pyarrow.table(arrays), path)
    return list(arrays)
