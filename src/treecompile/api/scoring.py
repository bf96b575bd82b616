"""Scores a table a batch at a time, so that memory does not grow with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from treecompile.emit.sql_names import outputs
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.tables.atomic import FilePath
from treecompile.tables.features import FeatureReader
from treecompile.tables.names import fold
from treecompile.tables.notes import quoted
from treecompile.tables.opening import open_source
from treecompile.tables.options import ReadOptions, Spelling
from treecompile.tables.read import request_for
from treecompile.tables.source import Source
from treecompile.tables.table import Table
from treecompile.tables.writers import write_table


@dataclass(frozen=True)
class Additions:
    """The columns that scoring adds."""

    output_column: str = "prediction"
    proba: bool = False
    rule: bool = False
    explain: bool = False


def score(
    model: Model, data: Any, output: FilePath | None, additions: Additions, options: ReadOptions
) -> None:
    """Write the rows of `data` with the model's answers, to a file or to standard output."""
    with open_source(data, options, request_for(model.columns, streamed=True)) as source:
        write_table(scored_frames(model, source, additions, options.spelling), output)


def scored_frames(
    model: Model, source: Source, additions: Additions, spelling: Spelling | None = None
) -> Iterator[pd.DataFrame]:
    """Each of the source's frames as it came, followed by the added columns."""
    if additions.rule or additions.explain:
        model.only_tree("--explain" if additions.explain else "--rule")
    reader = FeatureReader(model.columns, source, spelling)
    for frame in source.frames:
        added = _answers(model, reader.read(frame), additions)
        taken = set(map(fold, added.columns))
        if clash := next((name for name in frame.columns if fold(name) in taken), None):
            raise TreecompileError(
                f"{source.title} already has a column {quoted(clash)}. "
                "Choose another name for the answer with --output-column."
            )
        as_it_came = frame.set_axis(source.header or frame.columns, axis=1)
        yield pd.concat([as_it_came.reset_index(drop=True), added], axis=1)
    reader.report()


def _answers(model: Model, table: Table, additions: Additions) -> pd.DataFrame:
    answers, name = model.interpreter.answer(table), additions.output_column
    names = outputs(model, name)
    columns: dict[str, Any] = {name: pd.Series(model.classes).array.take(answers.labels)}
    if additions.proba:
        columns.update(zip(names.probabilities, answers.probabilities.T, strict=True))
    if additions.rule:
        columns[names.rule] = answers.rules
    if additions.explain:
        columns[f"{name}_explanation"] = pd.array(model.interpreter.explain(table), dtype="str")
    return pd.DataFrame(columns)
