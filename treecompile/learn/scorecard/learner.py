"""A scorecard from start to finish: choose its size by cross-validation, fit it, and round it."""

from collections.abc import Sequence

import numpy as np

from treecompile.errors import TreecompileError
from treecompile.kernels import in_parallel
from treecompile.learn.backend import Backend, Report
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NO_ROWS, NodeArrays
from treecompile.learn.growth.parameters import UNLIMITED
from treecompile.learn.learnt import Answered, Learnt
from treecompile.learn.leaves.export import reading_order, to_tree
from treecompile.learn.leaves.monotone import ordered_pairs
from treecompile.learn.memory.backend import MemoryBackend
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.retraining.base_tree import BaseTree
from treecompile.learn.scorecard.additive import AdditiveModel
from treecompile.learn.scorecard.gradients import Outcomes
from treecompile.learn.scorecard.link import link_for
from treecompile.learn.scorecard.newton import ROOT, START
from treecompile.learn.scorecard.path import Path
from treecompile.learn.scorecard.points import Block, in_points
from treecompile.learn.settings import Settings
from treecompile.learn.single_tree import growth_parameters
from treecompile.model.model import Model
from treecompile.model.training import FEWEST_ROWS

_RULES_PER_TREE = 7
"""On average, unless --max-leaves allows more. Larger trees are no longer read as a scorecard."""
_MOST_RULES = 500
"""Each split refits every node, in a time that grows with the cube of their number."""
_RIDGE = 25.0
"""On each node's step: the curvature of so many rows that say it should be 0."""
_FEWEST_IN_A_RULE = 10
"""Rows. Under the ridge, fewer could earn hardly any points."""
_ROUND = 4
"""Splits that every fold adds before their held-out losses are compared."""
_PATIENCE = 8
"""Splits past the best size, after which no better one is expected."""
_SHARE_OF_SAVED = 0.025
"""Of the loss that the best size saves: what twice as many rules must save besides."""
_FEW_RULES = 2
"""Added to the count of rules, so that the first split is not taken for a doubling."""
_AVERAGED_SHARE = 0.5
"""Of the final target, which is the folds' average answer and not the row's own outcome."""
_MORE_SPLITS = 1.5
"""The final model has more rows than a fold's, with less noise, and so bears more splits."""


class Scorecard:
    def __init__(self, backend: Backend, objective: Objective, settings: Settings) -> None:
        assert isinstance(backend, MemoryBackend)
        self._backend, self._objective, self._settings = backend, objective, settings
        self._link = link_for(backend, objective, settings)
        self._most_rules = min(settings.max_leaves or _RULES_PER_TREE * settings.trees, _MOST_RULES)
        directions = [settings.directions.get(column.name, 0) for column in backend.schema]
        self._parameters = growth_parameters(settings, objective, backend.schema)._replace(
            directions=np.array(directions, np.int64),
            patience=UNLIMITED,
            min_leaf=max(settings.min_leaf, min(_FEWEST_IN_A_RULE, len(backend.rows) // 10)),
        )

    def learn(self, report: Report) -> Learnt:
        backend, outcomes = self._backend, self._link.outcomes
        if len(backend.rows) < FEWEST_ROWS:
            raise TreecompileError(
                f"--trees needs {FEWEST_ROWS} different rows or more to validate, and there are "
                f"{len(backend.rows)}. Leave it out."
            )
        report("choosing the number of rules")
        folds = [self._path(outcomes, *rows) for rows in backend.folds(1)]
        n_splits = self._best_size(folds) if folds else 0
        report("fitting")
        path = self._path(self._denoised(folds) if n_splits else outcomes, backend.rows, NO_ROWS)
        while len(path.steps) <= n_splits * _MORE_SPLITS and path.advance(self._most_rules):
            pass
        path.model.fit(_RIDGE * (1 - _AVERAGED_SHARE))
        trees = path.trees()
        learnt = self._finished(path.model, trees, [tree.nodes["origin"] for tree in trees], ())
        return learnt._replace(held_out=[self._held_out(fold, n_splits) for fold in folds])

    def refresh(self, base: Model) -> Learnt:
        backend = self._backend
        olds = [BaseTree(base, tree, backend.schema, keeps_numbers=True) for tree in base.trees]
        trees = [backend.recount(old.arrays) for old in olds]
        model = self._model(self._link.outcomes, backend.rows, len(trees))
        places = [np.full(len(tree.nodes), ROOT) for tree in trees]
        for index, (tree, place) in enumerate(zip(trees, places, strict=True)):
            for node in tree.splits():
                for child in tree.children(node):
                    place[child] = model.add_node(index, place[node], tree.rows_of(child))
        model.fit(_RIDGE)
        return self._finished(model, trees, places, olds)

    def _model(self, outcomes: Outcomes, rows: Array, most_trees: int) -> AdditiveModel:
        return AdditiveModel(outcomes, rows, most_trees, self._link.start(rows))

    def _path(self, outcomes: Outcomes, rows: Array, held_out: Array) -> Path:
        model = self._model(outcomes, rows, min(self._settings.trees, self._most_rules))
        return Path(self._backend, model, held_out, self._parameters, _RIDGE)

    def _best_size(self, folds: list[Path]) -> int:
        """The number of splits with the least held-out loss, given a cost for more rules."""
        losses: list[list[float]] = [[] for _ in folds]

        def advance(fold: int) -> bool:
            path, moved = folds[fold], False
            for _ in range(_ROUND):
                moved = bool(losses[fold]) and path.advance(self._most_rules)
                answers = path.model.answers(path.held_out, path.model.values())
                losses[fold].append(self._link.loss(path.held_out, answers))
            return moved

        while True:
            moved = any(in_parallel(advance, range(len(folds))))
            loss = np.sum(losses, axis=0) / (np.sum(losses, axis=0)[0] or 1)
            sizes = [np.pad(path.sizes, (0, len(loss) - len(path.sizes)), "edge") for path in folds]
            doublings = np.log2(np.mean(sizes, axis=0) + _FEW_RULES)
            best = int((loss + _SHARE_OF_SAVED * (1 - loss.min()) * doublings).round(6).argmin())
            if not moved or len(loss) > best + _PATIENCE:
                # On noise, folds can get lucky.
                return (
                    best
                    if np.mean([max(path.evidence[1:], default=0) for path in folds]) > 0
                    else 0
                )

    def _denoised(self, folds: list[Path]) -> Outcomes:
        """Together the folds' models answer better than any one, and so lead to better splits."""
        rows, outcomes = self._backend.rows, self._link.outcomes
        answers = np.mean([path.model.answers(rows, path.model.values()) for path in folds], axis=0)
        values = outcomes.values.copy()
        values[rows] += _AVERAGED_SHARE * (answers - values[rows])
        return outcomes._replace(values=values)

    def _held_out(self, path: Path, n_splits: int) -> Answered:
        values = path.model.values(path.steps[: n_splits + 1][-1])
        return self._link.answered(path.held_out, path.model.answers(path.held_out, values))

    def _finished(
        self,
        model: AdditiveModel,
        trees: list[NodeArrays],
        places: list[Array],
        olds: Sequence[BaseTree],
    ) -> Learnt:
        """`places` gives each tree's nodes in the model."""
        backend, schema = self._backend, self._backend.schema
        trees = [backend.recount(tree) for tree in trees]
        exported = [to_tree(tree, schema, backend.bins) for tree in trees]
        for index, old in enumerate(olds):
            kept, schema = old.with_kept_splits(trees[index], exported[index])
            exported[index] = old.with_kept_numbers(trees[index], kept, self._settings.classes)
        values, blocks = model.values(), []
        for arrays, place, tree in zip(trees, places, exported, strict=True):
            order = np.array(reading_order(arrays, backend.schema))
            pairs = ordered_pairs(tree, schema, self._settings.directions)
            blocks.append(Block(tree, arrays.sums[order], values[place[order]], pairs))
        error = self._link.typical_error(model.rows, model.answers(model.rows, values))
        finished, ensemble = in_points(values[START], blocks, self._link, self._objective, error)

        def answer(part: Backend) -> Answered:
            assert isinstance(part, MemoryBackend)
            for index, (tree, place) in enumerate(zip(trees, places, strict=True)):
                routed = part.recount(tree)
                for leaf in routed.leaves():
                    model.leaf_of[routed.rows_of(leaf), 1 + index] = place[leaf]
            return self._link.answered(part.rows, model.answers(part.rows, values))

        return Learnt(finished, ensemble, schema, None, trees[0], answer)
