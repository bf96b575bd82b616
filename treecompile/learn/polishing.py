"""Improves a pruned draft by local changes, each judged on the rows themselves."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from treecompile.learn.columns import Array
from treecompile.learn.draft import NO_ROWS, Draft
from treecompile.learn.grove import Grove
from treecompile.learn.pruning import cost, cut, labels_of, pruned
from treecompile.learn.search import Criteria

MOST_ROWS = 100_000
"""In a larger table, greedy splits rest on so many rows that polishing adds little but time."""


def best_start(grove: Grove, drafts: Sequence[Draft], criteria: Criteria, price: float) -> Draft:
    """Each fold's draft made other choices, and one may suit all the rows better than their own."""
    recounted = [grove.recount(pruned(draft, criteria, price / 3)) for draft in drafts]
    return pruned(
        min(recounted, key=lambda draft: round(cost(draft, criteria, price)[0], 6)), criteria, price
    )


def polish(
    grove: Grove, draft: Draft, criteria: Criteria, price: float, regrow: bool = False
) -> Draft:
    """From the root down, replace each subtree with a cheaper variant while there is one."""
    pending, regrown = [(0, 0)], set()
    while pending:
        node, depth = pending.pop()
        children = draft.children(node)
        if not draft.nodes["n_children"][children.start : children.stop].any():
            continue
        subtree = cut(draft, root=node)
        subtree.nodes["depth"][0] = depth
        best, least = None, cost(subtree, criteria, price)[0]
        variants = _moved(grove, subtree, criteria)
        if regrow and node not in regrown:
            regrown.add(node)
            variants = chain(variants, _regrown(grove, subtree, criteria, price))
        for variant in variants:
            total, kept = cost(variant, criteria, price)
            if total < least - 1e-6:
                best, least = cut(variant, kept), total
        if best is None:
            pending += [(child, depth + 1) for child in children]
        else:
            draft = draft.grafted({node: best})
            pending.append((node, depth))
    return pruned(draft, criteria, price)


def _moved(grove: Grove, subtree: Draft, criteria: Criteria) -> Iterator[Draft]:
    """Each branch raised to the root's place, and the root's split fitted anew to its branches."""
    branches = [cut(subtree, root=child)._replace(rows=NO_ROWS) for child in subtree.children(0)]
    raised = [grove.route(branch, subtree.rows) for branch in branches]
    yield from raised
    right = [
        _rightly_labelled(grove, *pair, criteria) for pair in zip(branches, raised, strict=True)
    ]
    # Only rows that one branch gets right and the other wrong care where the root sends them.
    caring = subtree.rows[(right[0] != right[1]).take(subtree.rows)]
    alike = criteria._replace(weights=np.ones(grove.n_classes), min_leaf=1)
    stump = grove.stump(caring, alike, labels=right[1].astype(np.uint16))
    if len(stump.nodes) > 1:
        shares = stump.counts[1:, 1] / stump.counts[1:].sum(axis=1)
        first, second = branches if shares[0] <= shares[1] else branches[::-1]
        yield grove.route(cut(stump.grafted({1: first, 2: second})), subtree.rows)


def _regrown(grove: Grove, subtree: Draft, criteria: Criteria, price: float) -> Iterator[Draft]:
    """A look ahead: the subtree grown again from each of the best columns, to about its height."""
    root, height = subtree.nodes[0], int(subtree.depths().max())
    deepest = min(criteria.max_depth, int(root["depth"]) + height + 1)
    bounded = criteria._replace(max_depth=deepest, price=price)
    for column in dict.fromkeys((int(root["column"]), *root["rivals"].tolist())):
        if column >= 0:
            yield grove.grow(subtree.leaf(0), bounded, column)


def _rightly_labelled(grove: Grove, branch: Draft, raised: Draft, criteria: Criteria) -> Array:
    """By row of the table: whether `branch`, with its present labels, would get it right."""
    leaves = raised.leaves()
    starts, stops = raised.nodes["start"][leaves], raised.nodes["stop"][leaves]
    order = starts.argsort()
    labels = labels_of(branch, criteria)[leaves[order]].repeat((stops - starts)[order])
    right = np.zeros(len(grove.labels), np.bool_)
    right[raised.rows] = labels == grove.labels.take(raised.rows)
    return right
