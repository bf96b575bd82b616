"""Snowflake, from its documentation."""

from treecompile.engines import literals
from treecompile.engines.dialect import Dialect, Guards
from treecompile.engines.engine import Engine


def _double(number: float) -> str:
    return f"{literals.decimal(number)}::FLOAT"


def _threshold(number: float) -> str:
    """A long literal and a NUMBER column may have no common scale within 38 digits."""
    return literals.exact(number) if literals.fits_a_decimal(number) else _double(number)


ENGINE = Engine(
    Dialect(
        "snowflake",
        literals.QUOTES,
        literals.escaped("'"),
        _double,
        _threshold,
        Guards(
            exact_text="COLLATE({x}::VARCHAR, 'utf8')",
            stored_number="CASE WHEN TYPEOF(TO_VARIANT({x})) <> 'VARCHAR'\n"
            "THEN TRY_TO_DOUBLE(REPLACE(REPLACE({x}::VARCHAR, 'true', '1'), 'false', '0')) END",
            stored_nan="'NaN'::FLOAT",
            without_nan="CASE WHEN {x} <> 'NaN'::FLOAT THEN {x} END",
        ),
        lateral=", LATERAL (\n  SELECT{cells}\n) AS c",
        names_ignore_case=False,
        stores_upper_case=True,
        max_terms=200,
        max_bytes=1_000_000,
    )
)
