"""What `evaluate` gives. Every share and score follows the weights; `rows` are real rows."""

import msgspec
from msgspec import Struct

from treecompile.columns.schema import Label
from treecompile.model.words import percent, plain
from treecompile.notices import counted
from treecompile.review.figures import SCORE_NAMES, amount, figure, score_text, span
from treecompile.review.grid import grid

_RULES_PRINTED = 40
_WIDEST_MATRIX = 30


class ClassScore(Struct, frozen=True):
    label: Label
    rows: int
    precision: float | None
    recall: float | None


class RuleScore(Struct, frozen=True):
    rule: int | str
    """A scorecard's is text such as `2.3`."""
    label: Label | None
    rows: int
    accuracy: float | None
    training_rows: int
    training_accuracy: float | None
    stated: float | None
    """The event's probability, the label's among many classes, or the number: its mean here."""
    observed: float | None
    interval: tuple[float, float] | None
    """Of `observed`, at 95%."""

    @property
    def is_off(self) -> bool:
        if self.stated is None or self.interval is None:
            return False
        return not self.interval[0] <= self.stated <= self.interval[1]


class CutoffScore(Struct, frozen=True):
    threshold: float
    flagged: float
    """The share of rows whose probability is at least that."""
    precision: float
    recall: float


class Outcome(Struct, frozen=True):
    row: int
    true: Label
    predicted: Label
    rule: int | None


class Evaluation(Struct, frozen=True, kw_only=True):
    """A score that does not apply is None."""

    rows: int
    weight: str | None = None
    """The column of weights."""
    positive: Label | None = None
    auc: float | None = None
    gini: float | None = None
    ks: float | None = None
    log_loss: float | None = None
    brier: float | None = None
    accuracy: float | None = None
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    constant: dict[str, float] = {}
    """The same scores for one answer to every row: these rows' own class shares, or their mean."""
    average: float | None = None
    """The event's rate, or the target's mean, in these rows."""
    baseline: float | None = None
    """The accuracy of always guessing `commonest`."""
    commonest: Label | None = None
    classes: list[ClassScore] = []
    confusion: list[list[int]] = []
    """Rows, by true label and then by predicted one, in the order of `classes`."""
    cutoffs: list[CutoffScore] = []
    rules: list[RuleScore] = []
    """Least accurate first; for a number, highest first. An imported ensemble has none."""
    outcomes: list[Outcome] = []
    """Each row of a small table."""
    failures: list[str] = []
    """The floors and ceilings that were missed."""

    @property
    def scores(self) -> dict[str, float]:
        found = {name: getattr(self, name) for name in SCORE_NAMES}
        return {name: score for name, score in found.items() if score is not None}

    @property
    def scale(self) -> float | None:
        """The size of a difference that matters, if the target is a number."""
        return None if self.rmse is None else self.constant["rmse"]

    @property
    def is_of_training_rows(self) -> bool:
        """As far as can be told: every rule has just the rows that it was learnt from."""
        return len(self.rules) > 1 and all(s.rows == s.training_rows for s in self.rules)

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    def __str__(self) -> str:
        sections = (self._headline, self._scores, self._matrix, self._by_class, self._by_cutoff)
        texts = [section() for section in (*sections, self._by_rule, self._by_row)]
        if self.is_of_training_rows:
            texts[0] += "\nThese seem to be the training rows; expect less of new ones."
        return "\n\n".join(filter(None, [*texts, "\n".join(self.failures)]))

    def _headline(self) -> str:
        rows = counted(self.rows, "row") + (
            f" weighted by {plain(self.weight)}" if self.weight else ""
        )
        if self.commonest is None:
            mean = figure(self.average, self.scale)
            return f"RMSE {amount(self.rmse or 0)} on {rows}, whose mean is {mean}."
        accuracy = (
            f"Accuracy {self.accuracy:.1%} on {rows}; "
            f"always guessing {plain(self.commonest)} gives {self.baseline:.1%}."
        )
        if self.auc is None or self.positive is None:
            return accuracy
        rate = f"{percent(self.average or 0)} of the rows are {plain(self.positive)}"
        return f"AUC {self.auc:.3f}, where chance gives 0.5; {rate}.\n{accuracy}"

    def _scores(self) -> str:
        rows = [
            [SCORE_NAMES[name], score_text(name, score), score_text(name, self.constant.get(name))]
            for name, score in self.scores.items()
        ]
        return grid("Scores", ["", "model", "one answer for all"], rows)

    def _matrix(self) -> str:
        labels = [plain(score.label) for score in self.classes]
        if len(labels) > _WIDEST_MATRIX:
            return "The confusion matrix is too wide to print; --json has it."
        rows = [[label, *row] for label, row in zip(labels, self.confusion, strict=True)]
        return grid("Confusion matrix", ["true \\ predicted", *labels], rows)

    def _by_class(self) -> str:
        rows = [[plain(s.label), s.rows, s.precision, s.recall] for s in self.classes]
        return grid("By class", ["class", "rows", "precision", "recall"], rows)

    def _by_cutoff(self) -> str:
        rows = [[f"{s.threshold:g}", s.flagged, s.precision, s.recall] for s in self.cutoffs]
        return grid("By cut-off", ["--threshold", "flagged", "precision", "recall"], rows)

    def _by_rule(self) -> str:
        order, rules, scale = "worst first", self.rules, self.scale
        if any(isinstance(score.rule, str) for score in rules):
            order, rules = "tree by tree", sorted(rules, key=_by_tree)
        elif self.positive is not None or scale is not None:
            order, rules = "highest first", sorted(rules, key=lambda s: -(s.stated or 0))
        has_labels = any(score.label is not None for score in rules)
        rows = [
            [
                str(s.rule),
                *([] if s.label is None else [plain(s.label)]),
                s.rows,
                figure(s.stated, scale),
                figure(s.observed, scale),
                span(s.interval, scale),
                "*" * s.is_off,
            ]
            for s in rules[:_RULES_PRINTED]
        ]
        header = ["rule", *["label"] * has_labels, "rows", "stated", "observed", "95% interval", ""]
        notes = ["* The stated figure lies outside the interval."] * any(row[-1] for row in rows)
        notes += [f"And {len(rules) - len(rows):,} more; --json has all."] * (
            len(rules) > len(rows)
        )
        return "\n  ".join([grid(f"By rule, {order}", header, rows, 1 + has_labels), *notes])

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
        return grid("By row", ["row", "true", "predicted", "rule", ""], rows, left=3)


def _by_tree(score: RuleScore) -> list[int]:
    return list(map(int, str(score.rule).split(".")))
