"""How a model's code is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from treecompile.options import option

_CODE, _SQL = "Code", "SQL"


@dataclass(kw_only=True, repr=False)
class CodeOptions:
    """Each target takes those that concern it, so that one command can write several."""

    rename: Mapping[str, str] | Sequence[str] = option(
        (), _CODE, "Production's name for a column; may be repeated.", "OLD=NEW", typed_as=list[str]
    )
    script: bool = option(
        True, _CODE, "Whether predict.py can score a CSV file.", flag="--script/--no-script"
    )
    package: str | None = option(None, _CODE, "The Java class's package.", "NAME")
    dialect: str | None = option(
        None,
        _SQL,
        "sqlite, duckdb, postgres, mysql, spark, clickhouse, tsql, bigquery or snowflake.",
        "NAME",
    )
    db: Any = option(
        None,
        _SQL,
        "Take the dialect, and the score table's names and types, from this database.",
        "URL",
        typed_as=str,
    )
    score_table: str | None = option(
        None, _SQL, "The table to score; by default the training table's or file's name.", "NAME"
    )
    table: str | None = None
    """In Python, another name for `score_table`."""
    proba: bool = option(False, _SQL, "Add a probability column for each class.")
    rule: bool = option(False, _SQL, "Add a column with the rule's number.")
    reasons: int = option(0, _SQL, "Add a scorecard's N rules with the largest effect.", "N")
    select: Sequence[str] = option(
        (), _SQL, "A column to keep, in place of all; may be repeated.", "COL", typed_as=list[str]
    )
    output_column: str = option("prediction", _SQL, "The name of the answer's column.", "NAME")
    view: str | None = option(None, _SQL, "Write a statement that creates this view.", "NAME")
    dbt: str | None = option(None, _SQL, "Write a dbt model that reads ref(MODEL).", "MODEL")
    expression: bool = option(
        False, _SQL, "Write only an expression: the answer, or else its --rule or --proba."
    )
