"""Every option of `train`."""

from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from treecompile.columns.options import HEADING as COLUMNS
from treecompile.columns.options import ColumnOptions, Task
from treecompile.files.options import ReadOptions
from treecompile.learn.options import HEADING as TREE
from treecompile.learn.options import ClassOptions, TreeOptions
from treecompile.options import option

_RETRAINING, _DATABASE = "Retraining", "Large tables"


@dataclass
class _Target:
    target: str | None = option(None, COLUMNS, "The column to predict; by default the last.", "COL")
    _: KW_ONLY
    task: Task | None = option(None, COLUMNS, "Where the target's values do not settle it.")


@dataclass(kw_only=True)
class TrainOptions(ReadOptions, ClassOptions, TreeOptions, ColumnOptions, _Target):
    gains: bool = option(False, TREE, "Print each column's impurity at each split.")
    base: str | PathLike[str] | Any = option(
        None,
        _RETRAINING,
        "Keep this model's rules and options unless the data objects.",
        "MODEL",
        typed_as=Path,
    )
    refresh: bool = option(False, _RETRAINING, "With --base: keep every split; renew the leaves.")
    table: str | None = option(None, _DATABASE, "The table to read, if DATA is a database.", "NAME")
    out_of_core: bool | None = option(
        None,
        _DATABASE,
        "Have DuckDB count a file on disk, or not; by default its size decides.",
        flag="--out-of-core/--in-memory",
    )
    cross_validate: bool = False
    """Measure held-out scores even where pruning does not need them. The command always does."""
