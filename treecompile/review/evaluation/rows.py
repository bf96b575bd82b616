"""Evaluates on the rows of a file or a frame, a batch at a time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from treecompile.columns.features import FeatureReader
from treecompile.columns.labels import LabelReader
from treecompile.columns.policy import demands
from treecompile.columns.roles import read_amounts
from treecompile.columns.schema import MISSING
from treecompile.errors import TreecompileError
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.names import find_columns
from treecompile.files.notes import quoted
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.model.interpreter import Answers
from treecompile.model.model import Model
from treecompile.model.scores import Array
from treecompile.notices import counted, notice
from treecompile.review.evaluation.of_classes import ClassTally
from treecompile.review.evaluation.of_numbers import NumberTally
from treecompile.review.evaluation.result import Evaluation, Outcome
from treecompile.review.evaluation.spectrum import Spectrum
from treecompile.review.evaluation.tally import Groups

SMALL_TABLE_ROWS = 50


def evaluate_source(
    model: Model, source: Source, target: str, weight: str | None, spelling: Spelling | None
) -> Evaluation:
    features, judge = FeatureReader(model.columns, source, spelling), Judge(model, source)
    for frame in frames_without_total(source):
        names = frame.columns.tolist()
        truth = frame[find_target(target, names, source.title)]
        weights = None if weight is None else frame[find_columns([weight], names, source.title)[0]]
        judge.add(model.interpreter.answer(features.read(frame)), truth, weights)
    features.report()
    report_unlabelled(judge.unlabelled, target)
    return judge.evaluation()


def find_target(target: str, names: list[str], title: str) -> str:
    try:
        return find_columns([target], names, title)[0]
    except TreecompileError as error:
        raise TreecompileError(f"{error} --target names the column of true labels.") from None


def report_unlabelled(rows: int, target: str) -> None:
    if rows:
        notice(f"Left out {counted(rows, 'row')} with no {quoted(target)}.")


class Judge:
    """Holds a model's answers against the true ones."""

    def __init__(self, model: Model, source: Source) -> None:
        self._source, self._labels = source, LabelReader(model.classes, source)
        self._tally = NumberTally(model) if model.is_regression else ClassTally(model)
        self._true_numbers, self._outcomes = Spectrum(1), list[Outcome]()
        self.unlabelled = 0

    @property
    def can_score(self) -> bool:
        tally = self._tally
        return tally.knows_a_label if isinstance(tally, ClassTally) else tally.rows > 0

    def add(self, answers: Answers, truth: pd.Series[Any], weight: pd.Series[Any] | None) -> None:
        tally = self._tally
        if isinstance(tally, NumberTally):
            true = read_amounts(truth, self._source, demands.TARGET)
            is_labelled = ~np.isnan(true)
        else:
            true = self._labels.read(truth)
            is_labelled = true != MISSING
            self._note_outcomes(answers, true)
        kept = slice(None) if is_labelled.all() else is_labelled
        true = true[kept]
        self.unlabelled += len(is_labelled) - len(true)
        weights = ones = np.ones(len(true))
        if weight is not None:
            weights = read_amounts(weight.iloc[kept], self._source, demands.WEIGHT)
        groups = Groups(None if answers.rules is None else answers.rules[kept], ones, weights)
        if isinstance(tally, NumberTally):
            errors = true - answers.numbers[kept]
            weighted = weights * errors
            tally.add(groups, answers.numbers[kept], (weighted, weighted * errors, abs(weighted)))
            self._true_numbers.add(true, weights)
        else:
            tally.add(groups, answers.labels[kept], answers.probabilities[kept], true)

    def evaluation(self) -> Evaluation:
        if isinstance(self._tally, ClassTally):
            return replace(self._tally.evaluation(self._labels.labels), outcomes=self._outcomes)
        numbers, (weights,) = self._true_numbers.totals()
        return self._tally.evaluation(
            lambda mean: float(np.average(abs(numbers - mean), weights=weights))
        )

    def _note_outcomes(self, answers: Answers, true: Array) -> None:
        above, labels = self._tally.rows + self.unlabelled, self._labels.labels
        if above + len(true) > SMALL_TABLE_ROWS:
            self._outcomes = []
            return
        rules = None if self._tally.model.ensemble else answers.rules
        self._outcomes += [
            Outcome(
                above + at + 1,
                labels[code],
                labels[answers.labels[at]],
                None if rules is None else int(rules[at]),
            )
            for at, code in enumerate(true.tolist())
            if code != MISSING
        ]
