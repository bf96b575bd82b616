"""Spark: a session of the user's, or one through Spark Connect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from treecompile.engines import literals
from treecompile.engines.addresses import temporary_name
from treecompile.engines.connection import Chunk, Database, Stored, fetched, kind_of
from treecompile.engines.dialect import Dialect, Guards
from treecompile.engines.engine import Checking, Counting, Engine
from treecompile.errors import TreecompileError, import_extra

if TYPE_CHECKING:
    import pandas as pd


def _text(text: str) -> str:
    """Spark expands `${name}` even inside a literal."""
    return literals.escaped("'", "\\u{:04x}")(text).replace("${", "$\\{")


def _threshold(number: float) -> str:
    """Beside an integer, Spark casts a column of text to integers, which drops its fractions."""
    text = literals.widening(number)
    return text if "." in text or "e" in text else f"{text}.0"


DIALECT = Dialect(
    "spark",
    literals.BACKTICKS,
    _text,
    literals.with_exponent,
    _threshold,
    Guards(
        exact_text="string(encode({x}, 'UTF-8'))",
        stored_number="CASE WHEN typeof({x}) NOT LIKE 'string%' THEN try_cast({x} AS DOUBLE) END",
        stored_nan="double('NaN')",
        without_nan="CASE WHEN NOT isnan({x}) THEN {x} END",
        # Outside ANSI mode, a failed cast is NULL.
        refusals={
            "number": "typeof({x}) LIKE 'string%' AND try_cast({x} AS DOUBLE) IS NULL\n"
            "AND string({x}) <> ''\n"
            "AND raise_error(concat('Column ', {name}, ' holds ', {x}, ', not a number')) IS NULL"
        },
    ),
    lateral="CROSS JOIN LATERAL (\n  SELECT{cells}\n) AS c",
    max_terms=200,
    max_comparisons=15_500,
    max_case=3100,
)


class Spark(Database):
    dialect = DIALECT.name

    @classmethod
    def open(cls, address: str) -> Self:
        return cls(_sessions("Spark Connect").builder.remote(address).create(), address)

    @contextmanager
    def keeping(self, sql: str) -> Iterator[str | None]:
        name, rows = temporary_name(), self._guarded(lambda: self.connection.sql(sql))
        try:
            rows.cache().createTempView(name)
            yield name
        finally:
            with suppress(Exception):
                rows.unpersist(blocking=True)
                self.connection.catalog.dropTempView(name)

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
        yield from fetched(frame.columns, lambda n: list(islice(rows, n)))

    def _columns(self, table: str) -> dict[str, Stored]:
        return {
            name: Stored(kind_of(kind), plain=kind not in ("float", "double") and " " not in kind)
            for name, kind in self.connection.table(DIALECT.table(table)).dtypes
        }


def _sessions(purpose: str) -> Any:
    return import_extra("pyspark.sql", "spark", purpose).SparkSession


def _local_session() -> object:
    """The session in use, or else a local one that listens only on loopback."""
    sessions = _sessions("Verifying Spark SQL")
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


def _unpivot(columns: Mapping[str, Sequence[str]], kept: Sequence[str], source: str) -> str:
    rows = [
        ", ".join(f"'{name}', {cell}" for name, cell in zip(columns, row, strict=True))
        for row in zip(*columns.values(), strict=True)
    ]
    spread = f"inline(array({', '.join(f'named_struct({row})' for row in rows)}))"
    if len(columns) == 1:
        ((name, cells),) = columns.items()
        spread = f"explode(array({', '.join(cells)})) AS {name}"
    return f"SELECT {', '.join([spread, *kept])} FROM ({source}) AS wide"


ENGINE = Engine(
    DIALECT,
    Spark,
    schemes=("sc",),
    session=("pyspark", Spark),
    checking=Checking(
        types=("DOUBLE", "STRING", "BOOLEAN"),
        nan="double('NaN')",
        infinity="double('inf')",
        embedded=_local_session,
        parquet="parquet.{name}",
    ),
    counting=Counting(
        double="nanvl(CAST({x} AS DOUBLE), NULL)",
        floor="CAST({} AS INT)",
        hash="xxhash64({})",
        seconds="CAST(TRY_CAST({} AS TIMESTAMP) AS DOUBLE)",
        infinity="CAST('Infinity' AS DOUBLE)",
        position="pmod(INT(array_position(array({words}), {x})) - 1, {absent}) + 1",
        exact_text="CAST({x} AS STRING COLLATE UTF8_BINARY)",
        unpivot=_unpivot,
        # A call that Spark generates no code for, though it never runs, keeps the CASE out of the
        # counting loop. That then stays the same from level to level, and short enough for the JIT.
        route="IF(spark_partition_id() < 0, zip_with(array(0), array(0), (a, b) -> a)[0], {})",
        max_nodes=500,
    ),
)
