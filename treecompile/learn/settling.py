"""Brings moved splits up to date with the rows that now reach them."""

import numpy as np

from treecompile.columns.table import MISSING
from treecompile.learn.draft import WAY, Draft
from treecompile.learn.grove import Grove


def settle(grove: Grove, draft: Draft) -> Draft:
    """No training row changes its leaf. What a split never saw takes the branch with most rows."""
    draft, ways = draft.copy(), list[tuple[int, int]]()
    for index in draft.splits():
        node = draft.nodes[index]
        array = grove.arrays[node["column"]]
        sides = [array.take(draft.rows_of(child)) for child in draft.children(index)]
        node["other"] = len(sides[1]) >= len(sides[0])
        node["first_way"] = len(ways)
        if grove.schema[node["column"]].kind == "number":
            numbers = [side[~np.isnan(side)] for side in sides]
            has_missing = sum(map(len, numbers)) < sum(map(len, sides))
            # A side that has only missing values keeps the bound that it had.
            if node["threshold"] < np.inf and len(numbers[0]):
                node["below"] = numbers[0].max()
            if len(numbers[1]):
                node["above"] = numbers[1].min()
        else:
            seen = [
                (code, branch) for branch in (0, 1) for code in np.unique(sides[branch]).tolist()
            ]
            ways += sorted(way for way in seen if way[0] != MISSING)
            node["n_ways"] = len(ways) - node["first_way"]
            has_missing = len(seen) > node["n_ways"]
        if not has_missing:
            node["missing"] = node["other"]
    return draft._replace(ways=np.array(ways, WAY))
