"""Classes: split on entropy, answer with probabilities, prune on log loss or errors."""

from collections.abc import Sequence

import numpy as np

from treecompile.columns.schema import Label
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import WEIGHT, Targets
from treecompile.learn.objectives.encoding import Encoding
from treecompile.learn.objectives.objective import SMOOTHINGS, Objective
from treecompile.learn.settings import Mode, Settings
from treecompile.learn.splits.impurity import Criterion
from treecompile.model import scores
from treecompile.model.model import default_event
from treecompile.model.tree import Leaf

_LEAST_PROBABILITY = 1e-6
"""No learnt rule is surer than a million to one."""
_DIGITS = 4
"""Of a probability, or of what it lacks to 1."""
_ERROR_SHARE = 0.9
"""Of the loss, where no class has a majority. It fades as one does: labels then say little."""
_LEAST_SHARE = 4e-5
"""Of the root's entropy. No tree that can be read has a rule for less."""
_RIDGE = 3.0
"""Rows outside the commonest class. A branch that expects fewer tells little."""

# What twice as many rules must save on each row, to be worth reading.
_PER_DOUBLING = 0.009
_STANDARD_ERRORS = 0.5
"""More is asked where few rows leave the loss in doubt."""
_SHARE_OF_SAVED = 0.05
"""Less is asked where there is little to win, as with a rare event."""
_SHARE_OF_LEFT = 0.15
"""And where the tree is nearly flawless."""


class Classification(Objective):
    least_alpha = 0.35

    def __init__(self, encoding: Encoding, root: Array, settings: Settings) -> None:
        super().__init__(encoding, root)
        totals, self._classes = self.weights(root), settings.classes
        self.threshold, self.event = settings.threshold, settings.positive
        if self.event is None and len(totals) == 2:
            self.event = default_event(self.counts(root).tolist())
        self._for_labels = settings.mode is Mode.LABELS
        if settings.balance:
            self.class_weights = totals.mean() / np.where(totals > 0, totals, totals.mean())
        if self.threshold is not None and self._for_labels:
            # The costs of the two errors under which that cut-off is the best one.
            costs = np.where(np.arange(2) == self.event, 1 - self.threshold, self.threshold)
            self.class_weights = costs * totals.sum() / (costs @ totals)
        scales = self.class_weights * self._unit
        self.criterion = Criterion(True, encoding.lanes, scales, encoding.dispersion)
        self.least_impurity = _LEAST_SHARE * float(self.impurity(self.root)[0])
        self._error_share = 1.0
        if settings.mode is Mode.PROBABILITIES:
            minority = 1 - float(self.means(root).max())
            self._error_share = _ERROR_SHARE * min(2 * minority, 1) ** 2
            self.ridge = _RIDGE / max(minority, 0.01)
            self.smoothings = SMOOTHINGS
        self.loss_per_impurity = self._error_share / 2 + (1 - self._error_share) * np.log(2)

    def means(self, sums: Array) -> Array:
        weights = self.weights(sums)
        return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300))

    def labels(self, answers: Array) -> Array:
        """The weightiest class, and the first in a tie; or the event, from the cut-off up."""
        if self.threshold is None or self.event is None:
            return np.asarray((answers * self.class_weights).round(9).argmax(axis=-1))
        return np.where(answers[..., self.event] >= self.threshold, self.event, 1 - self.event)

    def loss(self, sums: Array, answers: Array) -> Array:
        return np.asarray(np.einsum("...j,...j->...", self._losses(answers), self.weights(sums)))

    def _losses(self, answers: Array) -> Array:
        """Under each answer, of an average row of each class."""
        stated = answers * self.class_weights
        losses = self._error_share * (np.arange(stated.shape[-1]) != stated.argmax(-1)[..., None])
        if self._error_share < 1:
            shares = stated / np.maximum(stated.sum(axis=-1, keepdims=True), 1e-300)
            losses -= (1 - self._error_share) * np.log(np.maximum(shares, _LEAST_PROBABILITY))
        return np.asarray(losses * self.class_weights)

    def training_loss(self, sums: Array) -> Array:
        weights = self.weights(sums) * self.class_weights
        errors = weights.sum(axis=-1) - weights.max(axis=-1)
        if self._error_share == 1:
            return np.asarray(errors)
        surprise = np.log(2) * self.impurity(sums)
        return np.asarray(self._error_share * errors + (1 - self._error_share) * surprise)

    def row_losses(self, targets: Targets, rows: Array, answers: Array, given: Array) -> Array:
        weights = targets.addends[rows, WEIGHT] * self._unit if self._lanes > 1 else 1.0
        return np.asarray(self._losses(answers)[given, targets.outputs.take(rows)] * weights)

    def hits(self, targets: Targets, rows: Array, sums: Array) -> Array:
        return np.asarray(targets.outputs.take(rows) == self.counts(sums).argmax())

    def noise(self, sums: Array) -> Array:
        return np.full(len(sums), self.encoding.dispersion)

    def cost_of_doubling(self, least: float, constant: float) -> float:
        most = _PER_DOUBLING + _STANDARD_ERRORS * float(least / self.rows(self.root)[0]) ** 0.5
        return min(most, _SHARE_OF_SAVED * (constant - least), _SHARE_OF_LEFT * (least + most))

    def headline(self, answers: Array) -> Array:
        return np.asarray(answers[np.arange(len(answers)), self._headline_class(answers)])

    def decisions(self, answers: Array) -> Array:
        return self.labels(answers)[:, None] if self._for_labels else answers

    def gives_event(self, answers: Array) -> bool:
        return bool((self.labels(answers) == self.event).any())

    def observed(self, sums: Array, answers: Array) -> Array:
        return np.asarray(self.means(sums)[np.arange(len(answers)), self._headline_class(answers)])

    def _headline_class(self, answers: Array) -> Array | int:
        return self.labels(answers) if self.event is None else self.event

    def answer_of(self, leaf: Leaf, classes: Sequence[Label]) -> Array | None:
        if classes[leaf.label or 0] not in self._classes:
            return None
        known = dict(zip(classes, leaf.probabilities, strict=True))
        answer = np.array([known.get(label, 0.0) for label in self._classes])
        return np.asarray(answer / answer.sum())

    def scores(self, sums: Array, answers: Array) -> dict[str, float]:
        weights, found = self.weights(sums), {}
        if self.event is not None:
            events, others = weights[:, self.event], weights[:, 1 - self.event]
            if (auc := scores.auc(answers[:, self.event], events, others)) is not None:
                found["auc"] = auc
        found["log_loss"] = scores.log_loss(np.maximum(answers, _LEAST_PROBABILITY), weights)
        return found | {"accuracy": scores.accuracy(self.labels(answers), weights)}

    def constant_scores(self, sums: Array) -> dict[str, float]:
        """Its label is the commonest, whatever the cut-off."""
        commonest = self.means(self.root).argmax(axis=1)
        return super().constant_scores(sums) | {
            "accuracy": scores.accuracy(commonest, self.weights(sums))
        }

    def leaves(self, sums: Array, answers: Array, smoothed: bool) -> list[Leaf]:
        counts = self.counts(sums).tolist()
        is_raw = not smoothed and self._lanes == 1
        if smoothed:
            answers = _rounded(answers)
        labels, stated = self.labels(answers).tolist(), answers.tolist()
        return [
            Leaf(None, label, tuple(own), () if is_raw and any(own) else tuple(probabilities))
            for label, own, probabilities in zip(labels, counts, stated, strict=True)
        ]


def _rounded(probabilities: Array) -> Array:
    """Short decimals that still add up to 1."""
    kept = np.maximum(probabilities, _LEAST_PROBABILITY)
    scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(kept)))
    rounded = np.rint(kept * scale) / scale
    largest = np.arange(len(kept)), kept.argmax(axis=1)
    rounded[largest] = 0
    rounded[largest] = (1 - rounded.sum(axis=1)).round(10)
    return np.asarray(rounded)
