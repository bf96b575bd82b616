"""Newton's method on the nodes' steps. A kernel's arithmetic does not depend on the threads."""

import numpy as np

from treecompile.kernels import inner, kernel
from treecompile.learn.binning.cells import Array

START, ROOT = 0, 1
"""The node that holds the starting value, and the one that stands for every tree's root."""


@kernel
def add_down(parents: Array, steps: Array, values: Array) -> None:
    """A node's value is its parent's plus its step. Nodes that have none yet add nothing."""
    for node in range(len(values)):
        for output in range(values.shape[1]):
            above = values[parents[node], output] if node > ROOT else 0.0
            values[node, output] = above + (steps[node, output] if node < len(steps) else 0.0)


@kernel
def newton_moves(
    parents: Array,
    sums: Array,
    unit: float,
    steps: Array,
    ridge: float,
    system: Array,
    moves: Array,
) -> None:
    """`sums` are as `add_by_leaf` gives them, and are used up. `system` is scratch."""
    n_nodes, n_outputs = steps.shape
    # The classes move at once, and each also pushes the others the opposite way.
    damping = n_outputs / max(n_outputs - 1, 1)
    for output in range(n_outputs):
        shared = sums[output]
        _add_up_to_nodes(parents, shared)
        for node in range(n_nodes):
            for other in range(node + 1):
                system[node, other] = damping * unit * shared[node, other] * (other != ROOT != node)
            own = ridge if node != START else 1e-6
            system[node, node] += own
            gradient = unit * shared[node, n_nodes] * (node != ROOT)
            moves[node, output] = gradient - own * steps[node, output]
        _solve(system, moves[:, output])


@inner
def _add_up_to_nodes(parents: Array, shared: Array) -> None:
    """From leaves to all nodes, in both directions of the matrix."""
    n_nodes = len(shared)
    for node in range(n_nodes):
        for other in range(node):
            shared[node, other] = shared[other, node] = shared[node, other] + shared[other, node]
    for node in range(n_nodes - 1, ROOT, -1):
        if parents[node] != ROOT:
            line, above = shared[node], shared[parents[node]]
            for other in range(n_nodes + 1):
                above[other] += line[other]
    for line in shared:
        for node in range(n_nodes - 1, ROOT, -1):
            if parents[node] != ROOT:
                line[parents[node]] += line[node]


@inner
def _solve(matrix: Array, vector: Array) -> None:
    """By Cholesky's method, in place, from the lower triangle."""
    size = len(vector)
    for row in range(size):
        line = matrix[row]
        for column in range(row + 1):
            other, rest = matrix[column], line[column]
            for earlier in range(column):
                rest -= line[earlier] * other[earlier]
            line[column] = rest / other[column] if column < row else np.sqrt(max(rest, 1e-12))
        for column in range(row):
            vector[row] -= line[column] * vector[column]
        vector[row] /= line[row]
    for row in range(size - 1, -1, -1):
        vector[row] /= matrix[row, row]
        for column in range(row):
            vector[column] -= matrix[row, column] * vector[row]
