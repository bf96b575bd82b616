"""`treecompile show` and `treecompile diff`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from treecompile.cli import options
from treecompile.cli.declared import Given, with_options
from treecompile.files.options import ReadOptions


def show(
    model: options.ModelFile,
    rules: Annotated[bool, Option("--rules", help="List the rules in place of the tree.")] = False,
) -> None:
    """Print the tree with each node's counts, entropy and gain.

    \b
    Example:
      treecompile show model.json --rules
    """
    from treecompile.api import reviewing
    from treecompile.api.loading import load

    print(reviewing.show(load(model), rules=rules))


@with_options(reading=ReadOptions)
def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="The earlier model.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The later model.")],
    data: Annotated[
        str | None, Option("--data", metavar="DATA", help="Compare on this file's rows too.")
    ] = None,
    every: Annotated[bool, Option("--all", help="List every region, not the first 50.")] = False,
    tolerance: Annotated[
        float | None,
        Option(
            "--tolerance",
            metavar="X",
            help="How far a probability (by default 0.05) or a predicted number may move.",
        ),
    ] = None,
    as_json: options.Json = False,
    *,
    reading: Given,
) -> None:
    """List the inputs whose answer differs between two models.

    Exits 0 if they always agree, and 1 if not.

    \b
    Example:
      treecompile diff old.json new.json --data recent.csv
    """
    from treecompile.api import reviewing
    from treecompile.api.loading import load

    result = reviewing.diff(load(old), load(new), data, tolerance=tolerance, **reading)
    print(result.to_json() if as_json else result.text(most=None) if every else result)
    if not result.same:
        raise Exit(1)
