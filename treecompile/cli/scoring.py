"""`treecompile predict`, `evaluate` and `drift`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from treecompile.cli import options
from treecompile.cli.declared import Given, with_options
from treecompile.files.options import TableOptions
from treecompile.review.options import EvaluateOptions


@with_options(reading=TableOptions)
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
        bool, Option("--explain", help="Add the rules that decided each row, in words.")
    ] = False,
    output_column: options.OutputColumn = "prediction",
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
        TableOptions(**reading),
    )


@with_options(given=EvaluateOptions)
def evaluate(
    model: options.ModelFile, data: options.Data, as_json: options.Json = False, *, given: Given
) -> None:
    """Measure a model on rows whose labels are known.

    \b
    Example:
      treecompile evaluate model.json holdout.csv --floor auc=0.75
    """
    from treecompile.api import reviewing

    result = reviewing.evaluate(model, data, **given)
    print(result.to_json() if as_json else result)
    if result.failures:
        raise Exit(1)


@with_options(given=TableOptions)
def drift(
    model: options.ModelFile, data: options.Data, as_json: options.Json = False, *, given: Given
) -> None:
    """Tell whether rows have moved since training. They need no labels.

    Exits 0 if they are like the training rows, and 1 if not.

    \b
    Example:
      treecompile drift model.json this_month.csv
    """
    from treecompile.api import reviewing

    result = reviewing.drift(model, data, **given)
    print(result.to_json() if as_json else result)
    if result.moved:
        raise Exit(1)
