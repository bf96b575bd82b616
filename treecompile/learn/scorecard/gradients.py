"""The kernels of a sum of trees: each row's gradient and curvature, and their sums by leaf."""

from typing import NamedTuple

import numpy as np

from treecompile.kernels import inner, kernel
from treecompile.learn.binning.cells import Array
from treecompile.learn.histograms.sums import LANES, ROWS, TOTAL, WEIGHT


class Outcomes(NamedTuple):
    """What the sum is fitted to."""

    values: Array
    """By (row, output): 1 for the row's class and otherwise 0, or its number between -1 and 1."""
    weights: Array
    """By row, in fixed point."""
    is_logistic: bool


@inner
def _predict(leaves: Array, values: Array, is_logistic: bool, answer: Array) -> None:
    """Add up one row's leaves, and turn log-odds into probabilities."""
    for output in range(len(answer)):
        total = 0.0
        for leaf in leaves:
            total += values[leaf, output]
        answer[output] = total
    if not is_logistic:
        return
    # Of two classes only the event has an output; the other's is 0.
    whole = 1.0 if len(answer) == 1 else 0.0
    for output in range(len(answer)):
        answer[output] = np.exp(min(max(answer[output], -50.0), 50.0))
        whole += answer[output]
    for output in range(len(answer)):
        answer[output] /= whole


@kernel
def predict(rows: Array, leaf_of: Array, values: Array, is_logistic: bool, answers: Array) -> None:
    for position in range(len(rows)):
        _predict(leaf_of[rows[position]], values, is_logistic, answers[position])


@kernel
def write_gradients(rows: Array, answers: Array, outcomes: Outcomes, addends: Array) -> int:
    """A row's curvature is its weight, and its gradient its total, as in a regression.

    Gives the weighted sum of the squared residuals.
    """
    squares = 0
    for position in range(len(rows)):
        row = rows[position]
        addends[row, ROWS] = 1
        for output in range(answers.shape[1]):
            answer, weight = answers[position, output], outcomes.weights[row]
            curvature = answer * (1 - answer) if outcomes.is_logistic else 1.0
            addends[row, output * LANES + WEIGHT] = weight * curvature
            residual = outcomes.values[row, output] - answer
            addends[row, output * LANES + TOTAL] = weight * residual
            squares += int(weight * residual * residual)
    return squares


@kernel
def add_by_leaf(rows: Array, leaf_of: Array, n_trees: int, addends: Array, sums: Array) -> None:
    """`sums` is by (output, leaf, leaf): the curvature that two leaves share, once for each pair.

    Its last column takes each leaf's gradient.
    """
    last = sums.shape[2] - 1
    for output in range(len(sums)):
        of_output = sums[output]
        for row in rows:
            curvature = addends[row, output * LANES + WEIGHT]
            gradient, leaves = addends[row, output * LANES + TOTAL], leaf_of[row]
            for tree in range(n_trees):
                line = of_output[leaves[tree]]
                line[last] += gradient
                for other in range(tree + 1):
                    line[leaves[other]] += curvature
