"""Reads a large file as memory would, a batch at a time, and stores its rows typed as Parquet."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from treecompile.columns.features import FeatureReader
from treecompile.columns.inference.kinds import Inferred
from treecompile.columns.inference.sketch import Sketch
from treecompile.columns.policy import demands, target
from treecompile.columns.policy.choice import Choice, Roles
from treecompile.columns.roles import read_amounts, read_times, time_format
from treecompile.columns.schema import MISSING, Column
from treecompile.columns.table import as_floats
from treecompile.engines.connection import ColumnType
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.opening import open_source
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source
from treecompile.files.values.cells import arrow_texts, as_categorical, factorize
from treecompile.files.whereabouts import PARQUET_SUFFIXES
from treecompile.notices import silenced


@dataclass(frozen=True)
class TypedFile:
    """What a first pass over the file found."""

    source: Source
    roles: Roles
    names: list[str]
    sketches: dict[str, Sketch]
    """Of all but the ignored columns, as is `inferred`."""
    inferred: dict[str, Inferred]
    is_typed: bool
    """Whether it is a file whose stored types and rows already mean what memory would read."""
    has_unlabelled: bool

    def type_of(self, name: str) -> ColumnType:
        if name in (self.roles.time, self.roles.weight) and not self.is_typed:
            return "number"
        found = self.inferred.get(name)
        if found is None or (name == self.roles.group and found.stray):
            return "text"
        return "date" if found.are_dates else found.values.column.kind


@contextmanager
def _opened(path: Path, choice: Choice, options: ReadOptions) -> Iterator[Source]:
    with open_source(path, options, Request(choice.names, streamed=True)) as source:
        yield source


def type_file(path: Path, choice: Choice, options: ReadOptions) -> TypedFile:
    with _opened(path, choice, options) as source:
        sketches: dict[str, Sketch] = {}
        has_unlabelled = False
        for frame in frames_without_total(source):
            if not sketches:
                if frame.empty:
                    target.check_rows("", 0, 0, source.title)
                roles, first = choice.roles(frame.columns.tolist(), source.title), frame.iloc[:0]
                names = [name for name in frame.columns if name not in roles.ignored]
                strict = target.reading_labels(source, choice.task)
                sketches = {
                    name: Sketch(
                        name, strict if name == roles.target else source, name in roles.texts
                    )
                    for name in names
                }
            labels = frame[roles.target]
            labelled = frame[labels.notna()] if labels.hasnans else frame
            has_unlabelled |= labels.hasnans
            for name, sketch in sketches.items():
                sketch.add(labelled[name])
    # Spelling is settled later, from the counts of all the values.
    inferred = {name: sketch.inferred("exact") for name, sketch in sketches.items()}
    if (stray := inferred[roles.target].stray) and not source.strays_are_missing:
        raise stray.error(demands.TARGET.problem)
    source.notes.flush()
    is_typed = not source.has_total and all(
        _is_as_stored(first[name], inferred[name], sketch, roles, choice)
        for name, sketch in sketches.items()
    )
    is_typed &= path.suffix.lower() in PARQUET_SUFFIXES
    return TypedFile(
        source, roles, first.columns.tolist(), sketches, inferred, is_typed, has_unlabelled
    )


def _is_as_stored(
    series: pd.Series[Any], inferred: Inferred, sketch: Sketch, roles: Roles, choice: Choice
) -> bool:
    name, kind = str(series.name), inferred.values.column.kind
    is_amount = name == roles.weight or (name == roles.target and choice.task == "regression")
    if kind == "number":
        return series.dtype.kind in "iuf" and not sketch.has_huge_integers
    if is_amount or name == roles.time:
        return not is_amount and series.dtype.kind == "M"
    if kind == "boolean":
        return series.dtype.kind == "b"
    if arrow_texts(series) is None and as_categorical(series).dtype != "category":
        is_read = name in (roles.target, roles.group) or roles.insists_on(name)
        return inferred.are_dates and not is_read
    return all(text.strip() for text in sketch.texts if text or name == roles.target)


def stage(path: Path, staged: Path, typed: TypedFile, choice: Choice, options: ReadOptions) -> None:
    # The first pass has said all that there is to say.
    with silenced(), _opened(path, choice, options) as source:
        source.marks = typed.source.marks
        tables = (
            _typed_rows(frame, source, typed, choice, options.spelling != "exact")
            for frame in frames_without_total(source)
        )
        first = next(tables)
        with parquet.ParquetWriter(staged, first.schema, compression="lz4") as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)


def _typed_rows(
    frame: pd.DataFrame, source: Source, typed: TypedFile, choice: Choice, blank_is_missing: bool
) -> Any:
    roles, lenient = typed.roles, replace(source, strays_are_missing=True)
    labels = frame[roles.target]
    if choice.task == "regression" or typed.type_of(roles.target) == "number":
        cells = pa.array(read_amounts(labels, source, demands.TARGET), from_pandas=True)
    else:
        cells = _cells(labels, typed.type_of(roles.target), source, blank_is_missing=True)
    is_labelled = cells.is_valid().to_numpy(zero_copy_only=False)
    rows = frame if is_labelled.all() else frame[is_labelled]
    columns = {}
    for name in typed.sketches:
        if name == roles.weight:
            columns[name] = pa.array(read_amounts(rows[name], source, demands.WEIGHT))
        elif name == roles.time:
            form = time_format(name, typed.sketches[name].texts)
            columns[name] = pa.array(read_times(rows[name], source, form))
        elif name != roles.target:
            columns[name] = _cells(rows[name], typed.type_of(name), lenient, blank_is_missing)
    table = pa.table(columns | {roles.target: cells.drop_null()})
    # Rows without a target stay as rows of nulls, to be counted.
    nulls = [pa.nulls(cells.null_count, column.type) for column in table.columns]
    return pa.concat_tables([table, pa.table(nulls, table.column_names)])


def _cells(
    series: pd.Series[Any], holds: ColumnType, source: Source, blank_is_missing: bool
) -> Any:
    if holds == "number" or holds == "boolean":
        name = str(series.name)
        reader = FeatureReader([Column(name, holds)], source, None)
        data = reader.read(series.to_frame()).columns[name].data
        if holds == "number":
            return pa.array(as_floats(data), from_pandas=True)
        return pa.array(data == 1, mask=data == MISSING)
    cells = factorize(series)
    texts = [None if blank_is_missing and not text.strip() else text for text in cells.texts]
    codes = np.asarray(cells.codes)
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
