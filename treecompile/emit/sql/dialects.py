"""SQL dialects, each stated as the ways in which it differs from the standard."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from treecompile.emit.branches import Test
from treecompile.emit.sql import literals as literals
from treecompile.emit.sql.dialect import Dialect, InlineRows
from treecompile.emit.syntax import Syntax, decimal
from treecompile.errors import TreecompileError
from treecompile.model.words import listed

IMPORTED_BOOLEANS = {True: ("true", "yes", "t"), False: ("false", "no", "f")}
"""DuckDB's CSV import reads a column of these words, in any letter case, as booleans."""


class _DuckDBSyntax(Syntax):
    """Matches such a word as text, and as the boolean that it may have become."""

    def compare(self, test: Test, name: str) -> str:
        words = {value.lower() for value in test.values if isinstance(value, str)}
        imported = [
            f" OR typeof({name}) = 'BOOLEAN' AND {name}::VARCHAR = '{spellings[0]}'"
            for spellings in IMPORTED_BOOLEANS.values()
            if words.intersection(spellings)
        ]
        if not imported:
            return super().compare(test, name)
        listed_values = super().compare(test._replace(operator="in"), name) + "".join(imported)
        return f"NOT ({listed_values})" if test.operator == "not_in" else listed_values


def _syntax(
    exact_text: str,
    text: Callable[[str], str],
    number: Callable[[float], str],
    forms: Mapping[str, str] = {},
    kind: type[Syntax] = Syntax,
) -> Syntax:
    """`exact_text` is a column as text that compares exactly, whatever its collation."""
    lists = {"is": "= {v}", "is_not": "<> {v}", "in": "IN ({v})", "not_in": "NOT IN ({v})"}
    standard = {
        **{form: f"{{x}} {rest}" for form, rest in lists.items()},
        **{f"text.{form}": f"{exact_text} {rest}" for form, rest in lists.items()},
        "at_most": "{x} <= {v}",
        "above": "{x} > {v}",
        "true": "{x} = TRUE",
        "false": "{x} = FALSE",
        "missing": "{x} IS NULL",
        "present": "{x} IS NOT NULL",
        "text.exact": exact_text,
        "text.missing": f"{{x}} IS NULL OR {exact_text} = {text('')}",
        "text.present": f"{exact_text} <> {text('')}",
    }
    return kind({**standard, **forms}, text, number, " OR ", " AND ", missing_text_is_empty=False)


def _nan(is_nan: str, is_number: str, *, sorts_last: bool) -> dict[str, str]:
    """The forms for an engine that can store NaN."""
    forms = {"number.missing": f"{{x}} IS NULL OR {is_nan}", "number.present": is_number}
    return forms | ({"above": f"{{x}} > {{v}} AND {is_number}"} if sorts_last else {})


_QUOTES, _BACKTICKS = literals.doubled('"', '"'), literals.doubled("`", "`")
_CHAR, _CHR = literals.spliced("char({})"), literals.spliced("chr({})")
_NCHAR = literals.spliced("NCHAR({})", " + ", "N")
_ESCAPED = literals.escaped("'")
_ISNAN = _nan("isnan({x})", "NOT isnan({x})", sorts_last=True)
_NAN_NOTE = {"(?i) > .* AND .*nan": "A test with > rules out NaN, which ranks above all numbers."}
_SQLITE_NUMBER = "{x} <= CAST(9e999 AS REAL)"

_SQLITE = Dialect(
    "sqlite",
    _syntax(
        "{x} COLLATE BINARY",
        _CHAR,
        literals.sqlite_number,
        {
            "text.exact": "CAST({x} AS TEXT) COLLATE BINARY",
            "above": f"{{x}} > {{v}} AND {_SQLITE_NUMBER}",
            "number.in": "CAST({x} AS REAL) IN ({v}) AND " + _SQLITE_NUMBER,
            "number.not_in": "CAST({x} AS REAL) NOT IN ({v})",
            "number.missing": f"({_SQLITE_NUMBER}) IS NOT 1",
            "number.present": _SQLITE_NUMBER,
            "true": "lower({x}) IN ('true', '1', '1.0')",
            "false": "lower({x}) IN ('false', '0', '0.0')",
            "boolean.missing": "{x} IS NULL OR {x} = ''",
        },
    ),
    _QUOTES,
    _CHAR,
    literals.sqlite_double,
    notes={
        "AS REAL": "CAST lets numbers be stored as text.",
        "9e999": '"<= 9e999" means "is a number", since SQLite ranks text above all numbers.',
    },
    bare_quote=_BACKTICKS,
    booleans=("0", "1"),
    rows=InlineRows("SELECT {renamed} FROM (VALUES\n{rows}\n)", position="column"),
    fence="LIMIT -1 OFFSET 0",
    max_nesting=10,
)
_DUCKDB = Dialect(
    "duckdb",
    _syntax("{x}::VARCHAR COLLATE C", _CHR, literals.widening, _ISNAN, _DuckDBSyntax),
    _QUOTES,
    _CHR,
    literals.with_exponent,
    notes={
        **_NAN_NOTE,
        r"typeof\(": "typeof() is for a column such as yes/no that a CSV import made BOOLEAN.",
    },
    indexes_lists=True,
    excludes=True,
    # It takes far longer sums, but its time to plan one grows with the square of the length.
    max_terms=40,
)
_POSTGRES = Dialect(
    "postgres",
    _syntax(
        '{x}::text COLLATE "C"',
        _CHR,
        literals.exact,
        _nan("{x} = 'NaN'::float8", "{x} <> 'NaN'::float8", sorts_last=True),
    ),
    _QUOTES,
    _CHR,
    lambda number: f"{decimal(number)}::float8",
    notes={
        **_NAN_NOTE,
        r"(?s)\A(?>.*?WHEN){100}": "A query this large is much faster after SET jit = off.",
    },
    fence="OFFSET 0",
    names_ignore_case=False,
)
_MYSQL = Dialect(
    "mysql",
    _syntax(
        "CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
        literals.mysql_bytes,
        literals.exact,
        {
            "true": "LOWER({x}) IN ('true', '1')",
            "false": "LOWER({x}) IN ('false', '0')",
            "boolean.missing": "{x} IS NULL OR LENGTH({x}) = 0",
        },
    ),
    _BACKTICKS,
    literals.mysql_text,
    literals.with_exponent,
    rows=InlineRows("{rows}", "SELECT {}", " UNION ALL\n", names_in_first_row=True),
    fence="LIMIT 18446744073709551615",
    max_terms=400,
    max_bytes=16 * 2**20,
)
_SPARK = Dialect(
    "spark",
    _syntax(
        "string(encode({x}, 'UTF-8'))",
        literals.spark_text,
        literals.spark_number,
        # Here isnan(NULL) is false, not NULL.
        _ISNAN
        | {"number.present": "{x} IS NOT NULL AND NOT isnan({x})"}
        # Quicker than the round trip through bytes, but new in Spark 4.
        | {"text.exact": "CAST({x} AS STRING COLLATE UTF8_BINARY)"},
    ),
    _BACKTICKS,
    literals.spark_text,
    literals.with_exponent,
    notes=_NAN_NOTE,
    max_terms=200,
    max_comparisons=15_500,
    max_case=3100,
)
_CLICKHOUSE = Dialect(
    "clickhouse",
    _syntax(
        "toString({x})",
        _ESCAPED,
        literals.exact,
        _nan("{x} != {x}", "{x} = {x}", sorts_last=False),
    ),
    literals.escaped('"'),
    _ESCAPED,
    # With many classes, the table of probabilities must be brief to fit in a query.
    lambda number: decimal(number) if number else "0",
    rows=InlineRows("SELECT {renamed} FROM values(\n{rows}\n)", comma=",", position="c"),
    names_ignore_case=False,
    max_terms=200,
    max_bytes=256 * 2**10,
    max_comparisons=7000,
)
_TSQL = Dialect(
    "tsql",
    _syntax(
        "CONCAT({x}, N'.') COLLATE Latin1_General_100_BIN2",
        lambda text: _NCHAR(text + "."),
        literals.widening,
        {"true": "{x} = 1", "false": "{x} = 0"},
    ),
    literals.doubled("[", "]"),
    _NCHAR,
    literals.with_exponent,
    notes={"CONCAT": "Both sides of a text test end in a full stop, as = ignores trailing spaces."},
    booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    max_nesting=9,
    max_terms=200,
    max_bytes=65_536 * 4096 // 2,
)
_BIGQUERY = Dialect(
    "bigquery",
    _syntax(
        "COLLATE(CAST({x} AS STRING), '')",
        _ESCAPED,
        literals.exact,
        _nan("IS_NAN({x})", "NOT IS_NAN({x})", sorts_last=False),
    ),
    literals.escaped("`"),
    _ESCAPED,
    decimal,
    rows=InlineRows("SELECT * FROM UNNEST([\n{rows}\n])", "STRUCT({})", names_in_first_row=True),
    max_terms=200,
    max_bytes=1_000_000,
)
_SNOWFLAKE = replace(
    _POSTGRES,
    name="snowflake",
    syntax=_syntax(
        "COLLATE({x}::VARCHAR, 'utf8')",
        _ESCAPED,
        literals.exact,
        _nan("{x} = 'NaN'::FLOAT", "{x} <> 'NaN'::FLOAT", sorts_last=True),
    ),
    text=_ESCAPED,
    double=lambda number: f"{decimal(number)}::FLOAT",
    notes=_NAN_NOTE,
    fence="",
    max_terms=200,
    max_bytes=1_000_000,
)

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        *(_SQLITE, _DUCKDB, _POSTGRES, _MYSQL, _SPARK, _CLICKHOUSE),
        *(_TSQL, _BIGQUERY, _SNOWFLAKE),
    )
}


def for_clean_cells(dialect: Dialect) -> Dialect:
    """For doubles, exact text and booleans as 0 or 1, in which NULL is the only missing value."""
    forms = {"true": "{x} = 1", "false": "{x} = 0", "text.missing": "{x} IS NULL"}
    forms["text.present"] = "{x} IS NOT NULL"
    return replace(dialect, syntax=_syntax("{x}", dialect.text, dialect.double, forms))


def find_dialect(name: str) -> Dialect:
    if name not in DIALECTS:
        raise TreecompileError(f"There is no SQL dialect {name!r}. Use {listed(DIALECTS)}.")
    return DIALECTS[name]
