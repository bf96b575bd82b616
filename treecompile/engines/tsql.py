"""SQL Server, from its documentation."""

from treecompile.engines import literals
from treecompile.engines.dialect import Dialect, Guards
from treecompile.engines.engine import Engine

_TEXT = literals.spliced("NCHAR({})", " + ", "N")

ENGINE = Engine(
    Dialect(
        "tsql",
        literals.doubled("[", "]"),
        _TEXT,
        literals.with_exponent,
        literals.widening,
        Guards(
            exact_text="CONCAT({x}, N'.') COLLATE Latin1_General_100_BIN2",
            # Only a number or a bit equals its own text with a space in front.
            stored_number="CASE WHEN {x} = CONCAT(' ', {x}) THEN TRY_CAST({x} AS FLOAT) END",
        ),
        category=lambda text: _TEXT(text + "."),
        lateral="CROSS APPLY (\n  SELECT{cells}\n) AS c",
        notes={"CONCAT": "Text is compared with a full stop added, as = ignores trailing spaces."},
        booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        view="CREATE OR ALTER VIEW {} AS",
        # CASE nests ten deep, and the guards of a bare expression take three of them.
        max_nesting=7,
        max_terms=200,
        max_bytes=65_536 * 4096 // 2,
    )
)
