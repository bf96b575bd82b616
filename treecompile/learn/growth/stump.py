"""One node's best split, which can be searched for again at little cost."""

import numpy as np

from treecompile.kernels import int64, kernel
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.grow import TASK
from treecompile.learn.growth.node_arrays import NodeArrays, lone_leaf
from treecompile.learn.histograms.sums import Targets, add_row
from treecompile.learn.splits.best_split import PROGRESS


class Stump:
    def __init__(self, rows: Array, width: int, room: tuple[int, int]) -> None:
        """`room` is for the nodes and categories of one split."""
        self.arrays = lone_leaf(np.zeros(width), rows.copy(), *room)
        self.waiting, self.progress = np.zeros(room[0] + 1, TASK), np.zeros(1, PROGRESS)

    def reset(self, targets: Targets) -> None:
        """Make it a lone leaf that waits to be split, with the sums that its rows now have."""
        _reset(self.arrays, targets, self.waiting, self.progress)

    def tree(self) -> NodeArrays:
        return self.arrays.first(*self.progress.item()[:2])


@kernel
def _reset(tree: NodeArrays, targets: Targets, waiting: Array, progress: Array) -> None:
    for sums in tree.sums:
        for lane in range(len(sums)):
            sums[lane] = 0
    for row in tree.rows:
        add_row(tree.sums[0], int64(0), targets, row)
    root, task, used = tree.nodes[0], waiting[0], progress[0]
    root["n_children"] = 0
    for place in range(len(root["rivals"])):
        root["rivals"][place] = -1
    task["node"], task["level"], task["filled"] = 0, 0, False
    used["n_nodes"], used["n_categories"], used["n_waiting"] = 1, 0, 1
