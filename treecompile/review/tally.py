"""Counts a source's rows by rule, predicted label and true label."""

from collections import Counter

import numpy as np

from treecompile.columns.features import FeatureReader
from treecompile.columns.labels import LabelReader
from treecompile.columns.table import MISSING
from treecompile.errors import TreecompileError
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.names import find_columns
from treecompile.files.notes import quoted
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.indb.relation import Relation
from treecompile.indb.scoring import Query
from treecompile.model.model import Model
from treecompile.notices import counted, notice
from treecompile.review.metrics import Count, Evaluation, Outcome, evaluation

SMALL_TABLE_ROWS = 50


def evaluate_source(
    model: Model, source: Source, target: str, spelling: Spelling | None = None
) -> Evaluation:
    features = FeatureReader(model.columns, source, spelling)
    truth = LabelReader(model.classes, source)
    tally = Counter[tuple[int, int, int]]()
    first_rows: list[tuple[int, int, int]] = []
    for frame in frames_without_total(source):
        name = _find_target(target, frame.columns.tolist(), source.title)
        answers = model.interpreter.answer(features.read(frame))
        rules = np.zeros(len(frame), int) if answers.rules is None else answers.rules
        true = truth.read(frame[name])
        rows = list(zip(rules.tolist(), answers.labels.tolist(), true.tolist(), strict=True))
        tally.update(rows)
        first_rows += rows[: SMALL_TABLE_ROWS - len(first_rows)]
    features.report()
    return _evaluation(model, target, truth, tally, first_rows)


def evaluate_relation(model: Model, relation: Relation, target: str) -> Evaluation:
    """The engine scores and counts, so no row leaves it."""
    name, source = (
        _find_target(target, list(relation.types), relation.title),
        Source(relation.title, []),
    )
    found, truth = (
        Query(model, relation, proba=False).tally(name),
        LabelReader(model.classes, source),
    )
    true = truth.read(found["true"].rename(name)).tolist()
    tally = Counter[tuple[int, int, int]]()
    for (rule, predicted, _, rows), code in zip(found.to_numpy().tolist(), true, strict=True):
        tally[rule, predicted, code] += rows
    source.notes.flush()
    return _evaluation(model, target, truth, tally, [])


def _find_target(target: str, names: list[str], title: str) -> str:
    try:
        return find_columns([target], names, title)[0]
    except TreecompileError as error:
        raise TreecompileError(f"{error} --target names the column of true labels.") from None


def _evaluation(
    model: Model,
    target: str,
    truth: LabelReader,
    tally: Counter[tuple[int, int, int]],
    first_rows: list[tuple[int, int, int]],
) -> Evaluation:
    if unlabelled := sum(rows for (_, _, code), rows in tally.items() if code == MISSING):
        notice(f"Left out {counted(unlabelled, 'row')} with no {quoted(target)}.")
    labels = truth.labels
    counts = [
        Count(rule or None, labels[predicted], labels[code], rows)
        for (rule, predicted, code), rows in tally.items()
        if code != MISSING
    ]
    outcomes = [
        Outcome(row, labels[code], labels[predicted], rule or None)
        for row, (rule, predicted, code) in enumerate(first_rows, 1)
        if code != MISSING and tally.total() <= SMALL_TABLE_ROWS
    ]
    return evaluation(model, counts, outcomes)
