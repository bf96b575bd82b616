"""`tc.train`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from treecompile.api.loading import load
from treecompile.columns.options import ColumnOptions
from treecompile.columns.policy.choice import Choice
from treecompile.columns.policy.strays import settle_strays
from treecompile.columns.read import read_training
from treecompile.files.atomic import FilePath
from treecompile.files.options import ReadOptions
from treecompile.files.whereabouts import is_too_large, lives_in_engine
from treecompile.learn.fitting import fit
from treecompile.learn.gains import gains_text
from treecompile.learn.ground import Report
from treecompile.learn.lesson import Lesson, lesson_in_memory, refuse_regression
from treecompile.learn.settings import Settings
from treecompile.model.model import Model
from treecompile.model.training import Training
from treecompile.notices import notice, progress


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
    out_of_core: bool | None = None,
    **reading: Any,
) -> Model:
    """Learn a tree from a DataFrame, a file, or `table` in a database.

    The keywords are the options of `treecompile train`. `gains` prints to standard output. Without
    pruning, accuracy is measured only if `cross_validate` asks for it.
    """
    settings = Settings(textbook, max_depth, max_leaves, min_leaf, prune, balance, cross_validate)
    if base is not None and not isinstance(base, Model):
        base = load(base)
    choice = Choice.of(
        ColumnOptions(ignore=ignore, keep=keep, categorical=categorical),
        target,
        None,
        textbook,
        base,
    )
    options = ReadOptions(**reading)
    with (
        progress("Training") as report,
        _lesson(data, table, out_of_core, choice, options, report) as lesson,
    ):
        ground = lesson.ground
        tree, columns, accuracy, draft = fit(ground, lesson.classes, settings, base, report)
        settle_strays(lesson.strays, columns)
        left_out = dict(sorted(lesson.left_out.items()))
        unused = tuple(sorted({*lesson.column_order} - {column.name for column in columns}))
        training = Training("treecompile", lesson.name, bool(balance), accuracy, left_out, unused)
        model = Model(lesson.target, lesson.classes, columns, (tree,), training=training)
        if gains:
            criteria = settings.criteria(ground.class_counts)
            print(gains_text(ground, draft, model, criteria, lesson.column_order), end="\n\n")
    return model


@contextmanager
def _lesson(
    data: Any,
    table: str | None,
    out_of_core: bool | None,
    choice: Choice,
    options: ReadOptions,
    report: Report,
) -> Iterator[Lesson]:
    report("reading")
    in_database = lives_in_engine(data, table)
    if not (in_database or out_of_core or (out_of_core is None and is_too_large(data))):
        yield lesson_in_memory(read_training(data, choice, options))
        return
    from treecompile.indb.files import survey_file
    from treecompile.indb.ground import DatabaseGround
    from treecompile.indb.survey import survey_database

    if not in_database and out_of_core is None:
        notice(f"{data} is large, so DuckDB counts it on disk. --in-memory overrides that.")
    with (
        survey_database(data, table, choice)
        if in_database
        else survey_file(data, choice, options) as found
    ):
        refuse_regression(found.classes)
        used = {c.name: c for c in found.predictors if c.kind != "text" or c.categories}
        ground = DatabaseGround(
            found.reader,
            [used[name] for name in sorted(used)],
            found.numbers,
            found.target,
            found.classes,
            found.class_counts,
            report,
        )
        yield Lesson(
            ground,
            found.name,
            found.target.name,
            found.classes,
            list(used),
            found.left_out,
            found.strays,
        )
