"""`treecompile compile`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from treecompile.cli import options
from treecompile.cli.declared import Given, with_options
from treecompile.emit.options import CodeOptions
from treecompile.errors import TreecompileError
from treecompile.notices import notice
from treecompile.options import flag_of
from treecompile.review.options import LabelledOptions


@with_options(code=CodeOptions, rows=LabelledOptions)
def compile_model(
    model: options.ModelFile,
    outputs: options.Outputs = None,
    more_outputs: Annotated[list[Path] | None, Argument(metavar="FILE", hidden=True)] = None,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="Rows with labels, whose scores the report shows."),
    ] = None,
    *,
    code: Given,
    rows: Given,
) -> None:
    """Write a model as code, rules, a picture or a report.

    \b
    Example:
      treecompile compile model.json -o predict.py -o score.sql --dialect postgres
    """
    from treecompile.api.loading import load
    from treecompile.api.saving import check_outputs, save

    if not outputs:
        raise TreecompileError("There is nothing to write. Name a file, such as -o predict.py.")
    paths = [*outputs, *(more_outputs or ())]
    if rows and data is None:
        raise TreecompileError(
            f"{flag_of(next(iter(rows)))} describes the rows of --data. Name them, or leave it out."
            + " --score-table names the table that generated SQL reads." * ("table" in rows)
        )
    check_outputs(paths, inputs=[model], code=code)
    save(load(model), *paths, data=data, data_options=rows, **code)
    notice(f"Wrote {', '.join(map(str, paths))}.")
