"""`treecompile verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from treecompile.cli import options
from treecompile.cli.declared import Given, with_options
from treecompile.files.options import TableOptions


@with_options(reading=TableOptions)
def verify(
    model: options.ModelFile,
    file: Annotated[
        Path, Argument(metavar="FILE", help="The generated .py, .sql, .c, .mjs or .java file.")
    ],
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="Also compare on this file's or database's rows."),
    ] = None,
    db: Annotated[
        str | None,
        Option("--db", metavar="URL", help="The server to run SQL on. It is only read."),
    ] = None,
    dialect: options.Dialect = None,
    *,
    reading: Given,
) -> None:
    """Run a generated file and compare its answers with the model's. Exit 1 if they differ.

    \b
    Example:
      treecompile verify model.json predict.py --data new.csv
      treecompile verify model.json score.sql --db postgresql://localhost/shop
    """
    from treecompile.api import verifying
    from treecompile.api.loading import load
    from treecompile.notices import progress

    with progress(f"Verifying {file}"):
        report = verifying.verify(
            load(model),
            file,
            data=data,
            db=db,
            dialect=dialect,
            **reading,
        )
    print(report)
    if not report:
        raise Exit(1)
