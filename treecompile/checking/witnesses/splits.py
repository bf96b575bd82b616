"""Witness rows: built from a tree, so that code which differs from it answers one differently."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product

from treecompile.checking.rows import Row
from treecompile.checking.witnesses.probes import any_value, nearest, probes, spellings
from treecompile.emit.branches import catch_all
from treecompile.model.conditions import ANYTHING, Condition, branch_conditions
from treecompile.model.model import Model
from treecompile.model.rules import Region, narrow
from treecompile.model.tree import Category, Leaf, Split, ThresholdSplit, Tree

_MOST_RIVALS = 12
"""A value is set against every other branch of a split up to this wide, or else against a few."""
_SEARCH_STEPS = 1000

_Values = dict[str, Category | None]
_SHOWN: dict[str | None, Callable[[Leaf], object]] = {
    "rule": lambda leaf: leaf.rule,
    "probability": lambda leaf: leaf.probabilities,
}


@dataclass
class Witnesses:
    rows: list[Row] = field(default_factory=list)
    leaves: int = 0
    """How many the rows reach. No row can reach the others."""
    boundaries: int = 0
    """The splits that are tried from at least two sides."""


def witnesses(model: Model, *, shows: str | None) -> Witnesses:
    """Rows for every leaf, and for each side of every split.

    Where the code `shows` no rule number, a value sent the wrong way could end at the same label.
    So the rest of its row is chosen such that the right branch and the wrong one differ.
    """
    found, rows = Witnesses(), dict[Row, None]()
    for tree in model.trees:
        search = _Search(model, tree, _SHOWN.get(shows, _answer))
        rows.update(dict.fromkeys(search.rows(found)))
    found.rows = list(rows)
    return found


def _answer(leaf: Leaf) -> object:
    return leaf.scores if leaf.label is None else leaf.label


class _Search:
    def __init__(self, model: Model, tree: Tree, shown: Callable[[Leaf], object]) -> None:
        self._nodes, self._shown = tree.nodes, shown
        self._columns = {column.name: column for column in model.columns}
        self._branches = {
            index: branch_conditions(node, self._columns[node.column])
            for index, node in enumerate(tree.nodes)
            if not isinstance(node, Leaf)
        }

    def rows(self, tally: Witnesses) -> Iterator[Row]:
        start = {name: any_value(ANYTHING, column) for name, column in self._columns.items()}
        yield tuple(start.values())
        pending: list[tuple[int, Region, _Values]] = [(0, {}, start)]
        while pending:
            index, region, row = pending.pop()
            split = self._nodes[index]
            if isinstance(split, Leaf):
                tally.leaves += 1
                continue
            below = list(self._below(index, region))
            tally.boundaries += len(below) > 1
            for branch, inside in below:
                example = self._moved(row, {split.column: inside[split.column]})
                pending.append((split.children[branch], inside, example))
                for witness in self._at_branch(split, branch, inside, example):
                    forms = spellings(witness[split.column], self._columns[split.column])
                    yield from (tuple({**witness, split.column: form}.values()) for form in forms)

    def _at_branch(
        self, split: Split, branch: int, inside: Region, row: _Values
    ) -> Iterator[_Values]:
        name, own = split.column, split.children[branch]
        rivals = [split.children[rival] for rival in _rivals(split, branch)]
        values = probes(split, branch, inside[name], self._columns[name])
        for value, rival in product(values, rivals):
            witness = {**row, name: value}
            if self._leaf(own, witness) == self._leaf(rival, witness):
                only = frozenset(() if value is None else (value,))
                fixed = {**inside, name: Condition(only=only, missing=value is None)}
                witness = self._moved(witness, next(self._differences(own, rival, fixed), {}))
            yield witness
        if isinstance(split, ThresholdSplit) and split.threshold is not None:
            yield from self._beyond_edge(split, split.threshold, own, rivals[0], inside, row)

    def _beyond_edge(
        self, split: Split, edge: float, own: int, rival: int, inside: Region, row: _Values
    ) -> Iterator[_Values]:
        """Where both branches agree at a threshold, the closest row on which they do not."""
        name = split.column
        at_edge = {**row, name: nearest(inside[name], edge)}
        if at_edge[name] is None or self._leaf(own, at_edge) != self._leaf(rival, at_edge):
            return
        candidates = [
            (number, region)
            for region in self._differences(own, rival, inside)
            if (number := nearest(region[name], edge)) is not None
        ]
        if candidates:
            number, region = min(candidates, key=lambda candidate: abs(candidate[0] - edge))
            yield {**self._moved(row, region), name: number}

    def _below(self, index: int, region: Region) -> Iterator[tuple[int, Region]]:
        """The branches that some row of the region takes, each with those rows."""
        split = self._nodes[index]
        assert not isinstance(split, Leaf)
        for branch, condition in enumerate(self._branches[index]):
            inside = narrow(region, split.column, condition)
            if not inside[split.column].is_empty:
                yield branch, inside

    def _differences(self, one: int, other: int, region: Region) -> Iterator[Region]:
        """Parts of the region on which two subtrees answer differently."""
        pending, steps = [(one, other, region)], 0
        while pending and steps < _SEARCH_STEPS:
            one, other, region = pending.pop()
            if isinstance(self._nodes[one], Leaf):
                one, other = other, one
            node, rival = self._nodes[one], self._nodes[other]
            if not isinstance(node, Leaf):
                steps += len(node.children)
                below = [(node.children[b], other, part) for b, part in self._below(one, region)]
                pending += reversed(below)
            elif isinstance(rival, Leaf) and self._shown(node) != self._shown(rival):
                yield region

    def _leaf(self, index: int, row: _Values) -> object:
        """What the code shows for a row that starts at this node."""
        while not isinstance(node := self._nodes[index], Leaf):
            value = row[node.column]
            taken = zip(node.children, self._branches[index], strict=True)
            index = next(child for child, condition in taken if condition.holds(value))
        return self._shown(node)

    def _moved(self, row: _Values, region: Region) -> _Values:
        """The row, changed as little as it takes to lie in the region."""
        outside = (name for name, condition in region.items() if not condition.holds(row[name]))
        return row | {name: any_value(region[name], self._columns[name]) for name in outside}


def _rivals(split: Split, branch: int) -> list[int]:
    width = len(split.children)
    few = {catch_all(split), split.missing, (branch + 1) % width, (branch - 1) % width}
    return sorted(set(range(width) if width <= _MOST_RIVALS else few) - {branch})
