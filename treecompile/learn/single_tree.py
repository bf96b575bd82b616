"""One tree from start to finish: grow, choose alpha, prune, and give the leaves their answers."""

from collections.abc import Sequence

import numpy as np

from treecompile.columns.schema import Column
from treecompile.learn.backend import Backend, FoldTree, Report
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import UNLIMITED, GrowthParameters
from treecompile.learn.learnt import Answered, Learnt
from treecompile.learn.leaves.export import reading_order, to_tree, with_leaves
from treecompile.learn.leaves.monotone import ordered_pairs, pooled
from treecompile.learn.leaves.smoothing import smoothed
from treecompile.learn.memory.backend import MemoryBackend
from treecompile.learn.memory.local_search import LocalSearch
from treecompile.learn.memory.retracing import retraced
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.pruning.cost_complexity import Pruner
from treecompile.learn.pruning.cross_validation import tuned
from treecompile.learn.pruning.max_leaves import within_limit
from treecompile.learn.retraining.base_tree import BaseTree
from treecompile.learn.retraining.warm_start import revised
from treecompile.learn.settings import Mode, Settings
from treecompile.learn.validation.folds import LARGE_TABLE
from treecompile.model.model import Model
from treecompile.model.tree import Tree

_PATIENCE = 1
"""One split that gains no more than chance may still open the way to a good one."""


class SingleTree:
    def __init__(self, backend: Backend, objective: Objective, settings: Settings) -> None:
        self._backend, self._objective, self._settings = backend, objective, settings
        self._parameters = growth_parameters(settings, objective, backend.schema)
        self._pruner = Pruner(objective, settings.min_leaf)
        self._smoothing = 0.0 if settings.mode is Mode.TEXTBOOK else 1.0

    def learn(self, cross_validate: bool, report: Report) -> Learnt:
        backend, settings = self._backend, self._settings
        report("growing")
        if settings.mode.prunes or cross_validate:
            grown, folds = self._grow_and_tune(self._objective.smoothings)
        else:
            grown, folds = backend.extend([backend.root()], self._parameters)[0], []
        report("pruning")
        if (grown.sums[0] != self._objective.root).any():
            # Of a sample's tree, all the rows are counted only in the part that could be kept.
            loose = self._pruner.at(self._pruner.alpha / 2).for_part(grown)
            grown = backend.recount(loose.prune(grown))
        tree = self._searched(grown, folds) or self._pruned(grown, self._pruner)
        held_out = [self._held_out(fold) for fold in folds]
        return self._finished(tree, None)._replace(held_out=held_out)

    def retrain(self, base: Model, refresh: bool, report: Report) -> Learnt:
        backend, settings = self._backend, self._settings
        old = BaseTree(base, base.only_tree("--base"), backend.schema, keeps_numbers=refresh)
        tree, smoothings = backend.recount(old.arrays), self._objective.smoothings
        if settings.mode is Mode.PROBABILITIES and base.training.smoothing is not None:
            self._smoothing = base.training.smoothing
            smoothings = [self._smoothing]
        if not refresh:
            report("growing")
            if settings.mode.prunes:
                self._grow_and_tune(smoothings)
            report("revising")
            tree = revised(backend, tree, self._pruner, self._parameters)
            tree = within_limit(tree, self._pruner.at(0.0), settings.max_leaves)
        return self._finished(tree, old, merge=not refresh)

    def _grow_and_tune(self, smoothings: Sequence[float]) -> tuple[NodeArrays, list[FoldTree]]:
        prunes = self._settings.mode.prunes
        grown, folds = self._backend.grow_with_folds(self._objective, self._parameters, prunes)
        if prunes:
            self._pruner, self._smoothing = tuned(grown, folds, self._pruner, smoothings)
        return grown, folds

    def _searched(self, grown: NodeArrays, folds: list[FoldTree]) -> NodeArrays | None:
        """A cheaper tree than pruning alone gives, where the rows are at hand to judge by."""
        backend, settings = self._backend, self._settings
        if not (isinstance(backend, MemoryBackend) and len(backend.rows) <= LARGE_TABLE):
            return None
        # The search takes no account of constraints.
        if not settings.mode.prunes or settings.directions:
            return None
        search = LocalSearch(backend, self._pruner, self._parameters)
        trees = [grown, *(fold.tree for fold in folds)]
        tree = search.best_start(trees)
        if settings.mode is Mode.LABELS:
            tree = search.improved(tree, self._pruner)
        if settings.max_leaves and len(tree.leaves()) > settings.max_leaves:
            tree = search.best_within([*trees, tree], settings.max_leaves)
        return retraced(backend, tree)

    def _pruned(self, tree: NodeArrays, pruner: Pruner) -> NodeArrays:
        tree = pruner.prune(tree) if self._settings.mode.prunes else tree
        return within_limit(tree, pruner, self._settings.max_leaves)

    def _held_out(self, fold: FoldTree) -> Answered:
        """A fold's rows, answered by its tree once that is pruned and smoothed alike."""
        fold.tree.nodes["origin"] = np.arange(len(fold.held_out))
        tree = self._pruned(fold.tree, self._pruner.for_part(fold.tree))
        answers, leaves = self._answers(tree, None), tree.leaves()
        return Answered(fold.held_out[tree.nodes["origin"][leaves]], answers[leaves])

    def _exported(self, tree: NodeArrays, old: BaseTree | None) -> tuple[Tree, Sequence[Column]]:
        exported = to_tree(tree, self._backend.schema, self._backend.bins)
        return old.with_kept_splits(tree, exported) if old else (exported, self._backend.schema)

    def _answers(self, tree: NodeArrays, old: BaseTree | None) -> Array:
        answers: Array = smoothed(tree, self._objective, [self._smoothing])[0]
        if old:
            old.keep_unreached_answers(tree, answers, self._objective)
        if not self._settings.directions:
            return answers
        order = np.array(reading_order(tree, self._backend.schema))
        directions = first_output_directions(self._settings, self._objective)
        pairs = order[ordered_pairs(*self._exported(tree, old), directions)]
        return pooled(answers, self._objective.weights(tree.sums).sum(axis=1), pairs)

    def _finished(self, tree: NodeArrays, old: BaseTree | None, merge: bool = True) -> Learnt:
        objective, mode = self._objective, self._settings.mode
        answers = self._answers(tree, old)
        while merge and mode.prunes and (idle := self._idle_splits(tree, answers)).any():
            tree = tree.subtree(tree.is_split() & ~idle)
            answers = self._answers(tree, old)
        order = np.array(reading_order(tree, self._backend.schema))
        leaves = order[~tree.is_split()[order]]
        exported, schema = self._exported(tree, old)
        is_raw = mode is Mode.TEXTBOOK and not self._settings.directions
        exported = with_leaves(
            exported, objective.leaves(tree.sums[leaves], answers[leaves], not is_raw)
        )
        if old:
            exported = old.with_kept_numbers(tree, exported, self._settings.classes)

        def answer(rows: Backend) -> Answered:
            sums = tree.sums if rows is self._backend else rows.recount(tree).sums
            return Answered(sums[leaves], answers[leaves])

        chosen = self._smoothing if mode is Mode.PROBABILITIES else None
        return Learnt((exported,), None, schema, chosen, tree, answer)

    def _idle_splits(self, tree: NodeArrays, answers: Array) -> Array:
        """Those with two leaves that say the same: the same label, if only labels count."""
        idle, splits, is_split = np.zeros(len(answers), np.bool_), tree.splits(), tree.is_split()
        first = tree.nodes["first_child"][splits]
        said = self._objective.decisions(answers)
        are_leaves = (
            ~is_split[first] & ~is_split[first + 1] & (tree.nodes["n_children"][splits] == 2)
        )
        idle[splits] = are_leaves & (said[first] == said[first + 1]).all(axis=1)
        return idle


def first_output_directions(settings: Settings, objective: Objective) -> dict[str, int]:
    """The first class's probability moves against the event's, if the event is the second."""
    return {name: -way if objective.event else way for name, way in settings.directions.items()}


def growth_parameters(
    settings: Settings, objective: Objective, schema: Sequence[Column]
) -> GrowthParameters:
    directions, mode = first_output_directions(settings, objective), settings.mode
    depth = UNLIMITED if settings.max_depth is None else settings.max_depth
    return GrowthParameters(
        objective.criterion,
        np.array([directions.get(column.name, 0) for column in schema], np.int64),
        multiway=mode is Mode.TEXTBOOK,
        penalised=mode is not Mode.TEXTBOOK,
        min_leaf=int(min(settings.min_leaf, UNLIMITED)),
        max_depth=int(min(depth, UNLIMITED)),
        max_leaves=int(min(settings.max_leaves or UNLIMITED, 2 ** min(int(depth), 30))),
        patience=_PATIENCE if mode.prunes else UNLIMITED,
        min_impurity=objective.least_impurity if mode.prunes else 0.0,
        ridge=objective.ridge,
    )
