"""How a sum of trees stands to the target: as its log-odds, or as the number itself."""

from abc import ABC, abstractmethod
from math import ceil, floor, log, log10

import numpy as np

from treecompile.errors import TreecompileError
from treecompile.learn.binning.cells import Array
from treecompile.learn.learnt import Answered
from treecompile.learn.memory.backend import MemoryBackend
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.scorecard.gradients import Outcomes
from treecompile.learn.settings import Settings
from treecompile.model.model import Ensemble

MOST_CLASSES = 50
"""Every rule gives points to every class, and every row holds a gradient for each."""
_HEADROOM = 4
"""A residual can be larger than any target."""


class Link(ABC):
    output = 0
    """The first of the model's totals that the trees add to."""

    def __init__(self, backend: MemoryBackend, objective: Objective, values: Array) -> None:
        self._targets, self._objective, self._encoding = (
            backend.targets,
            objective,
            backend.encoding,
        )
        shares = backend.encoding.shares(backend.table.weights)
        weights = np.full(len(values), backend.encoding.one / _HEADROOM) * shares
        self.outcomes = Outcomes(values, weights, bool(backend.encoding.n_classes))

    def mean(self, rows: Array) -> Array:
        parts = (self.outcomes.values[rows] * self.outcomes.weights[rows, None]).astype(np.int64)
        return np.asarray(
            parts.sum(axis=0) / max(self.outcomes.weights[rows].astype(np.int64).sum(), 1)
        )

    def answered(self, rows: Array, answers: Array) -> Answered:
        """Each row as a group of its own, in the objective's terms."""
        lanes = self._encoding.lanes
        sums = np.zeros((len(rows), self._encoding.width // lanes, lanes), np.int64)
        sums[np.arange(len(rows)), self._targets.outputs[rows]] = (
            self._targets.addends[rows] if lanes > 1 else 1
        )
        return Answered(sums.reshape(len(rows), -1), answers)

    def loss(self, rows: Array, answers: Array) -> float:
        return float(
            self._losses(self.outcomes.values[rows], answers) @ self.outcomes.weights[rows]
        )

    def typical_error(self, rows: Array, answers: Array) -> float:
        return float(np.median(np.abs(self.outcomes.values[rows] - answers)))

    @abstractmethod
    def _losses(self, values: Array, answers: Array) -> Array: ...

    @abstractmethod
    def start(self, rows: Array) -> Array:
        """The best constant."""

    @abstractmethod
    def points_per_unit(self, error: float) -> float:
        """Of the sum, given its typical error."""

    @abstractmethod
    def ensemble(self, start: Array, error: float) -> Ensemble:
        """A scorecard that starts there."""


class Logistic(Link):
    def __init__(self, backend: MemoryBackend, objective: Objective, settings: Settings) -> None:
        n_classes, self._event = len(settings.classes), objective.event
        if n_classes > MOST_CLASSES or n_classes < 2:
            raise TreecompileError(
                f"--trees takes 2 to {MOST_CLASSES} classes, and the target has {n_classes:,}."
            )
        if settings.balance and self._event is None:
            raise TreecompileError(
                "--balance in a scorecard needs two classes. Leave out it or --trees."
            )
        fitted = np.arange(n_classes) if self._event is None else np.array([self._event])
        super().__init__(backend, objective, 1.0 * (backend.targets.outputs[:, None] == fitted))
        self.output, self._threshold = int(fitted[0]), settings.threshold
        if settings.balance and self._threshold is None:
            self._threshold = float(objective.headline(objective.means(objective.root))[0])

    def answered(self, rows: Array, answers: Array) -> Answered:
        if self._event is not None:
            answers = np.where(np.arange(2) == self._event, answers, 1 - answers)
        return super().answered(rows, answers)

    def _losses(self, values: Array, answers: Array) -> Array:
        right = (values * answers).sum(axis=1) + (1 - values.sum(axis=1)) * (
            1 - answers.sum(axis=1)
        )
        return np.asarray(-np.log(np.maximum(right, 1e-15)))

    def start(self, rows: Array) -> Array:
        shares = self.mean(rows).clip(1e-6, 1 - 1e-6)
        return np.asarray(np.log(shares if self._event is None else shares / (1 - shares)))

    def points_per_unit(self, error: float) -> float:
        return 100.0

    def ensemble(self, start: Array, error: float) -> Ensemble:
        base, cutoff = np.zeros(self._encoding.n_classes), None
        base[self.output : self.output + len(start)] = np.rint(100 * start) + 0.0
        if self._threshold is not None:
            cutoff = float(ceil(100 * log(self._threshold / (1 - self._threshold)) - 1e-9))
        return Ensemble("softmax", tuple(base.tolist()), decimals=2, cutoff=cutoff)


class Identity(Link):
    def __init__(self, backend: MemoryBackend, objective: Objective) -> None:
        encoding = backend.encoding
        super().__init__(
            backend,
            objective,
            ((backend.table.labels - encoding.centre) / encoding.radius)[:, None],
        )

    def _losses(self, values: Array, answers: Array) -> Array:
        return np.asarray((values - answers)[:, 0] ** 2)

    def start(self, rows: Array) -> Array:
        return self.mean(rows)

    def points_per_unit(self, error: float) -> float:
        return float(self._encoding.radius * 10.0 ** self._decimals(error))

    def ensemble(self, start: Array, error: float) -> Ensemble:
        number, decimals = self._objective.headline(start[None])[0], self._decimals(error)
        return Ensemble("identity", (float(round(number * 10.0**decimals)),), decimals=decimals)

    def _decimals(self, error: float) -> int:
        """A typical error is 30 to 300 points, as far as totals stay whole in a double."""
        centre, radius = self._encoding.centre, self._encoding.radius
        wanted = 1 - floor(log10(max(error, 1e-6) * radius / 3))
        return min(wanted, 14 - floor(log10(abs(centre) + radius)))


def link_for(backend: MemoryBackend, objective: Objective, settings: Settings) -> Link:
    return (
        Logistic(backend, objective, settings) if settings.classes else Identity(backend, objective)
    )
