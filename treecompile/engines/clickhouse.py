"""ClickHouse: a server over HTTP, or chdb inside this process."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Self

from treecompile.engines import literals
from treecompile.engines.addresses import server_url
from treecompile.engines.connection import Chunk, Database, Stored, fetched, kind_of
from treecompile.engines.dialect import Dialect, Guards, InlineRows
from treecompile.engines.engine import Checking, Engine
from treecompile.errors import import_extra

_QUOTE = literals.escaped('"')

DIALECT = Dialect(
    "clickhouse",
    _QUOTE,
    literals.escaped("'"),
    # With many classes, the table of probabilities must be brief to fit in a query.
    lambda number: literals.decimal(number) if number else "0",
    literals.exact,
    Guards(
        exact_text="toString({x})",
        stored_number="multiIf(match(toTypeName({x}), 'String|Enum'), NULL,\n"
        "{x} != {x}, inf, accurateCastOrNull({x}, 'Float64'))",
        # CASE never matches NaN.
        stored_nan="inf",
        without_nan="if({x} = {x}, {x}, NULL)",
    ),
    lateral="WITH{cells}",
    lateral_place="before",
    # An alias would hide the table's own column of that name.
    lateral_cell=("{cell} AS {prefixed}", "{prefixed}"),
    rows=InlineRows("SELECT {renamed} FROM values(\n{rows}\n)", comma=",", position="c"),
    names_ignore_case=False,
    max_terms=200,
    max_bytes=256 * 2**10,
    max_comparisons=7000,
)


class ClickHouse(Database):
    dialect = DIALECT.name

    @classmethod
    def open(cls, address: str) -> Self:
        driver = import_extra("clickhouse_connect", "clickhouse", "A clickhouse database")
        return cls(driver.get_client(dsn=server_url(address, "clickhouse")), address)

    def _chunks(self, sql: str) -> Iterator[Chunk]:
        with self.connection.query_rows_stream(sql) as rows:
            yield from fetched(list(rows.source.column_names), lambda n: list(islice(rows, n)))

    def _columns(self, table: str) -> dict[str, Stored]:
        found = {}
        for name, type_name, *_ in self._rows(f"DESCRIBE {DIALECT.table(table)}"):
            inner = re.sub(r"^(LowCardinality\(|Nullable\()*", "", type_name)
            plain = inner.startswith(("Int", "UInt", "Decimal", "Bool", "String"))
            found[name] = Stored(kind_of(inner), plain)
        return found


class Chdb(ClickHouse):
    def _chunks(self, sql: str) -> Iterator[Chunk]:
        parquet = import_extra("pyarrow.parquet", "clickhouse", "Querying chdb")
        # Arrow's own format would hold an enum's numbers. Parquet holds its labels, as bytes.
        table = parquet.ParquetFile(BytesIO(self.connection.query(sql, "Parquet").bytes())).read()
        columns = (cells.cast("string") if cells.type == "binary" else cells for cells in table)
        rows = zip(*(cells.to_pylist() for cells in columns), strict=True)
        yield from fetched(table.column_names, lambda n: list(islice(rows, n)))


ENGINE = Engine(
    DIALECT,
    ClickHouse,
    schemes=("clickhouse",),
    session=("chdb", Chdb),
    checking=Checking(
        types=("Nullable(Float64)", "Nullable(String)", "Nullable(Bool)"),
        nan="nan",
        infinity="inf",
        rows_inline=500,
        embedded=lambda: import_extra("chdb", "clickhouse", "Verifying ClickHouse SQL").connect(),
        parquet="file({text})",
    ),
)
