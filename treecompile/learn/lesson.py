"""A table made ready for the learner."""

from typing import NamedTuple

from treecompile.columns.schema import Label
from treecompile.columns.table import Stray, TrainingTable
from treecompile.errors import TreecompileError
from treecompile.learn.ground import Ground
from treecompile.learn.grove import Grove


class Lesson(NamedTuple):
    ground: Ground
    name: str | None
    target: str
    classes: tuple[Label, ...]
    column_order: list[str]
    """The ground's columns as the table has them."""
    left_out: dict[str, str]
    strays: dict[str, Stray]


def refuse_regression(classes: tuple[Label, ...]) -> None:
    if not classes:
        raise TreecompileError("The target looks like a quantity. Pass a column of classes.")


def lesson_in_memory(table: TrainingTable) -> Lesson:
    refuse_regression(table.classes)
    features = {
        v.column.name: v for v in table.features if v.column.kind != "text" or v.column.categories
    }
    grove = Grove([features[name] for name in sorted(features)], table.labels, len(table.classes))
    return Lesson(
        grove, table.name, table.target, table.classes, list(features), table.left_out, table.strays
    )
