"""Draws each node's answer toward its parent's, so that a few rows never claim certainty."""

from collections.abc import Sequence

import numpy as np

from treecompile.kernels import kernel
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.objectives.objective import Objective


def smoothed(tree: NodeArrays, objective: Objective, smoothings: Sequence[float]) -> Array:
    """Answers by (smoothing, node, output), as if some more rows had the parent's answer.

    A smoothing is how many, below a split that gains no more than chance. Below a stronger split
    there are fewer, but at least one.
    """
    sums = tree.sums
    rows = objective.rows(sums) * objective.weights(sums).any(axis=1)
    answers = np.repeat(objective.means(sums)[None], len(smoothings), axis=0)
    impurity, noise = objective.impurity(sums), objective.noise(sums)
    _draw_toward_parents(tree.nodes, rows, impurity, noise, np.array(smoothings, float), answers)
    return answers


@kernel
def _draw_toward_parents(
    nodes: Array, rows: Array, impurity: Array, noise: Array, smoothings: Array, answers: Array
) -> None:
    for parent in range(len(nodes)):
        first, n_children = nodes[parent]["first_child"], nodes[parent]["n_children"]
        gain = impurity[parent]
        for child in range(first, first + n_children):
            gain -= impurity[child]
        strength = np.sqrt(gain / noise[parent]) if gain > noise[parent] > 0 else 1.0
        for way in range(len(smoothings)):
            imagined = max(smoothings[way] / strength, min(smoothings[way], 1.0))
            for child in range(first, first + n_children):
                pull = imagined / (imagined + rows[child]) if rows[child] else 1.0
                for output in range(answers.shape[2]):
                    step = answers[way, parent, output] - answers[way, child, output]
                    answers[way, child, output] += pull * step
