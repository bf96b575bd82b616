"""`tc.train`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from treecompile.api.loading import load
from treecompile.files.atomic import FilePath
from treecompile.files.options import ReadOptions
from treecompile.files.whereabouts import is_too_large, lives_in_engine
from treecompile.learn.fitting import fit
from treecompile.learn.gains import gains_text
from treecompile.learn.ground import Report
from treecompile.learn.lesson import Choice, Lesson, lesson_in_memory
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
    choice = Choice.of(target, ignore, keep, categorical, textbook, base)
    options = ReadOptions(**reading)
    with (
        progress("Training") as report,
        _lesson(data, table, out_of_core, choice, options, report) as lesson,
    ):
        ground = lesson.ground
        tree, columns, accuracy, draft = fit(ground, lesson.classes, settings, base, report)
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
    if lives_in_engine(data, table):
        from treecompile.indb.relation import open_relation
        from treecompile.indb.survey import lesson_in_engine

        with open_relation(data, table) as relation:
            yield lesson_in_engine(relation, choice, report)
    elif out_of_core or (out_of_core is None and is_too_large(data)):
        from treecompile.indb.files import file_speller, open_large_file
        from treecompile.indb.survey import lesson_in_engine

        if out_of_core is None:
            notice(f"{data} is large, so DuckDB counts it on disk. --in-memory overrides that.")
        with open_large_file(data, choice, options) as relation:
            yield lesson_in_engine(relation, choice, report, file_speller(options))
    else:
        yield lesson_in_memory(data, choice, options)
