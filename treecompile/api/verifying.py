"""Checks a generated file against its model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from treecompile.checking.programs import BUILDERS, run_program
from treecompile.checking.report import Verification
from treecompile.checking.rows import Answers, CodeFailed, Row, to_rows, to_table
from treecompile.checking.scatter import scattered
from treecompile.checking.sql_engines import can_hold
from treecompile.checking.sql_file import read_sql
from treecompile.checking.sql_runner import SqlRunner
from treecompile.checking.witnesses import witnesses
from treecompile.columns.read import ReadOptions, read_features
from treecompile.emit.sql.dialects import DIALECTS
from treecompile.emit.sql.names import table_reference
from treecompile.engines.database import connect, dialect_of, is_database
from treecompile.engines.database_names import is_session
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.words import listed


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
    path, options = Path(file), ReadOptions(**reading)
    is_sql, in_database = path.suffix.lower() == ".sql", is_database(data) or is_session(data)
    _check_arguments(path, is_sql, db, table, in_database)
    report = Verification(str(file), model.n_leaves, bool(model.ensemble))
    report.data_rows = None if data is None else 0
    try:
        if not is_sql:
            run: Callable[[Sequence[Row]], Answers] = partial(run_program, model, path)
            _witness(report, model, run, shows_rule=not model.ensemble)
        else:
            if db is None and in_database and dialect_of(data) not in ("sqlite", "duckdb"):
                db = data
            sql = read_sql(path, dialect, None if db is None else dialect_of(db))
            runner = SqlRunner(model, sql, db)
            run = runner.run
            more = () if model.ensemble else scattered(model, sql.constants(model.columns))
            _witness(report, model, run, sql.gives_rule_alone, more, partial(can_hold, sql.dialect))
        if is_sql and in_database:
            for rows, answers in runner.run_on_table(data, table):
                report.compare(model, rows, answers)
        elif data is not None:
            for frame in _batches(data, table) if in_database else [data]:
                rows = read_features(frame, model.columns, options)
                if rows.n_rows:
                    report.compare(model, rows, run(to_rows(model.columns, rows)))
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
    run: Callable[[Sequence[Row]], Answers],
    shows_rule: bool,
    more: Iterable[Row] = (),
    storable: Callable[[Row], bool] = lambda row: True,
) -> None:
    found = witnesses(model, shows_rule=shows_rule)
    report.rules_covered, report.boundaries = found.leaves, found.boundaries
    rows = list(filter(storable, dict.fromkeys([*found.rows, *more])))
    report.compare(model, to_table(model.columns, rows), run(rows), rows)


def _batches(source: object, table: str | None) -> Iterator[Any]:
    with connect(source) as database:
        reference = table_reference(table or "", DIALECTS[database.dialect])
        yield from database.batches(f"SELECT * FROM {reference}")
