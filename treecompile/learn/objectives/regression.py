"""A number: split on squared error, answer with a mean, prune on squared error."""

from collections.abc import Sequence
from math import floor, log10

import numpy as np

from treecompile.columns.schema import Label
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import SQUARES, TOTAL, WEIGHT, Targets
from treecompile.learn.objectives.encoding import Encoding
from treecompile.learn.objectives.objective import SMOOTHINGS, Objective
from treecompile.learn.settings import Mode, Settings
from treecompile.learn.splits.impurity import Criterion
from treecompile.model.tree import Leaf

_STEPS_PER_SPREAD = 20
"""A leaf's number is rounded no more coarsely, which costs under 0.0003 of the error."""
_FINEST_SHARE = 1e-8
"""Of the target's range. The sums hold no more."""
_FEWEST_DIGITS = 3
_RIDGE = 15.0
"""Rows. The mean of fewer is mostly noise, or one outlier."""

_R2_PER_DOUBLING = 0.02
"""What twice as many rules must add, to be worth reading."""
_SHARE_OF_SAVED = 0.06
"""Less is asked where there is little to win."""
_SHARE_OF_LEFT = 0.3
"""And where the tree is nearly flawless."""


class Regression(Objective):
    loss_per_impurity = 1.0

    def __init__(self, encoding: Encoding, root: Array, settings: Settings) -> None:
        super().__init__(encoding, root)
        self.criterion = Criterion(
            False, encoding.lanes, np.array([self._unit]), encoding.dispersion
        )
        if settings.mode is Mode.PROBABILITIES:
            self.ridge, self.smoothings = _RIDGE, (0.0, *SMOOTHINGS[:-1])
        self.least_alpha = max(float(self.noise(self.root)[0]) * 1e-3, 1e-300)

    def means(self, sums: Array) -> Array:
        return np.asarray(sums[:, TOTAL] / np.maximum(sums[:, WEIGHT], 1))[:, None]

    def loss(self, sums: Array, answers: Array) -> Array:
        weight, total, squares = (sums[:, lane] * self._unit for lane in (WEIGHT, TOTAL, SQUARES))
        return np.asarray(squares - answers[..., 0] * (2 * total - weight * answers[..., 0]))

    def training_loss(self, sums: Array) -> Array:
        return self.impurity(sums)

    def row_losses(self, targets: Targets, rows: Array, answers: Array, given: Array) -> Array:
        return self.loss(targets.addends.take(rows, axis=0), answers[given])

    def hits(self, targets: Targets, rows: Array, sums: Array) -> Array:
        return np.asarray(self.means(targets.addends.take(rows, axis=0)) > self.means(sums))[:, 0]

    def noise(self, sums: Array) -> Array:
        variance = self.impurity(sums) / np.maximum(self.rows(sums) - 1, 1)
        return np.asarray(2 * self.encoding.dispersion * variance)

    def cost_of_doubling(self, least: float, constant: float) -> float:
        most = _R2_PER_DOUBLING * constant
        return min(most, _SHARE_OF_SAVED * (constant - least), _SHARE_OF_LEFT * (least + most / 10))

    def headline(self, answers: Array) -> Array:
        return np.asarray(self.encoding.centre + self.encoding.radius * answers[:, 0])

    def short(self, figure: float) -> float:
        return _rounded(
            float(figure), self.decimals(self.spreads(self.root)[0] / 100), self.decimals(0.0)
        )

    def observed(self, sums: Array, answers: Array) -> Array:
        return self.headline(self.means(sums))

    def answer_of(self, leaf: Leaf, classes: Sequence[Label]) -> Array | None:
        return np.array([(leaf.scores[0] - self.encoding.centre) / self.encoding.radius])

    def scores(self, sums: Array, answers: Array) -> dict[str, float]:
        error = max(float(self.loss(sums, answers).sum()), 0.0)
        found = {"rmse": self.encoding.radius * (error / self.weights(sums).sum()) ** 0.5}
        spread = self.impurity(sums.sum(axis=0, keepdims=True))[0]
        return {"r2": 1 - error / spread} | found if spread else found

    def spreads(self, sums: Array) -> Array:
        """Each node's standard deviation, in the target's units."""
        variance = self.impurity(sums) / np.maximum(self.weights(sums)[:, 0], 1e-300)
        return np.asarray(self.encoding.radius * np.sqrt(variance))

    def decimals(self, spread: float) -> int:
        """The decimal places that mean something beside this spread."""
        return -floor(log10(max(spread / _STEPS_PER_SPREAD, self.encoding.radius * _FINEST_SHARE)))

    def leaves(self, sums: Array, answers: Array, smoothed: bool) -> list[Leaf]:
        rows, spreads = self.rows(sums), self.spreads(sums)
        order = spreads.argsort()
        typical = spreads[order[np.searchsorted(rows[order].cumsum(), rows.sum() / 2)]]
        fewest, most = self.decimals(typical), self.decimals(0.0)
        return [
            Leaf(None, None, (count,), (_rounded(number, fewest, most),), float(f"{spread:.3g}"))
            for count, number, spread in zip(
                rows.tolist(), self.headline(answers).tolist(), spreads.tolist(), strict=True
            )
        ]


def _rounded(number: float, fewest: int, most: int) -> float:
    """To at least `fewest` places; a small number among large ones keeps a few digits."""
    own = _FEWEST_DIGITS - 1 - floor(log10(abs(number))) if number else 0
    return round(number, max(fewest, min(own, most))) + 0.0
