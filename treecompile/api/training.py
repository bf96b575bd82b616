"""`tc.train`."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

from msgspec.structs import replace

from treecompile.api.loading import load
from treecompile.api.provenance import fingerprint, recorded_options, version
from treecompile.api.retraining import (
    check_retraining,
    inherited_options,
    is_same_training,
    naming_the_base,
)
from treecompile.api.train_options import TrainOptions
from treecompile.columns.policy.choice import Choice
from treecompile.columns.policy.strays import settle_strays
from treecompile.columns.read import read_training
from treecompile.columns.table import TrainingTable
from treecompile.errors import TreecompileError
from treecompile.files.whereabouts import is_too_large, lives_in_engine
from treecompile.learn.backend import Backend, Report
from treecompile.learn.fit import fit
from treecompile.learn.gains import gains_text
from treecompile.learn.memory.backend import MemoryBackend
from treecompile.learn.settings import check_options, settings_for
from treecompile.model.model import Model
from treecompile.notices import notice, progress
from treecompile.options import from_keywords

if TYPE_CHECKING:
    from treecompile.indb.survey import SurveyedTable

Keywords = ParamSpec("Keywords")


def _taking(
    declared: Callable[Keywords, TrainOptions],
) -> Callable[[Callable[..., Model]], Callable[Concatenate[Any, Keywords], Model]]:
    """Show the declared options to type checkers and to `help`, after the first parameter."""

    def decorate(function: Any) -> Any:
        own = inspect.signature(function)
        parameters = own.parameters["data"], *inspect.signature(declared).parameters.values()
        function.__signature__ = own.replace(parameters=parameters)
        return function

    return decorate


@_taking(TrainOptions)
def train(data: Any, target: str | None = None, **given: Any) -> Model:
    """Learn a tree or a scorecard from a DataFrame, a file, or `table` in a database.

    The keywords are the options of `treecompile train`. `gains` prints to standard output. Without
    pruning, scores are measured only if `cross_validate` asks for it.
    """
    base = given.get("base")
    base = base if base is None or isinstance(base, Model) else load(base)
    inherited = inherited_options(base, given)
    options = from_keywords(TrainOptions, {**inherited, **given, "target": target})
    with naming_the_base(inherited):
        check_options(options)
        check_retraining(options, base)
        return _train(data, options, base, inherited)


def _train(
    data: Any, options: TrainOptions, base: Model | None, inherited: Collection[str]
) -> Model:
    choice = Choice.of(options, options.target, options.task, options.textbook, base, inherited)
    with progress("Training") as report, _opened(data, choice, options, report) as (table, backend):
        name = table.target if isinstance(table.target, str) else table.target.name
        has_event = len(table.classes) == 2 and options.positive in table.classes
        if "positive" in inherited and not has_event:
            options.positive = None
        settings = settings_for(options, name, table.classes, backend.schema, table.group)
        rows = fingerprint(backend, table.classes)
        if base and not options.gains and is_same_training(base, backend, options, rows):
            return base
        fitted = fit(backend, settings, base, report)
        model = fitted.model
        settle_strays(table.strays, model.columns)
        training = replace(
            model.training,
            table=table.name,
            left_out=dict(sorted(table.left_out.items())),
            unused=tuple(sorted({*backend.table_order} - {c.name for c in model.columns})),
            options=recorded_options(options, base),
            fingerprint=rows,
            version=version(),
            distributions=fitted.backend.distributions(model.columns),
        )
        if options.gains:
            print(gains_text(fitted, settings, backend.table_order), end="\n\n")
    return replace(model, training=training)


@contextmanager
def _opened(
    data: Any, choice: Choice, options: TrainOptions, report: Report
) -> Iterator[tuple["TrainingTable | SurveyedTable", Backend]]:
    report("reading")
    in_database, on_disk = lives_in_engine(data, options.table), options.out_of_core
    if options.trees > 1 and (in_database or on_disk):
        raise TreecompileError(
            "--trees needs the rows in memory, and cannot learn inside a database or out of core. "
            "Export the table, or a sample of it, and train on that."
        )
    if on_disk is None and options.trees == 1 and not in_database and is_too_large(data):
        notice(f"{data} is large, so DuckDB counts it on disk. --in-memory overrides that.")
        on_disk = True
    if not (in_database or on_disk):
        table = read_training(data, choice, options)
        yield table, MemoryBackend(table)
        return
    from treecompile.indb.files import survey_file
    from treecompile.indb.survey import survey_database
    from treecompile.indb.training.backend import DatabaseBackend

    with ExitStack() as stack:
        surveyed = stack.enter_context(
            survey_database(data, options.table, choice)
            if in_database
            else survey_file(data, choice, options)
        )
        yield surveyed, DatabaseBackend(surveyed, report, stack)
