"""The one reader: any source of rows, as typed columns."""

from collections.abc import Sequence
from typing import Any

from treecompile.columns.features import FeatureReader
from treecompile.columns.policy.choice import Choice
from treecompile.columns.schema import Column
from treecompile.columns.table import Table, TrainingTable
from treecompile.columns.training import training_table
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.opening import open_source
from treecompile.files.options import ReadOptions as ReadOptions
from treecompile.files.source import Request


def read_training(data: Any, choice: Choice, options: ReadOptions) -> TrainingTable:
    """Rows to learn from."""
    with open_source(data, options, Request(choice.names)) as source:
        (frame,) = frames_without_total(source)
        table = training_table(frame, source, choice, options.spelling)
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
    return Request(tuple(column.name for column in columns), streamed)
