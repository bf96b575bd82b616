"""What the learner asks of a target, all answered from sums."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from treecompile.columns.schema import Label
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import WEIGHT, Targets
from treecompile.learn.objectives.encoding import Encoding
from treecompile.learn.splits.entropy import X_LOG_X
from treecompile.learn.splits.impurity import Criterion, impurities
from treecompile.model.tree import Leaf

SMOOTHINGS = (1.0, 10.0, 30.0, 75.0, 180.0, 450.0, 1100.0)


class Objective(ABC):
    """Sums are by (node, lane), and answers by (node, output), perhaps under further axes."""

    criterion: Criterion
    event: int | None = None
    """Of two classes, the positive one."""
    smoothings: Sequence[float] = (1.0,)
    """Those that cross-validation chooses among."""
    ridge = 0.0
    """Rows. A cut that leaves fewer on one side is likelier a fluke."""
    least_alpha: float
    """No leaf that saves less loss than this could prove itself."""
    least_impurity = 0.0
    """Pruning would not keep a split of a node with less, so none is grown."""
    loss_per_impurity: float
    """A split saves about this much loss, at most, for each unit of impurity that it gains."""

    def __init__(self, encoding: Encoding, root: Array) -> None:
        self.encoding, self.root, self._lanes = encoding, root[None], encoding.lanes
        self.class_weights, self._unit = np.ones(encoding.width // encoding.lanes), 1.0
        self._unit = float(self.rows(root)) / max(self.weights(root).sum(), 1)

    def counts(self, sums: Array) -> Array:
        """Rows, by output."""
        return sums[..., :: self._lanes]

    def rows(self, sums: Array) -> Array:
        return np.asarray(self.counts(sums).sum(axis=-1))

    def weights(self, sums: Array) -> Array:
        """By output. An average row weighs 1."""
        return sums[..., WEIGHT if self._lanes > 1 else 0 :: self._lanes] * self._unit

    def impurity(self, sums: Array) -> Array:
        found = np.empty(len(sums))
        impurities(np.ascontiguousarray(sums), self.criterion, X_LOG_X, found)
        return found

    @abstractmethod
    def means(self, sums: Array) -> Array:
        """The answers that fit each node best. Zeros where it has no weight."""

    @abstractmethod
    def loss(self, sums: Array, answers: Array) -> Array:
        """What pruning keeps small: the loss of each node's rows, given that answer."""

    def training_loss(self, sums: Array) -> Array:
        return self.loss(sums, self.means(sums))

    @abstractmethod
    def row_losses(self, targets: Targets, rows: Array, answers: Array, given: Array) -> Array:
        """The loss of single rows, each of which is given one of the answers."""

    @abstractmethod
    def hits(self, targets: Targets, rows: Array, sums: Array) -> Array:
        """For each of a node's rows, whether it is in one half of the outcomes there."""

    @abstractmethod
    def noise(self, sums: Array) -> Array:
        """About the loss that one more leaf saves at each node by chance alone."""

    @abstractmethod
    def cost_of_doubling(self, least: float, constant: float) -> float:
        """The loss per row that twice the rules must save, given the best tree's and a leaf's."""

    @abstractmethod
    def headline(self, answers: Array) -> Array:
        """The one figure that an answer states."""

    def short(self, figure: float) -> float:
        """Such a figure, to the digits that are worth storing."""
        return float(f"{figure:.6g}")

    def decisions(self, answers: Array) -> Array:
        """All that the model is for. Two leaves that agree on it may as well be one."""
        return answers

    def gives_event(self, answers: Array) -> bool:
        return False

    @abstractmethod
    def observed(self, sums: Array, answers: Array) -> Array:
        """What each node's rows show in place of that figure."""

    @abstractmethod
    def answer_of(self, leaf: Leaf, classes: Sequence[Label]) -> Array | None:
        """A leaf of a model with these classes, as an answer here, if it can be one."""

    @abstractmethod
    def scores(self, sums: Array, answers: Array) -> dict[str, float]:
        """How well the answers suit these nodes' rows."""

    def constant_scores(self, sums: Array) -> dict[str, float]:
        """Those of giving every row the answer of the rows learnt from."""
        return self.scores(sums, self.means(self.root))

    @abstractmethod
    def leaves(self, sums: Array, answers: Array, smoothed: bool) -> list[Leaf]:
        """A leaf for each answer, not yet numbered."""
