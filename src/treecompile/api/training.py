"""`tc.train`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from treecompile.api.loading import load
from treecompile.learn.fitting import fit
from treecompile.learn.gains import gains_text
from treecompile.learn.ground import Report
from treecompile.learn.lesson import Choice, Lesson, lesson_in_memory
from treecompile.learn.settings import Settings
from treecompile.model.model import Model, Training
from treecompile.notices import progress
from treecompile.tables.atomic import FilePath
from treecompile.tables.options import ReadOptions


def train(
    data: Any,
    target: str | None = None,
    *,
    textbook: bool = False,
    gains: bool = False,
    base: Model | FilePath | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_leaf: int = 1,
    prune: bool = True,
    balance: bool = False,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    cross_validate: bool = False,
    table: str | None = None,
    **reading: Any,
) -> Model:
    """Learn a tree from a DataFrame, a file, or `table` in a database.

    The keywords are the options of `treecompile train`. `gains` prints to standard output. Without
    pruning, accuracy is measured only if `cross_validate` asks for it.
    """
    settings = Settings(textbook, max_depth, max_leaves, min_leaf, prune, balance, cross_validate)
    if base is not None and not isinstance(base, Model):
        base = load(base)
    choice = Choice.of(target, ignore, keep, categorical, textbook, base)
    with progress("Training") as report, _lesson(data, table, choice, reading, report) as lesson:
        ground = lesson.ground
        tree, columns, accuracy, draft = fit(ground, lesson.classes, settings, base, report)
        left_out = dict(sorted(lesson.left_out.items()))
        training = Training(
            table=lesson.name, balanced=balance, accuracy=accuracy, left_out=left_out
        )
        model = Model(lesson.target, lesson.classes, columns, (tree,), training=training)
        if gains:
            criteria = settings.criteria(ground.class_counts)
            print(gains_text(ground, draft, model, criteria, lesson.column_order), end="\n\n")
    return model


@contextmanager
def _lesson(
    data: Any, table: str | None, choice: Choice, reading: dict[str, Any], report: Report
) -> Iterator[Lesson]:
    report("reading")
    yield lesson_in_memory(data, choice, ReadOptions(**reading))
