"""DuckDB."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from treecompile.engines import literals
from treecompile.engines.addresses import database_file, temporary_name
from treecompile.engines.connection import Chunk, Database, Stored, fetched, kind_of
from treecompile.engines.dialect import Dialect, Guards
from treecompile.engines.engine import Checking, Counting, Engine
from treecompile.errors import import_extra

if TYPE_CHECKING:
    import pandas as pd

DIALECT = Dialect(
    "duckdb",
    literals.QUOTES,
    literals.spliced("chr({})"),
    literals.with_exponent,
    literals.widening,
    Guards(
        exact_text="{x}::VARCHAR COLLATE C",
        stored_number="CASE WHEN typeof({x}) <> 'VARCHAR' THEN TRY_CAST({x} AS DOUBLE) END",
        stored_nan="'NaN'::DOUBLE",
        without_nan="CASE WHEN NOT isnan({x}) THEN {x} END",
    ),
    # Before DuckDB 2, a lateral join is a real one: several times as slow, and it reorders rows.
    lateral="FROM (\n  SELECT\n    t.*,{cells}\n  FROM {table} AS t\n) AS t",
    lateral_place="instead",
    lateral_cell=("{cell} AS {prefixed}", "{prefixed}"),
    indexes_lists=True,
    excludes=True,
    # It takes far longer sums, but its time to plan one grows with the square of the length.
    max_terms=40,
)


class DuckDB(Database):
    dialect = DIALECT.name
    _is_own = False

    @classmethod
    def open(cls, address: str) -> Self:
        driver, path = import_extra("duckdb", "duckdb", "A duckdb database"), database_file(address)
        connection = driver.connect(str(path or ":memory:"), read_only=bool(path))
        connection.execute("SET enable_progress_bar = false")
        database = cls(connection)
        database._is_own = not path
        return database

    @contextmanager
    def keeping(self, sql: str) -> Iterator[str | None]:
        """Only in a database that this process made for itself."""
        if not self._is_own:
            yield None
            return
        self.rows(f"CREATE TEMP TABLE {(name := temporary_name())} AS {sql}")
        try:
            yield name
        finally:
            self.rows(f"DROP TABLE {name}")

    def _frame(self, sql: str) -> pd.DataFrame:
        return self.connection.execute(sql).df()  # type: ignore[no-any-return]

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        # A cursor would be a new connection, without this one's settings and views.
        result = self.connection.execute(sql)
        yield from fetched([column[0] for column in result.description], result.fetchmany)

    def _columns(self, table: str) -> dict[str, Stored]:
        reference = DIALECT.table(table)
        types = {name: kind for name, kind, *_ in self._rows(f"DESCRIBE SELECT * FROM {reference}")}
        exact = self._exact([name for name in types if types[name] == "VARCHAR"], reference)
        found = {}
        for name, type_name in types.items():
            kind = "other" if type_name.endswith("]") else kind_of(type_name)
            plain = name in exact if kind == "text" else type_name not in ("FLOAT", "DOUBLE")
            found[name] = Stored(kind, plain)
        return found

    def _exact(self, names: list[str], reference: str) -> set[str]:
        """The schema does not show a collation, so each column is given a value to compare."""
        if not names:
            return set()
        quoted = [DIALECT.quote(name) for name in names]
        tests = ", ".join(f"{name} IN ('Á', 'a', 'a' || chr(769))" for name in quoted)
        none = f"SELECT {', '.join(quoted)} FROM {reference} WHERE false"
        one = ", ".join(["'á'"] * len(names))
        [loose] = self._rows(f"SELECT {tests} FROM ({none} UNION ALL SELECT {one})")
        return {name for name, is_loose in zip(names, loose, strict=True) if not is_loose}


ENGINE = Engine(
    DIALECT,
    DuckDB,
    schemes=("duckdb",),
    suffixes=(".duckdb",),
    signature=(8, b"DUCK"),
    checking=Checking(
        types=("DOUBLE", "VARCHAR", "BOOLEAN"),
        nan="'NaN'::DOUBLE",
        infinity="'inf'::DOUBLE",
        embedded=lambda: "duckdb://",
        parquet="read_parquet({text})",
    ),
    counting=Counting(
        double="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
        floor="CAST(FLOOR({}) AS INTEGER)",
        hash="CAST(hash({}) >> 1 AS BIGINT)",
        seconds="epoch(TRY_CAST({} AS TIMESTAMP))",
        infinity="CAST('Infinity' AS DOUBLE)",
        position="COALESCE(list_position([{words}], {x}), {absent})",
    ),
)
