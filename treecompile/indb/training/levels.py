"""Grows several trees a level at a time, by the same choice of split as in memory."""

from collections.abc import Sequence

import numpy as np

from treecompile.indb.reading import TableChanged
from treecompile.indb.training.histograms import Histograms, Part, Place
from treecompile.learn.backend import Report
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.grow import TASK, HistogramStack, grow, is_open
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.growth.workspace import new_workspace
from treecompile.learn.histograms.sums import Targets
from treecompile.learn.splits.best_split import ANY_COLUMN, PROGRESS, room_for_a_split
from treecompile.learn.splits.entropy import X_LOG_X
from treecompile.learn.splits.impurity import impurities
from treecompile.notices import counted

_KEPT_CELLS = 8_000_000
"""Of parents' histograms, kept so that the larger child need not be added up."""
_MOST_OPEN = 3000
"""Nodes in a level of a tree that is to be pruned. The purer ones would not be kept anyway."""
_OPEN_PER_LEAF = 20
"""Or so many for each leaf that it may keep."""
_NO_TARGETS = Targets(np.empty(0, np.uint16))

Siblings = dict[Place, tuple[int, Array]]
"""By the smaller child, which is added up: its sibling, and their parent's histogram."""


class LevelGrower:
    def __init__(
        self, histograms: Histograms, parameters: GrowthParameters, report: Report
    ) -> None:
        self._histograms, self._parameters, self._report = histograms, parameters, report
        self._work = new_workspace(histograms.binning.bins, histograms.rows.encoding.width)

    def grow(
        self, starts: Sequence[NodeArrays], parts: Sequence[Part], narrow: bool = False
    ) -> list[NodeArrays]:
        trees, siblings, depth = list(starts), Siblings(), 0
        level = [
            Place(at, leaf)
            for at, tree in enumerate(trees)
            for leaf in tree.leaves().tolist()
            if is_open(tree, leaf, self._parameters, X_LOG_X)
        ]
        while level and self._histograms.rows.schema:
            depth += 1
            self._report(f"level {depth}, counting {counted(len(level), 'node')}")
            limits = [self._narrowed(tree) if narrow else self._parameters for tree in trees]
            level, siblings = self._grow_level(trees, parts, limits, level, siblings)
            self._histograms.rows.reader.log_scans(f"level {depth}")
        return trees

    def stump(self, leaf: NodeArrays, histogram: Array, column: int = ANY_COLUMN) -> NodeArrays:
        """The leaf's best split, or the leaf alone if the parameters allow none."""
        bins, depth = self._histograms.binning.bins, int(leaf.nodes["depth"][0])
        parameters = self._parameters._replace(max_depth=min(self._parameters.max_depth, depth + 1))
        room = room_for_a_split(bins, parameters)
        tree, progress = leaf.with_room(*room), np.array([(1, 0, 1)], PROGRESS)
        waiting = np.zeros(len(tree.nodes), TASK)
        waiting["filled"] = True
        stack = HistogramStack(histogram.reshape(1, -1), np.zeros(1, np.uint64), 1, False)
        grow(
            bins, _NO_TARGETS, parameters, tree, column, waiting, progress, self._work, stack, room
        )
        return tree.first(*progress.item()[:2])

    def _narrowed(self, tree: NodeArrays) -> GrowthParameters:
        left = np.empty(len(leaves := tree.leaves()))
        impurities(tree.sums[leaves], self._parameters.criterion, X_LOG_X, left)
        most_open = min(_MOST_OPEN, _OPEN_PER_LEAF * self._parameters.max_leaves)
        least = max(float(left.sum()) / most_open, self._parameters.min_impurity)
        return self._parameters._replace(min_impurity=least)

    def _grow_level(
        self,
        trees: list[NodeArrays],
        parts: Sequence[Part],
        limits: Sequence[GrowthParameters],
        level: list[Place],
        siblings: Siblings,
    ) -> tuple[list[Place], Siblings]:
        """Split this level's nodes in `trees`, and give the next level."""
        lanes, below, kept = self._parameters.criterion.lanes, list[Place](), Siblings()
        stumps, sizes = [dict[int, NodeArrays]() for _ in trees], [len(t.nodes) for t in trees]
        for place, sums in self._histograms.of_nodes(trees, parts, sorted(level)):
            at, known = place.tree, [(place.node, sums)]
            if place in siblings:
                sibling, whole = siblings.pop(place)
                known.append((sibling, whole - sums))
            for node, histogram in known:
                if histogram[:, ::lanes].min() < 0:
                    raise TableChanged
                if not is_open(trees[at], node, self._parameters, X_LOG_X):
                    continue
                stump = self.stump(trees[at].leaf(node), histogram)
                if not (children := stump.children(0)):
                    continue
                # The children will follow the tree's nodes, stump by stump.
                stumps[at][node], offset = stump, sizes[at] - 1
                sizes[at] += len(children)
                wanted = [c for c in children if is_open(stump, c, limits[at], X_LOG_X)]
                if len(children) == 2 and len(kept) * histogram.size < _KEPT_CELLS:
                    smaller, larger = sorted(children, key=stump.sums[:, ::lanes].sum(axis=1).item)
                    if larger in wanted:
                        wanted = [smaller]
                        kept[Place(at, offset + smaller)] = offset + larger, histogram
                below += [Place(at, offset + child) for child in wanted]
        trees[:] = [tree.with_subtrees(own) for tree, own in zip(trees, stumps, strict=True)]
        return below, kept
