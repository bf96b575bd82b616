"""`treecompile train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from treecompile.api.train_options import TrainOptions
from treecompile.cli import options
from treecompile.cli.declared import Given, with_options
from treecompile.emit.options import CodeOptions


@with_options(training=TrainOptions, code=CodeOptions)
def train(
    data: options.Data,
    more_outputs: Annotated[list[Path] | None, Argument(metavar="FILE", hidden=True)] = None,
    outputs: options.Outputs = None,
    *,
    training: Given,
    code: Given,
) -> None:
    """Learn a tree from a table. Without -o, print it and write nothing.

    \b
    Example:
      treecompile train examples/penguins.csv --target species -o model.json -o predict.py
    """
    from treecompile.api.loading import load
    from treecompile.api.saving import check_outputs, save
    from treecompile.api.training import train as learn
    from treecompile.engines.addresses import location
    from treecompile.engines.registry import dialect_of, is_database
    from treecompile.errors import TreecompileError
    from treecompile.review.show import tree_text
    from treecompile.review.summary import summary

    if more_outputs and not outputs:
        raise TreecompileError("Only one table can be read. Put -o before each file to write.")
    paths = [*(outputs or ()), *(more_outputs or ())]
    if is_database(data) and "db" not in code:
        code.setdefault("dialect", dialect_of(data))
    inputs = [location(data), training.get("base", "")]
    check_outputs(paths, inputs=inputs, code=code)
    if "base" in training:
        training["base"] = load(training["base"])
    model = learn(data, cross_validate=True, **training)
    save(model, *paths, **code)
    if not paths:
        print(tree_text(model), end="\n\n")
    print(summary(model, training.get("base"), paths))
