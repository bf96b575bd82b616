"""Brings splits that were found on other rows up to date with those that now reach them."""

import numpy as np

from treecompile.columns.schema import MISSING
from treecompile.learn.growth.node_arrays import CATEGORY, NodeArrays
from treecompile.learn.memory.grower import Grower


def retraced(grower: Grower, tree: NodeArrays) -> NodeArrays:
    """No training row changes its leaf. What a split never saw takes the branch with most rows."""
    tree, categories = tree.copy(), list[tuple[int, int]]()
    for index in tree.splits():
        node = tree.nodes[index]
        array = grower.arrays[node["column"]]
        sides = [array.take(tree.rows_of(child)) for child in tree.children(index)]
        node["other"] = len(sides[1]) >= len(sides[0])
        node["first_category"] = len(categories)
        if grower.bins.columns["categorical"][node["column"]]:
            codes = [np.flatnonzero(np.bincount(side.astype(np.intp) + 1)) - 1 for side in sides]
            seen = [(code, branch) for branch in (0, 1) for code in codes[branch].tolist()]
            categories += sorted(category for category in seen if category[0] != MISSING)
            node["n_categories"] = len(categories) - node["first_category"]
            has_missing = len(seen) > node["n_categories"]
        else:
            numbers = [side[~np.isnan(side)] for side in sides]
            has_missing = sum(map(len, numbers)) < sum(map(len, sides))
            # A side that has only missing values keeps the bound that it had.
            if node["threshold"] < np.inf and len(numbers[0]):
                node["below"] = numbers[0].max()
            if len(numbers[1]):
                node["above"] = numbers[1].min()
        if not has_missing:
            node["missing"] = node["other"]
    return tree._replace(categories=np.array(categories, CATEGORY))
