"""A sum of trees in which every node adds a step to its parent, all fitted under one ridge."""

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import LANES, aligned_zeros
from treecompile.learn.scorecard.gradients import Outcomes, add_by_leaf, predict, write_gradients
from treecompile.learn.scorecard.newton import ROOT, START, add_down, newton_moves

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
        self.parents = np.array([START, ROOT])
        self.steps = np.array([start, np.zeros(n_outputs)])
        self.addends = aligned_zeros(n_rows * n_outputs * LANES).reshape(n_rows, -1)
        self._renew_gradients()

    def add_node(self, tree: int, parent: int, rows: Array) -> int:
        """A new leaf that takes these of its parent's rows, and so far adds nothing to it."""
        node = len(self.steps)
        self.parents = np.append(self.parents, parent)
        self.steps = np.concatenate([self.steps, self.steps[ROOT : ROOT + 1]])
        self.leaf_of[rows, 1 + tree], self.n_trees = node, max(self.n_trees, tree + 1)
        return node

    def values(self, steps: Array | None = None) -> Array:
        """By (node, output). `steps` may be those of an earlier, smaller model."""
        values = np.empty_like(self.steps)
        add_down(self.parents, self.steps if steps is None else steps, values)
        return values

    def answers(self, rows: Array, values: Array) -> Array:
        found = np.empty((len(rows), values.shape[1]))
        predict(rows, self.leaf_of, values, self.outcomes.is_logistic, found)
        return found

    def newton_step(self, ridge: float) -> float:
        """Move every step toward its best, and give the longest move."""
        n_nodes, n_outputs = self.steps.shape
        sums = np.zeros((n_outputs, n_nodes, n_nodes + 1), np.int64)
        add_by_leaf(self.rows, self.leaf_of, 1 + self.n_trees, self.addends, sums)
        move, scratch = np.empty_like(self.steps), np.empty((n_nodes, n_nodes))
        newton_moves(self.parents, sums, self.unit, self.steps, ridge, scratch, move)
        longest = float(np.abs(self.values(move)).max())
        self.steps = self.steps + move / max(longest / _LONGEST_MOVE * self.outcomes.is_logistic, 1)
        self._renew_gradients()
        return longest

    def fit(self, ridge: float) -> None:
        for _ in range(_MOST_ITERATIONS):
            if self.newton_step(ridge) < _CONVERGED or not self.outcomes.is_logistic:
                return

    def _renew_gradients(self) -> None:
        answers = self.answers(self.rows, self.values())
        squares = write_gradients(self.rows, answers, self.outcomes, self.addends)
        self.variance = max(squares * self.unit / len(self.rows), 1e-20)
        """Of the residuals."""
