"""Improves a pruned tree by small changes, each judged on the rows themselves."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NO_ROWS, NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.histograms.sums import LANES, TOTAL, WEIGHT, Targets
from treecompile.learn.leaves.smoothing import smoothed
from treecompile.learn.memory.backend import MemoryBackend
from treecompile.learn.objectives.encoding import Encoding
from treecompile.learn.pruning.cost_complexity import Pruner
from treecompile.learn.pruning.max_leaves import alpha_for, best_splits
from treecompile.learn.splits.impurity import Criterion

_ROUNDING = 1e-9
"""A variant must save more than this share of the cost."""


class LocalSearch:
    def __init__(
        self, backend: MemoryBackend, pruner: Pruner, parameters: GrowthParameters
    ) -> None:
        self._backend, self._pruner, self._parameters = backend, pruner, parameters

    def best_start(self, trees: Sequence[NodeArrays]) -> NodeArrays:
        """Each fold's tree made other choices, and one may suit all the rows better than theirs."""
        loose = self._pruner.at(self._pruner.alpha / 3)
        starts = [self._backend.recount(loose.prune(tree)) for tree in trees]
        return self._pruner.prune(min(starts, key=self._cost))

    def _cost(self, tree: NodeArrays) -> float:
        return float(np.float32(self._pruner.cost(tree)[0]))

    def best_within(self, trees: Sequence[NodeArrays], max_leaves: int) -> NodeArrays:
        """Rebuild the best tree at alphas near the one that gives this size."""
        backend, pruner = self._backend, self._pruner

        def fitted(tree: NodeArrays) -> NodeArrays:
            return pruner.prune(tree.subtree(best_splits(tree, pruner, max_leaves)))

        best = min((fitted(backend.recount(tree)) for tree in trees), key=self._cost)
        tight = alpha_for(trees[0], pruner, max_leaves)
        for factor in (1.0, 0.5, 0.7):
            rebuilt = self.improved(best, pruner.at(max(tight * factor, pruner.alpha)), regrow=True)
            rebuilt.nodes["depth"] = rebuilt.depths()
            grown = backend.grow_leaves(rebuilt, pruner.bounded(self._parameters))
            best = min(best, fitted(grown), key=self._cost)
        return self.improved(best, pruner)

    def improved(self, tree: NodeArrays, pruner: Pruner, regrow: bool = False) -> NodeArrays:
        """From the root down, replace each subtree with a cheaper variant while there is one."""
        pending, regrown = [(0, 0)], set()
        while pending:
            node, depth = pending.pop()
            children = tree.children(node)
            if not tree.nodes["n_children"][children.start : children.stop].any():
                continue
            subtree = tree.subtree(root=node)
            subtree.nodes["depth"][0] = depth
            best, least = None, pruner.cost(subtree)[0]
            variants = self._moved(subtree)
            if regrow and node not in regrown:
                regrown.add(node)
                variants = chain(variants, self._regrown(subtree, pruner))
            for variant in variants:
                cost, kept = pruner.cost(variant)
                if cost < least * (1 - _ROUNDING):
                    best, least = variant.subtree(kept), cost
            if best is None:
                pending += [(child, depth + 1) for child in children]
            else:
                tree = tree.with_subtrees({node: best})
                pending.append((node, depth))
        return pruner.prune(tree)

    def _moved(self, subtree: NodeArrays) -> Iterator[NodeArrays]:
        """Each branch raised to the root's place, and the root's split fitted to its branches."""
        backend, objective, rows = self._backend, self._pruner.objective, subtree.rows
        branches = [
            subtree.subtree(root=child)._replace(rows=NO_ROWS) for child in subtree.children(0)
        ]
        raised = [backend.route(branch, rows) for branch in branches]
        yield from raised
        answers, losses = smoothed(subtree, objective, [1.0])[0], []
        for child, tree in zip(subtree.children(0), raised, strict=True):
            own = answers[subtree.reached(subtree.is_split(), child)]
            losses.append(self._row_losses(tree, own).take(rows))
        # Where the root sends a row matters by how much better it does in one branch.
        if (stump := self._stump_on(rows, losses[0] - losses[1])) and stump.children(0):
            leanings = stump.sums[1:, TOTAL] / np.maximum(stump.sums[1:, WEIGHT], 1)
            first, second = branches if leanings[0] <= leanings[1] else branches[::-1]
            stump = stump._replace(sums=np.zeros((3, backend.width), np.int64))
            stump.nodes["penalty"][0] = subtree.nodes["penalty"][0]
            yield backend.route(stump.with_subtrees({1: first, 2: second}).subtree(), rows)

    def _row_losses(self, tree: NodeArrays, answers: Array) -> Array:
        """By row of the table: its loss under the answer of the leaf that it reaches."""
        leaves = tree.leaves()
        starts, stops = tree.nodes["start"][leaves], tree.nodes["stop"][leaves]
        order = starts.argsort()
        reached = leaves[order].repeat((stops - starts)[order])
        losses = np.empty(len(self._backend.hashes))
        losses[tree.rows] = self._pruner.objective.row_losses(
            self._backend.targets, tree.rows, answers, reached
        )
        return losses

    def _stump_on(self, rows: Array, savings: Array) -> NodeArrays | None:
        """The split that best parts the rows that save by going right from those that lose."""
        rows, savings, n_rows = rows[savings != 0], savings[savings != 0], len(self._backend.hashes)
        if not len(rows):
            return None
        encoding = Encoding(0, len(rows), float(np.abs(savings).max()), least=-1.0, greatest=1.0)
        own = encoding.targets(np.sign(savings), np.abs(savings)).addends
        targets = Targets(np.zeros(n_rows, np.uint16), np.empty((n_rows, LANES), np.int64))
        targets.addends[rows] = own
        criterion = Criterion(False, LANES, np.array([len(rows) / own[:, WEIGHT].sum()]))
        free = GrowthParameters(criterion, self._parameters.directions)
        return self._backend.for_targets(targets, LANES).stump(rows, free)

    def _regrown(self, subtree: NodeArrays, pruner: Pruner) -> Iterator[NodeArrays]:
        """The subtree grown again from each of the best columns, to about its height."""
        root, height = subtree.nodes[0], int(subtree.depths().max())
        deepest = min(self._parameters.max_depth, int(root["depth"]) + height + 1)
        bounded = pruner.bounded(self._parameters)._replace(max_depth=deepest)
        for column in dict.fromkeys((int(root["column"]), *root["rivals"].tolist())):
            if column >= 0:
                yield self._backend.grow(subtree.leaf(0), bounded, column)
