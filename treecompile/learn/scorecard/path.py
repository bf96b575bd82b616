"""Adds one split at a time, to whichever leaf of any tree, or new tree, gains most."""

from dataclasses import dataclass
from math import inf
from operator import attrgetter

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NO_ROWS, NodeArrays, lone_leaf
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.growth.stump import Stump
from treecompile.learn.histograms.sums import LANES, Targets
from treecompile.learn.memory.grower import Grower
from treecompile.learn.pruning.cross_validation import CLEARLY
from treecompile.learn.scorecard.additive import AdditiveModel
from treecompile.learn.scorecard.newton import ROOT
from treecompile.learn.splits.best_split import room_for_a_split
from treecompile.learn.splits.impurity import Criterion

_PENALTY_SHARE = 0.8
"""Among leaves. The ridge already holds back a split that is likely a fluke."""


@dataclass(eq=False)
class _Candidate:
    """A leaf, with the best split that was last found for it."""

    tree: int
    node: int
    depth: int
    stump: Stump
    held_out: Array
    score: float = inf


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
        self._room = room_for_a_split(grower.bins, parameters)
        self._candidates: list[_Candidate] = []
        self._offer(0, ROOT, 0, model.rows, held_out)
        self._splits: dict[tuple[int, int], tuple[NodeArrays, list[int]]] = {}
        self.steps, self.sizes = [model.steps], [1]
        """The model's steps and its number of rules, at first and after each split."""
        self.evidence = [0.0]
        """How far the gains so far exceed what noise could give."""

    def advance(self, most_rules: int) -> bool:
        """Add a split and refit, unless there is none to add."""
        model, parameters = self.model, self._current_parameters()
        if (best := self._best_candidate(parameters, most_rules - self.sizes[-1])) is None:
            return False
        stump, criterion, children = best.stump.tree(), parameters.criterion, []
        gain, penalty = stump.nodes[["gain", "penalty"]][0].item()
        noise = 2 * criterion.variance * criterion.dispersion
        self.evidence.append(self.evidence[-1] + gain - CLEARLY * penalty - noise)
        self.sizes.append(self.sizes[-1] + _added_rules(best))
        self._candidates.remove(best)
        held = self._grower.route(stump, best.held_out)
        for branch in (1, 2):
            rows, held_out = stump.rows_of(branch), held.rows_of(branch)
            children.append(model.add_node(best.tree, best.node, np.concatenate([rows, held_out])))
            self._offer(best.tree, children[-1], best.depth + 1, rows, held_out)
        self._splits[best.tree, best.node] = stump._replace(rows=NO_ROWS), children
        if best.node == ROOT and model.n_trees + 1 < model.leaf_of.shape[1]:
            self._offer(model.n_trees, ROOT, 0, model.rows, self.held_out)
        model.newton_step(self._ridge)
        self.steps.append(model.steps)
        return True

    def _offer(self, tree: int, node: int, depth: int, rows: Array, held_out: Array) -> None:
        if depth < self._parameters.max_depth:
            stump = Stump(rows, self._grower.width, self._room)
            self._candidates.append(_Candidate(tree, node, depth, stump, held_out))

    def _best_candidate(self, parameters: GrowthParameters, room: int) -> _Candidate | None:
        """A leaf's gain seldom grows as other splits are added, so only the best is tried again."""
        allowed, searched = [c for c in self._candidates if _added_rules(c) <= room], set()
        while allowed and (best := max(allowed, key=attrgetter("score"))) not in searched:
            searched.add(best)
            self._grower.search(best.stump, parameters)
            root = best.stump.arrays.nodes[0]
            best.score = (
                root["gain"] - _PENALTY_SHARE * root["penalty"] if root["n_children"] else -inf
            )
        return best if allowed and best.score > -inf else None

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

    def _current_parameters(self) -> GrowthParameters:
        model, dispersion = self.model, self._parameters.criterion.dispersion
        variance = 1.0 if model.outcomes.is_logistic else model.variance
        scales = np.full(model.addends.shape[1] // LANES, model.unit)
        criterion = Criterion(False, LANES, scales, dispersion, variance)
        return self._parameters._replace(criterion=criterion, min_impurity=-1.0, max_depth=1)


def _added_rules(candidate: _Candidate) -> int:
    return 1 + (candidate.node == ROOT and candidate.tree > 0)
