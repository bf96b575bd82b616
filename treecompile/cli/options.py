"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from treecompile.files.options import Spelling as SpellingChoice

ModelFile = Annotated[
    Path,
    Argument(metavar="MODEL", help="A model's .json, or a file that LightGBM or XGBoost saved."),
]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, Excel, Parquet or JSON Lines file, - for standard input, "
        "or with --table a database.",
    ),
]
Table = Annotated[
    str | None, Option("--table", metavar="NAME", help="The table to read, if DATA is a database.")
]
Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A file to write; may be repeated. The extension picks the format: "
        ".json .py .sql .c .mjs .java .md .html .svg .png .dot",
    ),
]

Dialect = Annotated[
    str | None,
    Option(
        "--dialect",
        metavar="NAME",
        help="SQL: sqlite, duckdb, postgres, mysql, spark, clickhouse, tsql, bigquery, snowflake.",
    ),
]
Proba = Annotated[bool, Option("--proba", help="Add a probability column for each class.")]
Rule = Annotated[bool, Option("--rule", help="Add a column with the rule's number.")]
Expression = Annotated[bool, Option("--expression", help="SQL: write only the CASE expression.")]
ScoreTable = Annotated[
    str | None,
    Option(
        "--score-table",
        metavar="NAME",
        help="SQL: the table to score; by default the training table's or file's name.",
    ),
]
OutputColumn = Annotated[
    str, Option("--output-column", metavar="NAME", help="The name of the label's column.")
]

Encoding = Annotated[
    str | None,
    Option("--encoding", metavar="NAME", help="The file's encoding, such as cp1252, if not UTF."),
]
Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")
]
Separator = Annotated[
    str | None, Option("--separator", metavar="CHAR", help="What divides the cells: , ; | or tab.")
]
Decimal = Annotated[
    str | None, Option("--decimal", metavar="CHAR", help="The decimal mark: . or ,")
]
HeaderRow = Annotated[
    int | None, Option("--header-row", metavar="N", help="The row that holds the column names.")
]
Spelling = Annotated[
    SpellingChoice | None,
    Option("--spelling", help="What to do with values that differ only in letter case or spaces."),
]
