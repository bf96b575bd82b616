"""A sum of trees in which every node adds a step to its parent, all fitted under one ridge."""

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import LANES, aligned_zeros
from treecompile.learn.scorecard.gradients import Outcomes, add_by_leaf, predict, write_gradients

START, ROOT = 0, 1
"""The node that holds the starting value, and the one that stands for every tree's root."""

_LONGEST_MOVE = 2.0
"""In log-odds. Newton's method overshoots where a leaf is nearly certain."""
_CONVERGED = 1e-4
_MOST_ITERATIONS = 50


class AdditiveModel:
    def __init__(self, outcomes: Outcomes, rows: Array, most_trees: int, start: Array) -> None:
        """It is fitted to `rows`, and can answer any of the table's."""
        n_rows, n_outputs = outcomes.values.shape
        self.outcomes, self.rows, self.n_trees = outcomes, rows, 0
        self.unit = len(rows) / max(float(outcomes.weights[rows].astype(np.int64).sum()), 1.0)
        self.leaf_of = np.full((n_rows, 1 + most_trees), ROOT, np.uint16)
        self.leaf_of[:, 0] = START
        self.ancestry = np.diag([1.0, 0.0])
        """By (node, node): 1 where the second's step is part of the first's value."""
        self.steps = np.array([start, np.zeros(n_outputs)])
        self.addends = aligned_zeros(n_rows * n_outputs * LANES).reshape(n_rows, -1)
        self._renew_gradients()

    def add_node(self, tree: int, parent: int, rows: Array) -> int:
        """A new leaf that takes these of its parent's rows, and so far adds nothing to it."""
        node = len(self.steps)
        ancestry = np.zeros((node + 1, node + 1))
        ancestry[:node, :node], ancestry[node, :node] = self.ancestry, self.ancestry[parent]
        ancestry[node, node] = 1
        self.ancestry, self.steps = ancestry, np.concatenate([self.steps, 0 * self.steps[:1]])
        self.leaf_of[rows, 1 + tree], self.n_trees = node, max(self.n_trees, tree + 1)
        return node

    def values(self, steps: Array | None = None) -> Array:
        """By (node, output). `steps` may be those of an earlier, smaller model."""
        steps = self.steps if steps is None else steps
        return np.asarray(self.ancestry[:, : len(steps)] @ steps)

    def answers(self, rows: Array, values: Array) -> Array:
        found = np.empty((len(rows), values.shape[1]))
        predict(rows, self.leaf_of, values, self.outcomes.is_logistic, found)
        return found

    def newton_step(self, ridge: float) -> float:
        """Move every step toward its best, and give the longest move."""
        n_nodes, n_outputs = self.steps.shape
        sums = np.zeros((n_outputs, n_nodes, n_nodes + 1), np.int64)
        add_by_leaf(self.rows, self.leaf_of, 1 + self.n_trees, self.addends, sums)
        gradient, shared = sums[:, :, -1:] * self.unit, sums[:, :, :-1] * self.unit
        shared = shared + shared.transpose(0, 2, 1) * (1 - np.eye(n_nodes))
        # The classes move at once, and each also pushes the others the opposite way.
        damping = n_outputs / max(n_outputs - 1, 1)
        ridges = np.where(np.arange(n_nodes) == START, 1e-6, ridge)
        move = np.linalg.solve(
            damping * self.ancestry.T @ shared @ self.ancestry + np.diag(ridges),
            self.ancestry.T @ gradient - (ridges * self.steps.T)[:, :, None],
        )[:, :, 0].T
        longest = float(np.abs(self.values(move)).max())
        self.steps = self.steps + move / max(longest / _LONGEST_MOVE, 1)
        self._renew_gradients()
        return longest

    def fit(self, ridge: float) -> None:
        for _ in range(_MOST_ITERATIONS):
            if self.newton_step(ridge) < _CONVERGED or not self.outcomes.is_logistic:
                return

    def _renew_gradients(self) -> None:
        answers = self.answers(self.rows, self.values())
        write_gradients(self.rows, answers, self.outcomes, self.addends)
