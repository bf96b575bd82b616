"""The one reader: any source of rows, as typed columns."""

from collections.abc import Sequence
from typing import Any

from treecompile.columns.features import FeatureReader
from treecompile.columns.schema import Column
from treecompile.columns.table import Table, TrainingTable
from treecompile.columns.training import training_table
from treecompile.files.names import names_in
from treecompile.files.opening import open_source
from treecompile.files.options import ReadOptions as ReadOptions
from treecompile.files.source import Request
from treecompile.files.totals import frames_without_total


def read_training(
    data: Any,
    target: str | None,
    options: ReadOptions,
    *,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    as_given: bool = False,
) -> TrainingTable:
    """Rows to learn from. With `as_given`, only `ignore` leaves a named column out."""
    target = None if target is None else str(target)
    ignore, keep, categorical = map(names_in, (ignore, keep, categorical))
    request = Request(() if target is None else (target,), texts=tuple(categorical))
    with open_source(data, options, request) as source:
        (frame,) = frames_without_total(source)
        table = training_table(
            frame,
            source,
            target,
            options.spelling,
            ignore=ignore,
            keep=keep,
            categorical=categorical,
            as_given=as_given,
        )
    source.notes.flush()
    return table


def read_features(data: Any, columns: Sequence[Column], options: ReadOptions) -> Table:
    """Rows to score, read by a model's columns."""
    with open_source(data, options, request_for(columns)) as source:
        (frame,) = source.frames
        reader = FeatureReader(columns, source, options.spelling)
        table = reader.read(frame)
    reader.report()
    return table


def request_for(columns: Sequence[Column], streamed: bool = False) -> Request:
    texts = tuple(column.name for column in columns if column.kind == "text")
    return Request(tuple(column.name for column in columns), texts, streamed)
