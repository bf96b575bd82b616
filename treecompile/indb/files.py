"""Files too large for memory, which an embedded DuckDB counts instead."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from msgspec import structs

from treecompile.columns.inference.kinds import infer
from treecompile.columns.inference.sketch import CountedCells
from treecompile.columns.inference.spelling import comparison
from treecompile.columns.policy.choice import Choice
from treecompile.columns.schema import Column
from treecompile.engines.connection import Database
from treecompile.engines.registry import connect
from treecompile.errors import TreecompileError
from treecompile.files.options import ReadOptions, Spelling
from treecompile.files.source import Source
from treecompile.files.whereabouts import memory_limit
from treecompile.indb.relation import describe
from treecompile.indb.staging import TypedFile, stage, type_file
from treecompile.indb.survey import SurveyedTable, survey

_ENGINE_MEMORY = 2**30
_VIEW = "file_rows"


@contextmanager
def survey_file(data: Any, choice: Choice, options: ReadOptions) -> Iterator[SurveyedTable]:
    """Clean Parquet is counted where it lies. Any other file is first read into a temporary one."""
    if not (isinstance(data, str | os.PathLike) and os.path.isfile(data)):
        raise TreecompileError("--out-of-core needs DATA to be a file. Check the path.")
    path = Path(data)
    with TemporaryDirectory(prefix="treecompile-") as folder, connect("duckdb://") as database:
        typed = type_file(path, choice, options)
        if len({name.lower() for name in typed.names}) < len(typed.names):
            raise TreecompileError(
                f"{path} has column names that differ only in letter case, which DuckDB cannot "
                "tell apart. Rename one, or pass --in-memory."
            )
        if not typed.is_typed:
            stage(path, path := Path(folder) / "rows.parquet", typed, choice, options)
        _create_view(database, path, folder)
        types = {name: typed.type_of(name) for name in typed.names}
        if choice.task == "regression":
            types[typed.roles.target] = "number"
        relation = replace(describe(database, _VIEW, typed.source.name), types=types)
        levels = {name: sketch.levels for name, sketch in typed.sketches.items() if sketch.levels}
        spell = partial(_spelt, options.spelling)
        found = survey(relation, choice, spell, levels, comparison(options.spelling))
        yield _as_in_memory(found, typed, options.spelling)


def _create_view(database: Database, path: Path, scratch: str) -> None:
    engine = database.connection
    engine.execute("SET temp_directory = ?", [scratch])
    engine.execute("SET memory_limit = ?", [f"{int(min(memory_limit() / 4, _ENGINE_MEMORY))}B"])
    # DuckDB would take these characters in a name for a pattern.
    exact = "".join(f"[{c}]" if c in "*?[" else c for c in str(path.absolute()))
    literal = "'" + exact.replace("'", "''") + "'"
    # Told nothing, DuckDB trusts statistics that leave NaN out, and so skips the test for it.
    flags = "hive_partitioning = false, can_have_nan = true"
    database.rows(f"CREATE VIEW {_VIEW} AS SELECT * FROM read_parquet({literal}, {flags})")


def _spelt(spelling: Spelling | None, name: str, rows: dict[str, int]) -> Column:
    """Tidies spelling as the reader does for any file."""
    source = Source("The file", [], is_file=True)
    found = infer(pd.Series(name=name, dtype=object), CountedCells.of(rows), source, spelling, True)
    source.notes.flush()
    return found.values.column


def _as_in_memory(
    found: SurveyedTable, typed: TypedFile, spelling: Spelling | None
) -> SurveyedTable:
    """Adds what the typed copy no longer shows: strays, blanks, and labels written as `1.0`."""
    target, classes = typed.inferred[found.target.name], found.classes
    if found.target.kind == "number" and not (target.is_whole or typed.has_unlabelled):
        classes = tuple(map(float, classes))
    candidates = typed.roles.candidates(typed.names)
    strays = {name: stray for name in candidates if (stray := typed.inferred[name].stray)}
    predictors = found.predictors
    if spelling != "exact":
        predictors = [_with_blanks(c, typed.sketches[c.name].texts) for c in predictors]
    return replace(found, classes=classes, strays=strays, predictors=predictors)


def _with_blanks(column: Column, texts: list[str]) -> Column:
    blanks = {text: "" for text in texts if text.isspace() and column.kind == "text"}
    return structs.replace(column, spellings=dict(sorted((column.spellings | blanks).items())))
