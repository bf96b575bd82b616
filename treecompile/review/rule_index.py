"""All the rules of a tree or scorecard in one sequence, so that rows can be added up by rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.model.model import Model


class RuleIndex:
    """An imported ensemble has no rules, and so an empty index."""

    def __init__(self, model: Model) -> None:
        trees = model.trees if model.has_rules else ()
        by_tree = [sorted(tree.leaves(), key=lambda leaf: leaf.rule or 0) for tree in trees]
        self.leaves = [(at, leaf) for at, leaves in enumerate(by_tree) for leaf in leaves]
        self._numbers = [np.array([leaf.rule for leaf in leaves]) for leaves in by_tree]

    def sums(self, rules: NDArray[Any] | None, amounts: NDArray[Any] | None = None) -> NDArray[Any]:
        """By rule, given each row's rule in each tree. Without `amounts`, the rows are counted."""
        if rules is None or not self._numbers:
            return np.zeros(len(self.leaves))
        by_tree = rules.reshape(-1, len(self._numbers)).T
        return np.concatenate(
            [
                np.bincount(_positions(numbers, fired), amounts, len(numbers))
                for numbers, fired in zip(self._numbers, by_tree, strict=True)
            ]
        )


def _positions(numbers: NDArray[Any], fired: NDArray[Any]) -> NDArray[Any]:
    """Retraining leaves gaps in the numbers."""
    return fired - 1 if numbers[-1] == len(numbers) else numbers.searchsorted(fired)
