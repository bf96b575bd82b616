"""Adds up groups of scored rows by rule, a batch at a time."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.scores import Array
from treecompile.review.evaluation.result import RuleScore
from treecompile.review.figures import mean_interval, share_interval
from treecompile.review.rule_index import RuleIndex


class Groups(NamedTuple):
    """Rows that share their rules and answer, and among classes their true label. One will do."""

    rules: Array | None
    rows: Array
    weights: Array


class Tally:
    def __init__(self, model: Model) -> None:
        self.model, self.rows, self._index = model, 0, RuleIndex(model)
        self._by_rule = np.zeros((5, len(self._index.leaves)))

    def _add(self, groups: Groups, stated: Array, observed: Array, other: Array) -> None:
        """The last two are already weighted. `other` is the hits, or the squared errors."""
        self.rows += int(groups.rows.sum())
        amounts = groups.rows, groups.weights, groups.weights * stated, observed, other
        self._by_rule += [self._index.sums(groups.rules, each) for each in amounts]

    def _check(self, weight: float) -> None:
        if not self.rows:
            raise TreecompileError("No row has a true label. Check the table, and --target.")
        if not weight:
            raise TreecompileError("The weight is 0 in every row. Correct it, or drop --weight.")

    def _rule_scores(self) -> list[RuleScore]:
        model, found = self.model, []
        for (tree, leaf), sums in zip(self._index.leaves, self._by_rule.T.tolist(), strict=True):
            rows, weight, trained = int(sums[0]), sums[1], sum(leaf.counts)
            stated, observed, other = (total / weight if weight else None for total in sums[2:])
            interval = None
            if stated is not None and observed is not None and other is not None:
                spread = sqrt(max(other - (observed - stated) ** 2, 0))
                interval = (
                    mean_interval(observed, spread, rows)
                    if model.is_regression
                    else share_interval(observed, rows)
                )
            label = None if model.ensemble else leaf.label
            found.append(
                RuleScore(
                    model.rule_name(tree, leaf) if model.ensemble else leaf.rule or 0,
                    None if label is None else model.classes[label],
                    rows,
                    None if model.is_regression else other,
                    trained,
                    None if label is None else share(leaf.counts[label], trained),
                    stated if model.ensemble else model.stated(leaf),
                    observed,
                    interval,
                )
            )
        return found


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
