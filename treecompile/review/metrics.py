"""Accuracy, the confusion matrix and each rule's record, from a table of counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from treecompile.columns.schema import Label
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.words import plain
from treecompile.notices import counted

_RULES_PRINTED = 30
_WIDEST_MATRIX = 30


class Count(NamedTuple):
    rule: int | None
    predicted: Label
    true: Label
    rows: int


class ClassScore(Struct, frozen=True):
    label: Label
    rows: int
    precision: float | None
    recall: float | None


class RuleScore(Struct, frozen=True):
    rule: int
    label: Label
    rows: int
    accuracy: float | None
    training_rows: int
    training_accuracy: float | None


class Outcome(Struct, frozen=True):
    row: int
    true: Label
    predicted: Label
    rule: int | None


class Evaluation(Struct, frozen=True):
    rows: int
    accuracy: float
    baseline: float
    """The accuracy of always guessing `commonest`."""
    commonest: Label
    classes: list[ClassScore]
    confusion: list[list[int]]
    """A row per true label and a column per predicted one, in the order of `classes`."""
    rules: list[RuleScore]
    """Least accurate first. An ensemble has none."""
    outcomes: list[Outcome]
    """Each row of a small table."""

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    def __str__(self) -> str:
        summary = (
            f"Accuracy {self.accuracy:.1%} on {counted(self.rows, 'row')}; "
            f"always guessing {plain(self.commonest)} gives {self.baseline:.1%}."
        )
        sections = [summary, self._matrix(), self._by_class(), self._by_rule(), self._by_row()]
        return "\n\n".join(filter(None, sections))

    def _matrix(self) -> str:
        labels = [plain(score.label) for score in self.classes]
        if len(labels) > _WIDEST_MATRIX:
            return "The confusion matrix is too wide to print; --json has it."
        rows = [[label, *row] for label, row in zip(labels, self.confusion, strict=True)]
        return _grid("Confusion matrix", ["true \\ predicted", *labels], rows)

    def _by_class(self) -> str:
        rows = [[plain(s.label), s.rows, s.precision, s.recall] for s in self.classes]
        return _grid("By class", ["class", "rows", "precision", "recall"], rows)

    def _by_rule(self) -> str:
        rows = [
            [str(s.rule), plain(s.label), s.rows, s.accuracy, s.training_rows, s.training_accuracy]
            for s in self.rules[:_RULES_PRINTED]
        ]
        header = ["rule", "label", "rows", "accuracy", "training rows", "training accuracy"]
        more = len(self.rules) - len(rows)
        rest = f"\n  and {more:,} more; --json has them all" if more else ""
        return _grid("By rule, worst first", header, rows) + rest

    def _by_row(self) -> str:
        rows = [
            [
                str(o.row),
                plain(o.true),
                plain(o.predicted),
                o.rule,
                "wrong" * (o.true != o.predicted),
            ]
            for o in self.outcomes
        ]
        return _grid("By row", ["row", "true", "predicted", "rule", ""], rows)


def evaluation(
    model: Model, counts: Iterable[Count], outcomes: Sequence[Outcome] = ()
) -> Evaluation:
    """True labels that are not among the model's classes count as wrong."""
    pairs, rule_rows, rule_right = Counter[tuple[Label, Label]](), Counter[int](), Counter[int]()
    for rule, predicted, true, rows in counts:
        pairs[true, predicted] += rows
        rule_rows[rule or 0] += rows
        rule_right[rule or 0] += rows * (predicted == true)
    total = pairs.total()
    if not total:
        raise TreecompileError("No row has a true label. Check the table, and --target.")
    labels = [*model.classes, *sorted({true for true, _ in pairs} - {*model.classes}, key=str)]
    confusion = [[pairs[true, predicted] for predicted in labels] for true in labels]
    classes = [
        ClassScore(label, sum(row), _share(row[at], sum(given)), _share(row[at], sum(row)))
        for at, (label, row, given) in enumerate(
            zip(labels, confusion, zip(*confusion, strict=True), strict=True)
        )
    ]
    commonest = max(classes, key=lambda score: score.rows)
    rules = [] if model.ensemble else _rule_scores(model, rule_rows, rule_right)
    accuracy, baseline = rule_right.total() / total, commonest.rows / total
    return Evaluation(
        total, accuracy, baseline, commonest.label, classes, confusion, rules, list(outcomes)
    )


def _rule_scores(model: Model, rows: Counter[int], right: Counter[int]) -> list[RuleScore]:
    scores = []
    for leaf in model.trees[0].leaves():
        rule, label, trained = leaf.rule or 0, leaf.label or 0, sum(leaf.counts)
        now, before = _share(right[rule], rows[rule]), _share(leaf.counts[label], trained)
        scores.append(RuleScore(rule, model.classes[label], rows[rule], now, trained, before))
    return sorted(scores, key=lambda s: (not s.rows, s.accuracy or 0, -s.rows, s.rule))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _grid(title: str, header: list[str], rows: Sequence[Sequence[object]]) -> str:
    """Text to the left, counts and shares to the right."""
    if not rows:
        return ""
    cells = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = [str.ljust if isinstance(value, str) else str.rjust for value in rows[0]]
    lines = (
        "  ".join(
            align(cell, width) for cell, width, align in zip(row, widths, aligns, strict=True)
        )
        for row in cells
    )
    return "\n  ".join([title, *map(str.rstrip, lines)])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1%}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
