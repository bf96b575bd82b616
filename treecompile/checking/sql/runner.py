"""Runs a SQL file on given rows, or on a table of the user's."""

from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from math import inf
from typing import Any

import pandas as pd

from treecompile.checking.rows import Answers, CodeFailed, Row
from treecompile.checking.sql.file import SqlFile
from treecompile.checking.sql.tables import ROW_NUMBER, checking_of, embedded, inline_tables
from treecompile.columns.schema import Column
from treecompile.emit.deployment import Deployment
from treecompile.emit.sql.names import outputs, refuse_shadowing
from treecompile.emit.sql.source import ScoreTable
from treecompile.engines.connection import Chunk, Database, QueryError
from treecompile.engines.registry import connect, dialect_of
from treecompile.errors import TreecompileError
from treecompile.model.model import Model


class SqlRunner:
    def __init__(
        self, model: Model, file: SqlFile, deployment: Deployment, server: object | None
    ) -> None:
        """Without a `server`, rows go to an embedded engine."""
        self._model, self._file, self._server = model, file, server
        self._selected = list(deployment.selected)
        self._never_nan = [column.name in deployment.never_nan for column in model.columns]
        self._added: list[str] = []

    def can_hold(self, row: Row) -> bool:
        """Whether the table that the file was written for could."""
        if any(never and value != value for never, value in zip(self._never_nan, row, strict=True)):
            return False
        return bool(checking_of(self._file.dialect).infinity) or not (inf in row or -inf in row)

    def run(self, rows: Sequence[Row]) -> Answers:
        # A column that the query only passes on holds the row's number.
        read = {column.name for column in self._model.columns}
        passed = [Column(name, "number") for name in self._selected if name not in read]
        columns = [*self._model.columns, *passed]
        numbered = [(at, (*row, *[float(at)] * len(passed))) for at, row in enumerate(rows)]
        try:
            chunks = self._chunks(columns, numbered)
        except QueryError as error:
            raise CodeFailed(str(error).rstrip(".")) from None
        names = chunks[0][0]
        if absent := [name for name in (ROW_NUMBER, *self._selected) if name not in names]:
            kept = repr(absent[0]) if self._selected else "the table's columns, as `t.*` does"
            raise CodeFailed(f"it does not keep {kept}")
        at = names.index(ROW_NUMBER)
        result = sorted((row for _, part in chunks for row in part), key=lambda row: row[at])
        for place in (at, *(names.index(column.name) for column in passed)):
            if [row[place] for row in result] != list(range(len(rows))):
                raise CodeFailed("it did not give one answer for each row")
        self._added = names[:at] + names[at + 1 + len(self._selected or columns) :]
        return self._answers(names, result)

    def run_on_table(self, source: object, table: str | None) -> Iterator[tuple[Any, Answers]]:
        """The user's rows as DataFrames, with their answers. Call it after `run`."""
        dialect, file = self._file.dialect, self._file
        if not (name := table or file.table):
            raise TreecompileError("A bare expression names no table. Name one with --table.")
        also = [dialect.column(c.name) for c in self._model.columns if c.name not in self._selected]
        with self._connect(source) as database:
            stored = ScoreTable(name, database.columns(name))
            refuse_shadowing(self._selected or stored.columns, self._added)
            stored.refuse_unfit(self._model, dialect)
            first = 1
            try:
                for names, rows in database.chunks(
                    file.reading(dialect.table(name), self._selected, also)
                ):
                    index = pd.RangeIndex(first, first := first + len(rows))
                    frame = pd.DataFrame(list(map(tuple, rows)), index, names, dtype=object)
                    yield frame, self._answers(names, rows)
            except QueryError as error:
                raise TreecompileError(
                    f"The SQL runs on witness rows, but not on the names, types or values of table "
                    f"{name}: {error} Compile it with --db, or score a view that casts them."
                ) from None

    def _chunks(self, columns: list[Column], rows: list[tuple[int, Row]]) -> list[Chunk]:
        def answered(database: Database, table: str) -> Iterator[Chunk]:
            return database.chunks(self._file.reading(table, self._selected, [ROW_NUMBER]))

        dialect = self._file.dialect
        if self._server is None:
            with embedded(dialect, columns, rows) as (database, table):
                return list(answered(database, table))
        room = dialect.max_bytes - len(self._file.reading(ROW_NUMBER * 2).encode())
        with self._connect(self._server) as database:
            tables = inline_tables(dialect, columns, rows, room)
            return [chunk for table in tables for chunk in answered(database, table)]

    def _connect(self, source: object) -> Any:
        if (found := dialect_of(source)) != self._file.dialect.name:
            raise TreecompileError(
                f"The SQL is for {self._file.dialect.name}, and the database is {found}. "
                f"Compile it with --dialect {found}."
            )
        return connect(source)

    def _answers(self, names: list[str], rows: Sequence[Sequence[Any]]) -> Answers:
        """The added columns, told apart by how their names go on from that of the label."""
        if not self._added:
            raise CodeFailed("it adds no column")
        model, own = self._model, {name.lower() for name in self._added}
        added = outputs(model, "prediction" if "prediction" in own else min(self._added, key=len))
        place = {name.lower(): at for at, name in enumerate(names)}

        def cells(wanted: list[str]) -> list[list[Any]]:
            if absent := [name for name in wanted if name.lower() not in place]:
                raise CodeFailed(f"it has no column {absent[0]!r}")
            places = [place[name.lower()] for name in wanted]
            return [[row[at] for at in places] for row in rows]

        first = self._file.gives if self._file.gives in ("rule", "probability") else None
        first = first or ("number" if model.is_regression else "label")
        answers: Answers = {first: [row[0] for row in cells([added.label])]}
        if added.rule.lower() in own and not model.ensemble:
            answers["rule"] = [row[0] for row in cells([added.rule])]
        if model.is_scorecard and added.rules(model)[0].lower() in own:
            answers["rules"] = cells(added.rules(model))
        if any(name.startswith(f"{added.label.lower()}_proba_") for name in own):
            answers["probabilities"] = cells(added.probabilities)
        if given := list(takewhile(lambda n: added.reasons(n)[-1].lower() in own, count(1))):
            answers["reasons"] = cells(added.reasons(len(given)))
        if model.ensemble and self._file.table:
            answers["totals"] = cells(added.totals)
        return answers
