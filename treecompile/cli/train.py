"""`treecompile train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from treecompile.cli import options
from treecompile.files.options import ReadOptions


def train(
    data: options.Data,
    more_outputs: Annotated[list[Path] | None, Argument(metavar="FILE", hidden=True)] = None,
    target: Annotated[
        str | None,
        Option("--target", metavar="COL", help="The column to predict; by default the last."),
    ] = None,
    outputs: options.Outputs = None,
    textbook: Annotated[
        bool,
        Option("--textbook", help="Plain ID3: a branch per category, every column, no pruning."),
    ] = False,
    gains: Annotated[
        bool, Option("--gains", help="Print each column's average entropy at each split.")
    ] = False,
    base: Annotated[
        Path | None,
        Option("--base", metavar="MODEL", help="Keep this model's rules unless the data objects."),
    ] = None,
    max_depth: Annotated[
        int | None, Option("--max-depth", metavar="N", help="At most N splits from root to leaf.")
    ] = None,
    max_leaves: Annotated[
        int | None, Option("--max-leaves", metavar="N", help="The best tree of at most N rules.")
    ] = None,
    min_leaf: Annotated[
        int, Option("--min-leaf", metavar="N", help="At least N training rows in each rule.")
    ] = 1,
    no_prune: Annotated[bool, Option("--no-prune", help="Keep the fully grown tree.")] = False,
    balance: Annotated[bool, Option("--balance", help="Weight the classes equally.")] = False,
    ignore: Annotated[
        list[str] | None,
        Option("--ignore", metavar="COL", help="Leave a column out; may be repeated."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            "--keep", metavar="COL", help="Use a column that looks like an identifier or dates."
        ),
    ] = None,
    categorical: Annotated[
        list[str] | None,
        Option("--categorical", metavar="COL", help="Read a column of codes as text."),
    ] = None,
    table: options.Table = None,
    out_of_core: Annotated[
        bool | None,
        Option(
            "--out-of-core/--in-memory",
            help="Have DuckDB count a file on disk, or not; by default its size decides.",
            show_default=False,
        ),
    ] = None,
    dialect: options.Dialect = None,
    proba: options.Proba = False,
    rule: options.Rule = False,
    expression: options.Expression = False,
    score_table: options.ScoreTable = None,
    output_column: options.OutputColumn = "prediction",
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    header_row: options.HeaderRow = None,
    spelling: options.Spelling = None,
) -> None:
    """Learn a tree from a table. Without -o, print it and write nothing.

    \b
    Example:
      treecompile train examples/penguins.csv --target species -o model.json -o predict.py
    """
    from treecompile.api import training
    from treecompile.api.loading import load
    from treecompile.api.saving import check_outputs, save
    from treecompile.engines.database_names import dialect_of, is_database, location
    from treecompile.errors import TreecompileError
    from treecompile.review.show import tree_text
    from treecompile.review.summary import summary

    if more_outputs and not outputs:
        raise TreecompileError("Only one table can be read. Put -o before each file to write.")
    paths = [*(outputs or ()), *(more_outputs or ())]
    if dialect is None and is_database(data):
        dialect = dialect_of(data)
    check_outputs(paths, inputs=[location(data), base or ""], dialect=dialect)
    old = load(base) if base else None
    model = training.train(
        data,
        target,
        textbook=textbook,
        gains=gains,
        base=old,
        max_depth=max_depth,
        max_leaves=max_leaves,
        min_leaf=min_leaf,
        prune=not no_prune,
        balance=balance,
        ignore=ignore or (),
        keep=keep or (),
        categorical=categorical or (),
        cross_validate=True,
        table=table,
        out_of_core=out_of_core,
        **vars(ReadOptions(encoding, sheet, separator, decimal, header_row, spelling)),
    )
    save(
        model,
        *paths,
        dialect=dialect,
        score_table=score_table,
        proba=proba,
        rule=rule,
        expression=expression,
        output_column=output_column,
    )
    if not paths:
        print(tree_text(model), end="\n\n")
    print(summary(model, old, paths))
