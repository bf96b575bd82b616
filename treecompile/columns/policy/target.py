"""Whether the target is a class or a number, and the targets that are neither."""

from collections.abc import Sequence
from dataclasses import replace

from treecompile.columns.options import Task
from treecompile.columns.policy.choice import Choice
from treecompile.columns.schema import MAX_CLASSES, Kind, Label
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.files.source import Source
from treecompile.notices import counted, notice

MANY_CLASSES = 30
_MANY_FRACTIONS = 10


def reading_labels(source: Source, task: Task | None) -> Source:
    """How the target is typed. --strays must not cost the classes `1, 2, other` their word."""
    most_classes = None if task == "classification" else MANY_CLASSES
    return replace(source, strays_are_missing=False, most_classes=most_classes)


def task_of(kind: Kind, some_values: Sequence[Label], choice: Choice) -> Task:
    """`some_values` are all that differ, or more than `MANY_CLASSES` of them."""
    if choice.task or kind != "number":
        return choice.task or "classification"
    fractions = any(isinstance(value, float) and value % 1 > 0 for value in some_values)
    most = _MANY_FRACTIONS if fractions else MANY_CLASSES
    return "regression" if len(some_values) > most else "classification"


def check_rows(target: str, rows: int, labelled: int, title: str) -> None:
    if not rows:
        raise TreecompileError(f"{title} has no rows to learn from. Add data rows to it.")
    if not labelled:
        raise TreecompileError(
            f"The target {quoted(target)} is empty in every row. Name another with --target."
        )
    if labelled < rows:
        notice(f"Left out {counted(rows - labelled, 'row')} with no {quoted(target)}.")


def check_classes(target: str, n_classes: int, rows: int, choice: Choice) -> None:
    if n_classes > MAX_CLASSES:
        found = f"more different values than the limit of {MAX_CLASSES:,} classes"
    elif n_classes > max(MANY_CLASSES, rows / 2) and not (choice.as_given or choice.task):
        found = f"{n_classes:,} different values in {rows:,} rows"
    else:
        return
    raise TreecompileError(
        f"The target {quoted(target)} has {found}: it looks like a quantity or an identifier, not "
        "a class. Pass --task regression if it is a number, or name another column with --target."
    )
