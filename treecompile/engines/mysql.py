"""MySQL and MariaDB, with the same SQL. MariaDB has no lateral join, so guards stay inline."""

from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from treecompile.engines import literals
from treecompile.engines.addresses import server_url
from treecompile.engines.connection import Database, Stored, kind_of
from treecompile.engines.dialect import Dialect, Guards, InlineRows
from treecompile.engines.engine import Checking, Engine
from treecompile.errors import import_extra


def _text(text: str) -> str:
    escapes = {"\\": "\\\\", "'": "''", "\n": "\\n", "\r": "\\r", "\0": "\\0", "\x1a": "\\Z"}
    return "'" + text.translate(str.maketrans(escapes)) + "'"


def _bytes(text: str) -> str:
    """UTF-8 to compare with, whatever the session's character set and backslash mode."""
    if "\\" in text or literals.CONTROL.search(text):
        return f"X'{text.encode().hex()}'"
    return "_utf8mb4" * (not text.isascii()) + _text(text)


def _error(wanted: str) -> str:
    """A query can raise an error through an overflow, whose message repeats the expression."""
    return f"~0 + (CAST({{x}} AS BINARY) <> '{wanted}')"


DIALECT = Dialect(
    "mysql",
    literals.BACKTICKS,
    _text,
    literals.with_exponent,
    literals.exact,
    Guards(
        exact_text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
        stored_number="IF(COERCIBILITY({x}) >= 5, {x} + 0, NULL)",
        boolean="CASE WHEN LOWER({x}) IN ('true', '1') THEN TRUE\n"
        "WHEN LOWER({x}) IN ('false', '0') THEN FALSE END",
        refusals={
            "number": "COERCIBILITY({x}) < 5\n"
            "AND (CONVERT({x} USING utf8mb4)\n"
            "NOT REGEXP '^ *[-+]?([0-9]+[.]?|[.][0-9])[0-9]*([eE][-+]?[0-9]+)? *$'\n"
            # An ENUM compares as its position.
            "OR {x} + 0 <> CONCAT({x}))\n"
            f"AND {_error('a number')}",
            "boolean": "LOWER({x}) NOT IN ('true', '1', 'false', '0', '')\n"
            f"AND {_error('true or false')}",
        },
    ),
    category=_bytes,
    notes={
        "COERCIBILITY": "COERCIBILITY tells text (under 5) from numbers.",
        r"~0 \+": "~0 + (...) only raises an error, at a value of the wrong type.",
    },
    rows=InlineRows("{rows}", "SELECT {}", " UNION ALL\n", names_in_first_row=True),
    fence="LIMIT 18446744073709551615",
    max_terms=400,
    max_bytes=16 * 2**20,
)


class MySQL(Database):
    dialect = DIALECT.name

    @classmethod
    def open(cls, address: str) -> Self:
        driver = import_extra("pymysql", "mysql", "A mysql database")
        url = urlsplit(server_url(address, "mysql"))
        options: dict[str, Any] = {
            "host": url.hostname,
            "port": url.port or 3306,
            "user": url.username and unquote(url.username),
            "password": unquote(url.password or "").encode(),
            "database": unquote(url.path[1:]) or None,
        }
        for name, value in parse_qsl(url.query):
            options[name] = int(value) if name.endswith(("timeout", "port")) else value
        connection = driver.connect(**options | {"charset": "utf8mb4", "autocommit": True})
        connection.cursor().execute("SET SESSION TRANSACTION READ ONLY")
        return cls(connection, address)

    def _cursor(self) -> Any:
        from pymysql.cursors import SSCursor

        return self.connection.cursor(SSCursor)

    def _columns(self, table: str) -> dict[str, Stored]:
        described = self._rows(f"SHOW COLUMNS FROM {DIALECT.table(table)}")
        kinds = {name: kind_of(type_name) for name, type_name, *_ in described}
        return {name: Stored(kind, plain=kind == "number") for name, kind in kinds.items()}


ENGINE = Engine(DIALECT, MySQL, schemes=("mysql", "mariadb"), checking=Checking(rows_inline=500))
