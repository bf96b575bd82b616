"""Checks a generated file against its model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from treecompile.checking.data import DataReader
from treecompile.checking.programs import BUILDERS, run_program
from treecompile.checking.report import Verification
from treecompile.checking.rows import Answers, CodeFailed, Row, to_table
from treecompile.checking.sql.file import read_sql
from treecompile.checking.sql.runner import SqlRunner
from treecompile.checking.witnesses.cutoff import beside_cutoff
from treecompile.checking.witnesses.scatter import scattered
from treecompile.checking.witnesses.splits import witnesses
from treecompile.emit.deployment import Deployment, renamed
from treecompile.engines.registry import ENGINES, connect, dialect_of, is_database, is_session
from treecompile.errors import TreecompileError
from treecompile.files.opening import open_source
from treecompile.files.options import ReadOptions, Spelling
from treecompile.files.source import Request, Source
from treecompile.model.model import Model
from treecompile.model.words import listed
from treecompile.options import from_keywords

Run = Callable[[Sequence[Row]], Answers]

_TYPES = (
    "The file agrees on every witness row, so it is not stale. The cause is a column's type or "
    "collation in this table: compile with --db, or score a view that casts the column."
)


def verify(
    model: Model,
    file: str | PathLike[str],
    *,
    data: Any = None,
    db: Any = None,
    table: str | None = None,
    dialect: str | None = None,
    **reading: Any,
) -> Verification:
    """Run `file` on rows built from the model, and on `data`, and compare every answer.

    `db` is the URL or session of the engine on which SQL runs, if not an embedded one. Where `data`
    is a database, SQL runs there on `table`, or on the table that it names. `dialect` serves for a
    SQL file that has lost its header. Other keywords say how to read `data`.
    """
    path, options = Path(file), from_keywords(ReadOptions, reading)
    is_sql, in_database = path.suffix.lower() == ".sql", is_database(data) or is_session(data)
    _check_arguments(path, is_sql, db, table, in_database)
    report = Verification(str(file), model.n_leaves, not model.has_rules)
    report.data_rows = None if data is None else 0
    deployment = Deployment.read(path.read_text("utf-8", "replace"))
    if deployment.model_id not in (None, model.id):
        report.notes.append(f"The file is of model {deployment.model_id}, and this is {model.id}.")
    model = renamed(model, deployment.renames)
    try:
        if is_sql:
            if db is None and in_database and not ENGINES[dialect_of(data)].suffixes:
                db = data
            sql = read_sql(path, dialect, None if db is None else dialect_of(db))
            runner = SqlRunner(model, sql, deployment, db)
            run: Run = runner.run
            more = scattered(model, sql.constants(model.columns)) if model.has_rules else ()
            _witness(report, model, run, sql.gives, more, runner.can_hold)
        else:
            run = partial(run_program, model, path)
            _witness(report, model, run, "rule" if model.has_rules else None)
        if in_database:
            batches = runner.run_on_table(data, table) if is_sql else _batches(data, table or "")
            _compare(report, model, Source("The table", []), batches, run, options.spelling)
        elif data is not None:
            names = (*(column.name for column in model.columns), *deployment.renames)
            with open_source(data, options, Request(names)) as source:
                frames = ((_as_deployed(frame, deployment), None) for frame in source.frames)
                _compare(report, model, source, frames, run, options.spelling)
    except CodeFailed as failure:
        report.failure = str(failure)
    return report


def _check_arguments(
    path: Path, is_sql: bool, db: object, table: str | None, in_database: bool
) -> None:
    if not is_sql and path.suffix.lower() not in BUILDERS:
        kinds = listed([*BUILDERS, ".sql"])
        raise TreecompileError(f"{path} is not code that verify can run. Give a {kinds} file.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise TreecompileError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if db is not None and not is_sql:
        raise TreecompileError(f"--db is for SQL, and {path} is not SQL. Leave it out.")
    if table and not in_database:
        raise TreecompileError("--table needs a database. Give its file or URL as --data.")
    if in_database and not is_sql and not table:
        raise TreecompileError("--data is a database. Name its table with --table.")


def _witness(
    report: Verification,
    model: Model,
    run: Run,
    shows: str | None,
    more: Iterable[Row] = (),
    storable: Callable[[Row], bool] = lambda row: True,
) -> None:
    found = witnesses(model, shows=shows)
    report.rules_covered, report.boundaries = found.leaves, found.boundaries
    rows = list(filter(storable, dict.fromkeys([*found.rows, *beside_cutoff(model), *more])))
    report.compare(model, to_table(model.columns, rows), rows, run(rows), is_data=False)


def _compare(
    report: Verification,
    model: Model,
    source: Source,
    batches: Iterable[tuple[Any, Answers | None]],
    run: Run,
    spelling: Spelling | None,
) -> None:
    """Each DataFrame comes with its answers if a database has given them already."""
    reader, is_stale, in_place = DataReader(model, source, spelling), not report.ok, False
    for frame, answers in batches:
        if len(frame):
            table, rows = reader.read(frame)
            report.compare(model, table, rows, answers or run(rows), is_data=True)
            in_place = answers is not None
    if not report.data_rows:
        raise TreecompileError(f"{source.title} has no rows to compare on. Check --data.")
    reader.report()
    report.notes += reader.conversions()
    if not is_stale:
        report.advice = list(reader.misspellings()) or ([_TYPES] if in_place else report.advice)
    if report.ok and (fault := next(reader.faults(), None)):
        report.failure, report.advice = fault, ["Correct the column, or train on these values."]


def _as_deployed(frame: Any, deployment: Deployment) -> Any:
    """A file may have the training table's names, or production's."""
    renames = deployment.renames
    return frame if set(renames.values()) <= set(frame) else frame.rename(columns=renames)


def _batches(source: object, table: str) -> Iterator[tuple[Any, None]]:
    with connect(source) as database:
        reference = ENGINES[database.dialect].dialect.table(table)
        yield from ((frame, None) for frame in database.batches(f"SELECT * FROM {reference}"))
