"""Adds up groups of scored rows, a batch at a time, into an `Evaluation`."""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from treecompile.columns.schema import Label
from treecompile.errors import TreecompileError
from treecompile.files.notes import some
from treecompile.model import scores
from treecompile.model.model import Model
from treecompile.model.scores import Array
from treecompile.review.evaluation.result import ClassScore, CutoffScore, Evaluation, RuleScore
from treecompile.review.evaluation.spectrum import Spectrum
from treecompile.review.figures import mean_interval, share_interval
from treecompile.review.rule_index import RuleIndex

_MOST_CUTOFFS = 20


class Groups(NamedTuple):
    """Rows that share their rules and answer, and among classes their true label. One will do."""

    rules: Array | None
    rows: Array
    weights: Array


class _Tally:
    def __init__(self, model: Model) -> None:
        self.model, self.rows, self._index = model, 0, RuleIndex(model)
        self._by_rule = np.zeros((5, len(self._index.leaves)))

    def _add(self, groups: Groups, stated: Array, observed: Array, other: Array) -> None:
        """The last two are already weighted. `other` is the hits, or the squared errors."""
        self.rows += int(groups.rows.sum())
        amounts = groups.rows, groups.weights, groups.weights * stated, observed, other
        self._by_rule += [self._index.sums(groups.rules, each) for each in amounts]

    def _check(self, weight: float) -> None:
        if not self.rows:
            raise TreecompileError("No row has a true label. Check the table, and --target.")
        if not weight:
            raise TreecompileError("The weight is 0 in every row. Correct it, or drop --weight.")

    def _rule_scores(self) -> list[RuleScore]:
        model, found = self.model, []
        for (tree, leaf), sums in zip(self._index.leaves, self._by_rule.T.tolist(), strict=True):
            rows, weight, trained = int(sums[0]), sums[1], sum(leaf.counts)
            stated, observed, other = (total / weight if weight else None for total in sums[2:])
            interval = None
            if stated is not None and observed is not None and other is not None:
                spread = sqrt(max(other - (observed - stated) ** 2, 0))
                interval = (
                    mean_interval(observed, spread, rows)
                    if model.is_regression
                    else share_interval(observed, rows)
                )
            label = None if model.ensemble else leaf.label
            found.append(
                RuleScore(
                    model.rule_name(tree, leaf) if model.ensemble else leaf.rule or 0,
                    None if label is None else model.classes[label],
                    rows,
                    None if model.is_regression else other,
                    trained,
                    None if label is None else _share(leaf.counts[label], trained),
                    stated if model.ensemble else model.stated(leaf),
                    observed,
                    interval,
                )
            )
        return found


class NumberTally(_Tally):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._sums = np.zeros(5)
        self._origin: float | None = None
        """Near the mean, so that a large offset costs the squares no digits."""

    def add(self, groups: Groups, predicted: Array, errors: Sequence[Array]) -> None:
        """`errors` are the weighted sums of truth less prediction: plain, squared and absolute."""
        if not len(predicted):
            return
        weights, (plain, squared, absolute) = groups.weights, errors
        if self._origin is None:
            self._origin = float(predicted[0] + plain[0] / (weights[0] or 1))
        self._add(groups, predicted, weights * predicted + plain, squared)
        shifted = predicted - self._origin
        first = weights * shifted + plain
        second = shifted * (first + plain) + squared
        self._sums += [each.sum() for each in (weights, first, second, squared, absolute)]

    def evaluation(self, mean_deviation: Callable[[float], float]) -> Evaluation:
        """`mean_deviation` gives the true numbers' mean distance from the number passed to it."""
        self._check(self._sums[0])
        first, second, squared, absolute = (self._sums[1:] / self._sums[0]).tolist()
        mean, variance = (self._origin or 0) + first, max(second - first**2, 0)
        return Evaluation(
            rows=self.rows,
            r2=1 - squared / variance if variance else None,
            rmse=sqrt(squared),
            mae=absolute,
            constant={"r2": 0.0, "rmse": sqrt(variance), "mae": mean_deviation(mean)},
            average=mean,
            rules=sorted(self._rule_scores(), key=lambda score: -(score.stated or 0)),
        )


class ClassTally(_Tally):
    """A true label that the model lacks counts as wrong, and has no part in log loss and Brier."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._confusion = np.zeros((2, len(model.classes), len(model.classes)))
        """Rows and weights, by true and predicted label."""
        self._losses, self._ranking = np.zeros(2), Spectrum(2)

    def add(self, groups: Groups, labels: Array, probabilities: Array, truth: Array) -> None:
        weights, event, n_classes = groups.weights, self.model.event, len(self.model.classes)
        if extra := max(int(truth.max(initial=0)) + 1 - self._confusion.shape[1], 0):
            self._confusion = np.pad(self._confusion, ((0, 0), (0, extra), (0, 0)))
        cells = truth.astype(np.intp) * n_classes + labels
        for matrix, amounts in zip(self._confusion, (groups.rows, weights), strict=True):
            matrix += np.bincount(cells, amounts, matrix.size).reshape(matrix.shape)
        each, known = np.arange(len(truth)), weights * (truth < n_classes)
        of_truth = probabilities[each, np.minimum(truth, n_classes - 1)]
        if weight := known.sum():
            squares = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * of_truth + 1
            self._losses += scores.log_loss(of_truth, known) * weight, (squares * known).sum()
        right = weights * (truth == labels)
        if event is None:
            self._add(groups, probabilities[each, labels], right, right)
        else:
            events = weights * (truth == event)
            self._add(groups, probabilities[:, event], events, right)
            self._ranking.add(probabilities[:, event], events, weights - events)

    @property
    def knows_a_label(self) -> bool:
        return bool(self._confusion[1, : len(self.model.classes)].any())

    def evaluation(self, labels: Sequence[Label]) -> Evaluation:
        """`labels` are what the true codes stand for: the classes, and then any others."""
        model, n_classes = self.model, len(self.model.classes)
        total = self._confusion[1].sum()
        self._check(total)
        others = [
            at for at in range(n_classes, self._confusion.shape[1]) if self._confusion[0, at].any()
        ]
        if not self.knows_a_label:
            raise TreecompileError(
                f"No true label is one that the model gives: the table has "
                f"{some(str(labels[at]) for at in others)}, and the model "
                f"{some(map(str, model.classes))}. Check --target, and how labels are written."
            )
        order = [*range(n_classes), *sorted(others, key=lambda at: str(labels[at]))]
        rows, weights = np.pad(self._confusion[:, order], ((0, 0), (0, 0), (0, len(others))))
        true, given, right = weights.sum(axis=1), weights.sum(axis=0), weights.diagonal()
        shares = true[:n_classes] / true[:n_classes].sum()
        # With two classes, Brier's score is customarily that of one of them.
        halved = 2 if n_classes == 2 else 1
        log_loss, brier = (self._losses / true[:n_classes].sum()).tolist()
        constant = {
            "log_loss": scores.log_loss(shares, shares) + 0.0,
            "brier": float(1 - shares @ shares) / halved,
            "accuracy": float(true.max() / total),
        }
        stated, (events, rest) = self._ranking.totals()
        auc = scores.auc(stated, events, rest)
        return Evaluation(
            rows=self.rows,
            positive=None if model.event is None else model.classes[model.event],
            auc=auc,
            gini=None if auc is None else 2 * auc - 1,
            ks=None if auc is None else _ks(events, rest),
            log_loss=_settled(log_loss),
            brier=_settled(brier / halved),
            accuracy=float(right.sum() / total),
            constant=({} if auc is None else {"auc": 0.5, "gini": 0.0, "ks": 0.0}) | constant,
            average=None if model.event is None else float(true[model.event] / total),
            baseline=constant["accuracy"],
            commonest=labels[order[true.argmax()]],
            classes=[
                ClassScore(
                    labels[code],
                    int(rows[at].sum()),
                    _share(right[at], given[at]),
                    _share(right[at], true[at]),
                )
                for at, code in enumerate(order)
            ],
            confusion=rows.astype(int).tolist(),
            cutoffs=[] if auc is None else _cutoffs(stated, events, rest),
            rules=sorted(self._rule_scores(), key=lambda s: (not s.rows, s.accuracy or 0, -s.rows)),
        )


def _settled(score: float) -> float:
    """Without the last digits, which depend on the order in which rows were added."""
    return float(f"{score:.12g}")


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _ks(events: Array, others: Array) -> float:
    return float(np.abs(events.cumsum() / events.sum() - others.cumsum() / others.sum()).max())


def _cutoffs(stated: Array, events: Array, others: Array) -> list[CutoffScore]:
    """Those that catch more events than the next higher one, spread over the range of recall."""
    stated, caught, flagged = stated[::-1], events[::-1].cumsum(), (events + others)[::-1].cumsum()
    useful = np.flatnonzero(events[::-1][:-1] > 0)
    if len(useful) > _MOST_CUTOFFS:
        steps = caught[useful] * _MOST_CUTOFFS // caught[-1]
        useful = useful[np.unique(steps, return_index=True)[1]]
    return [
        CutoffScore(
            _between(stated[at + 1], stated[at]),
            float(flagged[at] / flagged[-1]),
            float(caught[at] / flagged[at]),
            float(caught[at] / caught[-1]),
        )
        for at in useful
    ]


def _between(low: float, high: float) -> float:
    """A short decimal above `low` and at most `high`."""
    shorter = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return next((cut for cut in shorter if low < cut < high), float(high))
