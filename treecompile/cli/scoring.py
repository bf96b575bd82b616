"""`treecompile predict` and `treecompile evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from treecompile.cli import options
from treecompile.cli.declared import Given, with_options
from treecompile.files.options import ReadOptions


@with_options(reading=ReadOptions)
def predict(
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv, .csv.gz, .parquet or .xlsx file, in place of standard output.",
        ),
    ] = None,
    proba: options.Proba = False,
    rule: options.Rule = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the conditions that decided each row, in words.")
    ] = False,
    output_column: options.OutputColumn = "prediction",
    table: options.Table = None,
    *,
    reading: Given,
) -> None:
    """Add the model's answer to each row of a table.

    \b
    Example:
      treecompile predict model.json new.csv --proba -o scored.csv
    """
    from treecompile.api.loading import load
    from treecompile.api.scoring import Additions, score
    from treecompile.files.atomic import check_writable

    check_writable([output] if output else [], inputs=[model, data])
    score(
        load(model),
        data,
        output,
        Additions(output_column, proba, rule, explain),
        ReadOptions(**reading),
        table,
    )


@with_options(reading=ReadOptions)
def evaluate(
    model: options.ModelFile,
    data: options.Data,
    target: Annotated[
        str | None,
        Option("--target", metavar="COL", help="The true labels, if not under the model's name."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, for scripts.")] = False,
    table: options.Table = None,
    *,
    reading: Given,
) -> None:
    """Measure a model on rows whose labels are known.

    \b
    Example:
      treecompile evaluate model.json holdout.csv
    """
    from treecompile.api import reviewing
    from treecompile.api.loading import load

    result = reviewing.evaluate(load(model), data, target=target, table=table, **reading)
    print(result.to_json() if as_json else result)
