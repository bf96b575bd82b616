"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A file to write; may be repeated. The extension picks the format: "
        ".json .py .sql .c .h .mjs .d.mts .java .md .html .svg .png .dot",
    ),
]

Dialect = Annotated[
    str | None, Option("--dialect", metavar="NAME", help="The SQL's dialect, if it has no header.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
Proba = Annotated[bool, Option("--proba", help="Add a probability column for each class.")]
Rule = Annotated[bool, Option("--rule", help="Add a column with the rule's number.")]
OutputColumn = Annotated[
    str, Option("--output-column", metavar="NAME", help="The name of the answer's column.")
]
