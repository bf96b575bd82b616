"""Lays one tree over another, and merges the cells in which their answers differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from treecompile.columns.schema import Column, Kind
from treecompile.errors import TreecompileError
from treecompile.model.conditions import Condition, branch_conditions
from treecompile.model.model import Model
from treecompile.model.tree import Leaf
from treecompile.review.diff.domain import Axis

MAX_CELLS = 2_000_000

Key = tuple[str, Kind]
"""A name that is of a different kind in each model counts as two columns."""


@dataclass(slots=True)
class Cell:
    region: int
    was: Any
    now: Any
    pairs: list[tuple[int, int]]
    """The nodes of the old and new tree whose overlaps make it up."""


class Side:
    """One of the two trees, and the part of each leaf's answer that is being compared."""

    def __init__(self, model: Model, answer_of: Callable[[Leaf], Hashable]) -> None:
        self.nodes = model.only_tree("diff").nodes
        columns = {column.name: column for column in model.columns}
        self.branches: dict[int, tuple[Key, list[tuple[int, Condition]]]] = {}
        self.answers: dict[int, Hashable] = {}
        """For each node whose leaves all have one answer, that answer."""
        for index, node in reversed(list(enumerate(self.nodes))):
            if isinstance(node, Leaf):
                self.answers[index] = answer_of(node)
                continue
            column = columns[node.column]
            taken = [_with_spellings(c, column) for c in branch_conditions(node, column)]
            pairs = list(zip(node.children, taken, strict=True))
            self.branches[index] = (column.name, column.kind), pairs
            below = {self.answers.get(child) for child in node.children}
            if len(below) == 1 and (answer := below.pop()) is not None:
                self.answers[index] = answer

    def deciders(self) -> list[int]:
        """For each node, the highest one on its path that already settles the answer."""
        highest = list(range(len(self.nodes)))
        for index, node in enumerate(self.nodes):
            if index in self.answers and not isinstance(node, Leaf):
                for child in node.children:
                    highest[child] = highest[index]
        return highest


def _with_spellings(condition: Condition, column: Column) -> Condition:
    """The same condition on raw text, in which each known spelling is a value of its own."""
    listed = condition.excluded if condition.only is None else condition.only
    raw = listed | {text for text, meant in column.spellings.items() if meant in listed}
    # Blanks that stand for missing are inside just where missing is.
    if condition.missing == (condition.only is not None):
        raw |= {text for text, meant in column.spellings.items() if not meant}
    return (
        condition._replace(excluded=raw) if condition.only is None else condition._replace(only=raw)
    )


def axes_of(old: Side, new: Side) -> dict[Key, Axis]:
    conditions: dict[Key, list[Condition]] = {}
    for key, branches in (*old.branches.values(), *new.branches.values()):
        conditions.setdefault(key, []).extend(condition for _, condition in branches)
    axes, offset = {}, 0
    for key in sorted(conditions):
        axes[key] = Axis(key[1], conditions[key], offset)
        offset = axes[key].end
    return axes


def changed_cells(
    old: Side, new: Side, axes: dict[Key, Axis], differ: Callable[[Any, Any], bool]
) -> list[Cell]:
    everything = sum(axis.mask for axis in axes.values())
    old_ways, new_ways = (_ways(side, axes) for side in (old, new))
    cells = []
    for old_node, outer in _settled(old, old_ways, everything):
        was = old.answers[old_node]
        for new_node, region in _settled(new, new_ways, outer):
            if differ(was, new.answers[new_node]):
                cells.append(Cell(region, was, new.answers[new_node], [(old_node, new_node)]))
        if len(cells) > MAX_CELLS:
            raise TreecompileError(
                f"The models differ in over {MAX_CELLS:,} regions, too many to list. "
                "Compare them with evaluate, or train smaller ones with --max-leaves."
            )
    return cells


_Ways = dict[int, list[tuple[int, int, int]]]


def _ways(side: Side, axes: dict[Key, Axis]) -> _Ways:
    """For each split's branches: the child, the bits it takes, and the bits a region keeps."""
    ways: _Ways = {}
    for index, (key, branches) in side.branches.items():
        taken = [(child, axes[key].encode(condition)) for child, condition in branches]
        ways[index] = [(child, bits, bits | ~axes[key].mask) for child, bits in taken]
    return ways


def _settled(side: Side, ways: _Ways, region: int) -> Iterator[tuple[int, int]]:
    """The region, divided among the nodes that settle its rows' answers."""
    pending = [(0, region)]
    while pending:
        node, part = pending.pop()
        if node in side.answers:
            yield node, part
        else:
            pending += [(child, part & kept) for child, bits, kept in ways[node] if part & bits]


def merge(cells: list[Cell], axes: dict[Key, Axis]) -> list[Cell]:
    """Join cells that differ in one column only, until no two can be said as one rule."""
    by_change: dict[tuple[Hashable, Hashable], list[Cell]] = {}
    for cell in cells:
        by_change.setdefault((cell.was, cell.now), []).append(cell)
    merged = []
    for alike in by_change.values():
        before = None
        while len(alike) != before:
            before = len(alike)
            for axis in axes.values():
                alike = _merge_along(alike, axis)
        merged += alike
    return merged


def _merge_along(cells: list[Cell], axis: Axis) -> list[Cell]:
    elsewhere = [cell.region | axis.mask for cell in cells]
    times = Counter(elsewhere)
    if len(times) == len(cells):
        return cells
    alone: list[Cell] = []
    groups = defaultdict[int, list[Cell]](list)
    for key, cell in zip(elsewhere, cells, strict=True):
        (groups[key] if times[key] > 1 else alone).append(cell)
    return alone + [cell for group in groups.values() for cell in _join(group, axis)]


def _join(group: list[Cell], axis: Axis) -> list[Cell]:
    first, *rest = sorted(group, key=lambda cell: (bits := cell.region & axis.mask) & -bits)
    joined = [first]
    for cell in rest:
        last = joined[-1]
        if axis.condition((last.region | cell.region) & axis.mask) is None:
            joined.append(cell)
        else:
            last.region |= cell.region
            last.pairs += cell.pairs
    return joined
