"""SQLite. Any column can hold any type, so every value is checked."""

import marshal
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from hashlib import blake2b
from math import ulp
from typing import Self

from treecompile.engines import literals
from treecompile.engines.addresses import database_file, name_parts
from treecompile.engines.connection import Database, Stored, kind_of
from treecompile.engines.dialect import Dialect, Guards, InlineRows
from treecompile.engines.engine import Checking, Counting, Engine


def _double(number: float) -> str:
    """SQLite before 3.47 rounds twice, so it misreads a decimal almost halfway between doubles."""
    text = literals.decimal(number)
    error = abs(Decimal(text) - Decimal(number))
    return text if error <= Decimal(ulp(number)) * Decimal("0.498") else f"{number:.16e}"


def _threshold(number: float) -> str:
    return str(int(number)) if number == int(number) and abs(number) < 2**63 else _double(number)


def _error(wanted: str) -> str:
    """A query can raise an error only through a bad JSON path, which the message repeats."""
    return f"json_extract('0', 'Column ' || {{name}} || ' holds ' || {{x}} || ', not {wanted}')"


_TRUE, _FALSE = "'true', '1', '1.0'", "'false', '0', '0.0'"

DIALECT = Dialect(
    "sqlite",
    literals.QUOTES,
    literals.spliced("char({})"),
    _double,
    _threshold,
    Guards(
        exact_text="CAST({x} AS TEXT) COLLATE BINARY",
        stored_number="CASE WHEN typeof({x}) <> 'text' THEN {x} END",
        number="CASE WHEN {x} = CAST({x} AS NUMERIC) THEN CAST({x} AS NUMERIC) END",
        # Every number sorts before all text. The plus sign keeps either from being converted.
        is_number="+{x} < ''",
        boolean=f"CASE WHEN lower({{x}}) IN ({_TRUE}) THEN 1\n"
        f"WHEN lower({{x}}) IN ({_FALSE}) THEN 0 END",
        refusals={
            "number": "{x} <> CAST({x} AS NUMERIC)\n"
            f"AND lower(trim({{x}}, ' -')) NOT IN ({{marks}})\nAND {_error('a number')}",
            "boolean": f"lower({{x}}) NOT IN ({_TRUE}, {_FALSE})\n"
            f"AND lower(trim({{x}}, ' -')) NOT IN ({{marks}})\nAND {_error('true or false')}",
        },
    ),
    nests_cells=True,
    loose_types=True,
    notes={
        "AS NUMERIC": "Numbers may be stored as text; +x < '' finds those that are not.",
        "json_extract": "json_extract() only raises an error, at a value of the wrong type.",
    },
    bare_quote=literals.BACKTICKS,
    booleans=("0", "1"),
    rows=InlineRows("SELECT {renamed} FROM (VALUES\n{rows}\n)", position="column"),
    view="CREATE VIEW {} AS",
    fence="LIMIT -1 OFFSET 0",
    max_nesting=9,
    # An expression is at most 1,000 deep, and one inside a subquery counts twice.
    max_terms=400,
)


class SQLite(Database):
    dialect = DIALECT.name

    @classmethod
    def open(cls, address: str) -> Self:
        import sqlite3

        path = database_file(address)
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro" if path else ":memory:", uri=True)
        connection.execute("PRAGMA schema_version")  # fails on a file that is no database
        connection.create_function("treecompile_hash", -1, _hash)
        return cls(connection)

    def _reason(self, error: Exception) -> str:
        return re.sub(r".*JSON path.*?'(Column .*)'$", r"\1", super()._reason(error))

    def _columns(self, table: str) -> dict[str, Stored]:
        schema, name = ["main", *name_parts(table)][-2:]
        query = "SELECT name, type FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1"
        return {
            column: Stored(kind_of(declared or self._held_type(table, column)))
            for column, declared in self.connection.execute(query, (name, schema)).fetchall()
        }

    def _held_type(self, table: str, column: str) -> str:
        """A computed column has no declared type. `text` sorts after `real` and `integer`."""
        kind = f"nullif(typeof({literals.BACKTICKS(column)}), 'null')"
        return self._rows(f"SELECT max({kind}) FROM {DIALECT.table(table)}")[0][0] or ""


def _hash(*values: float | str | bytes | None) -> int:
    # Later versions of this format also record which objects are shared.
    return int.from_bytes(blake2b(marshal.dumps(values, 2), digest_size=7).digest())


def _unpivot(columns: Mapping[str, Sequence[str]], kept: Sequence[str], source: str) -> str:
    picks = []
    for name, cells in columns.items():
        arms = " ".join(f"WHEN {at} THEN {cell}" for at, cell in enumerate(cells))
        picks.append(f"CASE places.column1 {arms} END AS {name}")
    places = ", ".join(f"({at})" for at in range(len(next(iter(columns.values())))))
    return (
        f"SELECT {', '.join([*picks, *kept])} FROM ({source} {DIALECT.fence}) AS wide "
        f"CROSS JOIN (VALUES {places}) AS places"
    )


ENGINE = Engine(
    DIALECT,
    SQLite,
    schemes=("sqlite",),
    suffixes=(".db", ".sqlite", ".sqlite3"),
    checking=Checking(nan="''", infinity="9e999", embedded=lambda: "sqlite://"),
    counting=Counting(
        double="CASE WHEN {x} = CAST({x} AS NUMERIC) THEN CAST({x} AS REAL) END",
        floor="CAST({} AS INTEGER)",
        hash="treecompile_hash({})",
        seconds="ROUND((julianday({}) - 2440587.5) * 86400, 3)",
        infinity="9e999",
        unpivot=_unpivot,
    ),
)
