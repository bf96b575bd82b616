"""Scores a regression."""

from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np

from treecompile.model.model import Model
from treecompile.model.scores import Array
from treecompile.review.evaluation.result import Evaluation
from treecompile.review.evaluation.tally import Groups, Tally


class NumberTally(Tally):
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
