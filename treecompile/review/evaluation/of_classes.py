"""Scores labels and their probabilities."""

from collections.abc import Sequence

import numpy as np

from treecompile.columns.schema import Label
from treecompile.errors import TreecompileError
from treecompile.files.notes import some
from treecompile.model import scores
from treecompile.model.model import Model
from treecompile.model.scores import Array
from treecompile.review.evaluation.result import ClassScore, CutoffScore, Evaluation
from treecompile.review.evaluation.spectrum import Spectrum
from treecompile.review.evaluation.tally import Groups, Tally, share

_MOST_CUTOFFS = 20


class ClassTally(Tally):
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
                    share(right[at], given[at]),
                    share(right[at], true[at]),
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
            scores.cutoff_between(stated[at + 1], stated[at]),
            float(flagged[at] / flagged[-1]),
            float(caught[at] / flagged[at]),
            float(caught[at] / caught[-1]),
        )
        for at in useful
    ]
