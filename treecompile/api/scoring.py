"""Scores a table a batch at a time, so that memory does not grow with it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from treecompile.columns.features import FeatureReader
from treecompile.columns.read import request_for
from treecompile.columns.table import Table
from treecompile.emit.sql.names import outputs
from treecompile.errors import TreecompileError
from treecompile.files.atomic import FilePath
from treecompile.files.names import fold
from treecompile.files.notes import quoted
from treecompile.files.opening import open_source
from treecompile.files.options import Spelling, TableOptions
from treecompile.files.source import Source
from treecompile.files.whereabouts import lives_in_engine
from treecompile.files.writers import write_table
from treecompile.indb.relation import open_relation
from treecompile.indb.scoring import EngineAnswers, Query
from treecompile.model.interpreter import Answers
from treecompile.model.model import Model
from treecompile.notices import notice
from treecompile.review.drift.counts import Counts
from treecompile.review.drift.shifts import GROSS, shifts_of


@dataclass(frozen=True)
class Additions:
    """The columns that scoring adds."""

    output_column: str = "prediction"
    proba: bool = False
    rule: bool = False
    explain: bool = False


def score(
    model: Model,
    data: Any,
    output: FilePath | None,
    additions: Additions,
    options: TableOptions,
) -> None:
    """Write the rows of `data` with the model's answers, to a file or to standard output."""
    if lives_in_engine(data, options.table):
        with open_relation(data, options.table) as relation:
            batches = Query(model, relation, additions.proba).batches()
            write_table(
                _scored(model, Source(relation.title, []), batches, additions, None), output
            )
        return
    with open_source(data, options, request_for(model.columns, streamed=True)) as source:
        frames = ((frame, None) for frame in source.frames)
        write_table(_scored(model, source, frames, additions, options.spelling), output)


def _scored(
    model: Model,
    source: Source,
    batches: Iterable[tuple[pd.DataFrame, Answers | EngineAnswers | None]],
    additions: Additions,
    spelling: Spelling | None,
) -> Iterator[pd.DataFrame]:
    """Rows that an engine has answered are still read, to report new categories and explain."""
    if additions.rule or additions.explain:
        model.trees_with_rules("--explain" if additions.explain else "--rule")
    if additions.proba and model.is_regression:
        raise TreecompileError(
            "This model predicts a number, which has no probabilities. Drop --proba."
        )
    reader, counts = FeatureReader(model.columns, source, spelling), Counts.none(model)
    for frame, answers in batches:
        table = reader.read(frame)
        answers = answers or model.interpreter.answer(table)
        counts.add(table, answers.rules)
        added = _columns(model, table, answers, additions)
        taken = set(map(fold, added.columns))
        if clash := next((name for name in frame.columns if fold(name) in taken), None):
            raise TreecompileError(
                f"{source.title} already has a column {quoted(clash)}. "
                "Choose another name for the answer with --output-column."
            )
        as_it_came = frame.set_axis(source.header or frame.columns, axis=1)
        yield pd.concat([as_it_came.reset_index(drop=True), added], axis=1)
    reader.report()
    if shifts := shifts_of(model, counts, GROSS):
        more = f" `treecompile drift` lists {len(shifts) - 1:,} more." * (len(shifts) > 1)
        notice(f"These rows are unlike those of training. {shifts[0]}.{more}")


def _columns(
    model: Model, table: Table, answers: Answers | EngineAnswers, additions: Additions
) -> pd.DataFrame:
    name = additions.output_column
    names = outputs(model, name)
    columns: dict[str, Any] = {name: model.interpreter.predictions(answers)}
    if additions.proba:
        columns.update(zip(names.probabilities, answers.probabilities.T, strict=True))
    if additions.rule and answers.rules is not None:
        by_tree = answers.rules.reshape(-1, len(model.trees)).T
        columns.update(zip(names.rules(model), by_tree, strict=True))
    if additions.explain:
        columns[f"{name}_explanation"] = pd.array(
            model.interpreter.explain(table), "string[pyarrow]"
        )
    return pd.DataFrame(columns)
