"""How a model's code is written."""

from dataclasses import dataclass

from treecompile.options import option

_SQL = "SQL"


@dataclass(kw_only=True)
class CodeOptions:
    dialect: str | None = option(
        None,
        _SQL,
        "sqlite, duckdb, postgres, mysql, spark, clickhouse, tsql, bigquery or snowflake.",
        "NAME",
    )
    proba: bool = option(False, _SQL, "Add a probability column for each class.")
    rule: bool = option(False, _SQL, "Add a column with the rule's number.")
    expression: bool = option(False, _SQL, "Write only the CASE expression.")
    score_table: str | None = option(
        None, _SQL, "The table to score; by default the training table's or file's name.", "NAME"
    )
    output_column: str = option("prediction", _SQL, "The name of the answer's column.", "NAME")
