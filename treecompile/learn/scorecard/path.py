"""Adds one split at a time, to whichever leaf of any tree, or new tree, gains most."""

from dataclasses import dataclass
from math import inf

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NO_ROWS, NodeArrays, lone_leaf
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.histograms.sums import LANES, Targets
from treecompile.learn.memory.grower import Grower
from treecompile.learn.pruning.cross_validation import CLEARLY
from treecompile.learn.scorecard.additive import ROOT, AdditiveModel
from treecompile.learn.splits.impurity import Criterion

_PENALTY_SHARE = 0.5
"""Among leaves. The ridge already holds back a split that is likely a fluke."""


@dataclass(eq=False)
class _Candidate:
    """A leaf, with the best split that was last found for it."""

    tree: int
    node: int
    depth: int
    rows: Array
    held_out: Array
    score: float = inf
    stump: NodeArrays | None = None
    is_fresh: bool = False


class Path:
    def __init__(
        self,
        grower: Grower,
        model: AdditiveModel,
        held_out: Array,
        parameters: GrowthParameters,
        ridge: float,
    ) -> None:
        self.model, self.held_out, self._ridge, self._parameters = (
            model,
            held_out,
            ridge,
            parameters,
        )
        targets = Targets(np.zeros(len(model.addends), np.uint16), model.addends)
        self._grower = grower.for_targets(targets, model.addends.shape[1])
        self._candidates = [_Candidate(0, ROOT, 0, model.rows, held_out)]
        self._splits: dict[tuple[int, int], tuple[NodeArrays, list[int]]] = {}
        self.steps, self.sizes = [model.steps], [1]
        """The model's steps and its number of rules, at first and after each split."""
        self.evidence = [0.0]
        """How far the gains so far exceed what noise could give."""

    @property
    def n_rules(self) -> int:
        return self.sizes[-1]

    def advance(self, most_rules: int) -> bool:
        """Add a split and refit, unless there is none to add."""
        model, parameters = self.model, self._current_parameters()
        for candidate in self._candidates:
            candidate.is_fresh = False
        allowed = [c for c in self._candidates if self._rules_after(c) <= most_rules]
        # A leaf's gain seldom grows as other splits are added, so only the best is searched again.
        while allowed and not (best := max(allowed, key=lambda c: c.score)).is_fresh:
            self._search(best, parameters)
        if not allowed or best.stump is None:
            return False
        gain, penalty = best.stump.nodes[["gain", "penalty"]][0].item()
        noise = 2 * parameters.criterion.variance * parameters.criterion.dispersion
        self.evidence.append(self.evidence[-1] + gain - CLEARLY * penalty - noise)
        self.sizes.append(self._rules_after(best))
        self._candidates.remove(best)
        stump, children = best.stump, []
        held = self._grower.route(stump, best.held_out)
        for branch in (1, 2):
            rows, held_out = stump.rows_of(branch), held.rows_of(branch)
            children.append(model.add_node(best.tree, best.node, np.concatenate([rows, held_out])))
            self._candidates.append(
                _Candidate(best.tree, children[-1], best.depth + 1, rows, held_out)
            )
        self._splits[best.tree, best.node] = stump._replace(rows=NO_ROWS), children
        if best.node == ROOT and model.n_trees + 1 < model.leaf_of.shape[1]:
            self._candidates.append(_Candidate(model.n_trees, ROOT, 0, model.rows, self.held_out))
        model.newton_step(self._ridge)
        self.steps.append(model.steps)
        return True

    def trees(self) -> list[NodeArrays]:
        """The splits so far. Each node's `origin` is its place in the additive model."""
        return [self._tree(tree, ROOT).subtree() for tree in range(max(self.model.n_trees, 1))]

    def _tree(self, tree: int, node: int) -> NodeArrays:
        if (tree, node) in self._splits:
            stump, children = self._splits[tree, node]
            found = stump.with_subtrees(
                {1 + at: self._tree(tree, child) for at, child in enumerate(children)}
            )
        else:
            found = lone_leaf(np.zeros(self._grower.width), NO_ROWS)
        found.nodes["origin"][0] = node
        return found

    def _rules_after(self, candidate: _Candidate) -> int:
        return self.n_rules + 1 + (candidate.node == ROOT and candidate.tree > 0)

    def _current_parameters(self) -> GrowthParameters:
        model, variance = self.model, 1.0
        if not model.outcomes.is_logistic:
            residuals = np.abs(model.addends[model.rows, 2] * model.unit)
            # Rounded, since floats add up a little differently in another order.
            variance = float(np.float32(max(residuals @ residuals / len(residuals), 1e-20)))
            variance /= self._parameters.criterion.dispersion
        scales = np.full(model.addends.shape[1] // LANES, model.unit)
        criterion = Criterion(False, LANES, scales, self._parameters.criterion.dispersion, variance)
        return self._parameters._replace(criterion=criterion, min_impurity=-1.0)

    def _search(self, candidate: _Candidate, parameters: GrowthParameters) -> None:
        candidate.is_fresh, candidate.score, candidate.stump = True, -inf, None
        if candidate.depth < parameters.max_depth:
            stump = self._grower.stump(candidate.rows, parameters)
            if len(stump.nodes) > 1:
                gain, penalty = stump.nodes[["gain", "penalty"]][0].item()
                candidate.score, candidate.stump = gain - _PENALTY_SHARE * penalty, stump
