"""BigQuery, from its documentation."""

from treecompile.engines import literals
from treecompile.engines.dialect import Dialect, Guards, InlineRows
from treecompile.engines.engine import Engine


def _threshold(number: float) -> str:
    """Beside a NUMERIC column, a plain literal is rounded to that type."""
    if literals.fits_a_decimal(number):
        return literals.exact(number)
    return f"CAST({literals.decimal(number)} AS FLOAT64)"


ENGINE = Engine(
    Dialect(
        "bigquery",
        literals.escaped("`"),
        literals.escaped("'"),
        literals.decimal,
        _threshold,
        Guards(
            exact_text="COLLATE(CAST({x} AS STRING), '')",
            stored_number="SAFE_CAST(\n"
            "REPLACE(REPLACE(TO_JSON_STRING({x}), 'true', '1'), 'false', '0') AS FLOAT64)",
            without_nan="IF(IS_NAN({x}), NULL, {x})",
        ),
        lateral="CROSS JOIN UNNEST([\n  STRUCT({cells}\n  )\n]) AS c",
        rows=InlineRows(
            "SELECT * FROM UNNEST([\n{rows}\n])", "STRUCT({})", names_in_first_row=True
        ),
        max_terms=200,
        max_bytes=1_000_000,
    )
)
