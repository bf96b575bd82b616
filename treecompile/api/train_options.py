"""Every option of `train`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from treecompile.columns.options import HEADING as COLUMNS
from treecompile.columns.options import Task
from treecompile.files.options import TableOptions
from treecompile.learn.options import HEADING as TREE
from treecompile.learn.options import RETRAINING, LearnerOptions
from treecompile.options import option

_DATABASE = "Large tables"


@dataclass
class _Target:
    target: str | None = option(None, COLUMNS, "The column to predict; by default the last.", "COL")
    _: KW_ONLY
    task: Task | None = option(None, COLUMNS, "Where the target's values do not settle it.")


@dataclass(kw_only=True)
class TrainOptions(TableOptions, LearnerOptions, _Target):
    gains: bool = option(False, TREE, "Print each column's impurity at each split.")
    base: str | PathLike[str] | Any = option(
        None,
        RETRAINING,
        "Keep this model's rules and options unless the data objects.",
        "MODEL",
        typed_as=Path,
    )
    reset: Sequence[str] = option(
        (),
        RETRAINING,
        "With --base: do not inherit this option, such as weight; may be repeated.",
        "OPTION",
        typed_as=list[str],
    )
    out_of_core: bool | None = option(
        None,
        _DATABASE,
        "Have DuckDB count a file on disk, or not; by default its size decides.",
        flag="--out-of-core/--in-memory",
    )
