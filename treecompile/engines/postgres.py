"""PostgreSQL."""

import os
from contextlib import suppress
from itertools import count
from typing import Any, Self

from treecompile.engines import literals
from treecompile.engines.addresses import server_url
from treecompile.engines.connection import ColumnType, Database, Stored
from treecompile.engines.dialect import Dialect, Guards
from treecompile.engines.engine import Checking, Counting, Engine
from treecompile.errors import import_extra

DIALECT = Dialect(
    "postgres",
    literals.QUOTES,
    literals.spliced("chr({})"),
    lambda number: f"{literals.decimal(number)}::float8",
    literals.exact,
    Guards(
        exact_text='{x}::text COLLATE "C"',
        # COALESCE gives a domain's base type.
        stored_number="CASE WHEN pg_typeof(COALESCE({x}, NULL))\n"
        "= ANY ('{{bool, int2, int4, int8, float4, float8, numeric}}'::regtype[])\n"
        "THEN replace(replace({x}::text, 'true', '1'), 'false', '0')::float8 END",
        stored_nan="'NaN'::float8",
        without_nan="CASE WHEN {x} <> 'NaN'::float8 THEN {x} END",
    ),
    lateral="CROSS JOIN LATERAL (\n  SELECT{cells}\n) AS c",
    # A list of two rows stays a list, whose cost the planner does not count. The subquery has it
    # prepared once, and not for every row. As a join, it would be memoized at great cost.
    uncompiled=(
        "(\n  SELECT column1 FROM (VALUES (\n    ",
        ",\n    1 IN (SELECT 1)\n  ), (NULL, NULL)) AS v LIMIT 1\n)",
    ),
    notes={
        r"(?s)\A(?!.*VALUES \()(?>.*?WHEN){100}": "This is much faster after SET jit = off.",
        r"COALESCE\('1'": "Dividing money by 1 makes it a number.",
        r"1 IN \(SELECT 1\)": "VALUES hides the CASE from the JIT, which is slow to compile it.",
    },
    fence="OFFSET 0",
    names_ignore_case=False,
)

_KINDS: dict[str, ColumnType] = {"N": "number", "S": "text", "E": "text", "B": "boolean"}
_KINDS["D"] = "date"
_PLAIN = {"int2", "int4", "int8", "money", "bool", "text", "varchar"}


class Postgres(Database):
    """Its queries share one transaction, and so see the tables as they were at the first."""

    dialect = DIALECT.name
    _cursors = count()

    @classmethod
    def open(cls, address: str) -> Self:
        driver = import_extra("psycopg", "postgres", "A postgres database")
        url = server_url(address, "postgresql")
        has_timeout = "connect_timeout=" in url or "PGCONNECT_TIMEOUT" in os.environ
        timeout = {} if has_timeout else {"connect_timeout": 20}
        connection = driver.connect(url, autocommit=True, client_encoding="utf8", **timeout)
        # Compiling a large CASE takes longer than running it.
        connection.execute("SET jit = off")
        connection.execute("SET default_transaction_read_only = on")
        connection.execute("SET default_transaction_isolation = 'repeatable read'")
        connection.autocommit = False
        for name in ("date", "timestamp", "timestamptz"):
            _keep_as_text_if_out_of_range(driver, connection.adapters, name)
        return cls(connection, address)

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        # A named cursor streams, but rules out a parallel plan.
        return list(self.connection.execute(sql, prepare=False))

    def _cursor(self) -> Any:
        return self.connection.cursor(f"treecompile_{next(self._cursors)}")

    def _recover(self) -> None:
        with suppress(Exception):
            self.connection.rollback()

    def _columns(self, table: str) -> dict[str, Stored]:
        # A result describes a domain by its base type.
        reference, ask = DIALECT.table(table), self.connection.execute
        columns = ask(f"SELECT * FROM {reference} LIMIT 0").description
        known = "SELECT oid, typname, typcategory FROM pg_type WHERE oid = ANY (%s)"
        types = {oid: rest for oid, *rest in ask(known, [[each.type_code for each in columns]])}
        collated = (
            "SELECT attname FROM pg_attribute JOIN pg_collation AS c ON c.oid = attcollation "
            "WHERE attrelid = to_regclass(%s) AND NOT collisdeterministic"
        )
        loose = {name for (name,) in ask(collated, [reference])}
        found = {}
        for column in columns:
            type_name, category = types[column.type_code]
            plain = type_name in _PLAIN and column.name not in loose
            # One of its own type makes money a number, and changes no other number.
            cast = "({0} / COALESCE('1', {0}))" if type_name == "money" else "{}"
            found[column.name] = Stored(_KINDS.get(category, "other"), plain, cast)
        return found


def _keep_as_text_if_out_of_range(driver: Any, adapters: Any, type_name: str) -> None:
    """Python has no date for 'infinity', or for a year before 1 or after 9999."""
    strict = adapters.get_loader(adapters.types[type_name].oid, driver.pq.Format.TEXT)

    class Lenient(driver.adapt.Loader):  # type: ignore[misc]
        def __init__(self, oid: int, context: object = None) -> None:
            super().__init__(oid, context)
            self._strict = strict(oid, context)

        def load(self, data: bytes) -> object:
            try:
                return self._strict.load(data)
            except driver.DataError:
                return bytes(data).decode()

    adapters.register_loader(type_name, Lenient)


ENGINE = Engine(
    DIALECT,
    Postgres,
    schemes=("postgres", "postgresql"),
    checking=Checking(
        types=("float8", "text", "boolean"), nan="'NaN'::float8", infinity="'Infinity'::float8"
    ),
    counting=Counting(
        double="NULLIF(CAST({x} AS float8), 'NaN')",
        floor="CAST(FLOOR({}) AS integer)",
        hash="hash_record_extended(ROW({}), 1)",
        seconds="CAST(EXTRACT(EPOCH FROM CAST({} AS timestamptz)) AS float8)",
        infinity="CAST('Infinity' AS float8)",
        position="COALESCE(array_position(ARRAY[{words}], {x}), {absent})",
    ),
)
