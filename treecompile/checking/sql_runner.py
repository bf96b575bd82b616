"""Runs a SQL file on given rows, or on a table of the user's."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from treecompile.checking.rows import Answers, CodeFailed, Row
from treecompile.checking.sql_engines import ROW_NUMBER, embedded, inline_tables
from treecompile.checking.sql_file import SqlFile
from treecompile.columns.features import FeatureReader
from treecompile.columns.schema import Column
from treecompile.columns.table import Table
from treecompile.emit.sql.dialects import IMPORTED_BOOLEANS
from treecompile.emit.sql.names import outputs, refuse_shadowing, table_reference
from treecompile.engines.database import Database, QueryError, connect, dialect_of
from treecompile.errors import TreecompileError
from treecompile.files.source import Source
from treecompile.model.model import Model


class SqlRunner:
    def __init__(self, model: Model, file: SqlFile, server: object | None) -> None:
        """Without a `server`, rows go to an embedded engine."""
        self._model, self._file, self._server = model, file, server
        self._added: list[str] = []

    def run(self, rows: Sequence[Row]) -> Answers:
        dialect, columns, numbered = self._file.dialect, self._model.columns, [*enumerate(rows)]
        if self._server is None:
            with embedded(dialect, columns, numbered) as (database, table):
                chunks = list(self._chunks(database, table))
        else:
            room = dialect.max_bytes - len(self._file.reading("").encode())
            with self._connect(self._server) as database:
                tables = inline_tables(dialect, columns, numbered, room)
                chunks = [chunk for table in tables for chunk in self._chunks(database, table)]
        names = chunks[0][0]
        if ROW_NUMBER not in names:
            raise CodeFailed("it does not keep the table's columns, as `SELECT t.*` does")
        at = names.index(ROW_NUMBER)
        result = sorted((row for _, part in chunks for row in part), key=lambda row: row[at])
        if [row[at] for row in result] != list(range(len(rows))):
            raise CodeFailed("it did not give one answer for each row")
        self._added = names[:at] + names[at + 1 + len(columns) :]
        return self._answers(names, result)

    def run_on_table(self, source: object, table: str | None) -> Iterator[tuple[Table, Answers]]:
        """The user's rows in batches, with their answers. Call it after `run`."""
        reference = table_reference(table, self._file.dialect) if table else self._file.table
        if not reference:
            raise TreecompileError("A bare expression names no table. Name one with --table.")
        reader = FeatureReader(self._model.columns, Source(f"Table {reference}", []), None)
        with self._connect(source) as database:
            [(existing, _)] = database.chunks(f"SELECT * FROM {reference} LIMIT 1")
            refuse_shadowing(existing, self._added)
            first = 1
            for names, rows in (chunk for chunk in self._chunks(database, reference) if chunk[1]):
                index = pd.RangeIndex(first, first := first + len(rows))
                frame = pd.DataFrame(list(map(tuple, rows)), index, names, dtype=object)
                for column in self._model.columns:
                    _restore_words(frame, column)
                yield reader.read(frame), self._answers(names, rows)
        reader.report()

    def _connect(self, source: object) -> Any:
        if (found := dialect_of(source)) != self._file.dialect.name:
            raise TreecompileError(
                f"The SQL is for {self._file.dialect.name}, and the database is {found}. "
                f"Compile it with --dialect {found}."
            )
        return connect(source)

    def _chunks(self, database: Database, table: str) -> Iterator[tuple[list[str], Any]]:
        try:
            yield from database.chunks(self._file.reading(table))
        except QueryError as error:
            raise CodeFailed(str(error).rstrip(".")) from None

    def _answers(self, names: list[str], rows: Sequence[Sequence[Any]]) -> Answers:
        """The added columns, told apart by how their names go on from that of the label."""
        if not self._added:
            raise CodeFailed("it adds no column")
        label = "prediction" if "prediction" in self._added else min(self._added, key=len)
        added = outputs(self._model, label)
        place = {name.lower(): at for at, name in enumerate(names)}

        def cells(wanted: list[str]) -> list[list[Any]]:
            if absent := [name for name in wanted if name.lower() not in place]:
                raise CodeFailed(f"it has no column {absent[0]!r}")
            places = [place[name.lower()] for name in wanted]
            return [[row[at] for at in places] for row in rows]

        own = {name.lower() for name in self._added}
        first = "rule" if self._file.gives_rule_alone else "label"
        answers: Answers = {first: [row[0] for row in cells([added.label])]}
        if added.rule.lower() in own and not self._model.ensemble:
            answers["rule"] = [row[0] for row in cells([added.rule])]
        if any(name.startswith(f"{added.label.lower()}_proba_") for name in own):
            answers["probabilities"] = cells(added.probabilities)
        if self._model.ensemble:
            answers["totals"] = cells(added.scores)
        return answers


def _restore_words(frame: pd.DataFrame, column: Column) -> None:
    """Read the booleans that an engine's import made of yes and no as those words."""
    words = {
        truth: category
        for truth, spellings in IMPORTED_BOOLEANS.items()
        for category in column.categories
        if category.lower() in spellings
    }
    for name in frame.columns if words else ():
        if name.lower() == column.name.lower():
            cells = [words.get(v, v) if isinstance(v, bool) else v for v in frame[name]]
            frame[name] = pd.Series(cells, frame.index, object)
