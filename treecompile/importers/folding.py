"""Folds a library's preprocessing into its trees, so that every split reads a raw column."""

from collections.abc import Iterable, Sequence
from itertools import count
from math import inf, nan, nextafter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.importers.edges import LARGEST, crossings, domain
from treecompile.importers.features import Coded, Feature, Raw, refusal
from treecompile.importers.foreign import ForeignTree, Test
from treecompile.model.conditions import ANYTHING, Condition, branch_conditions
from treecompile.model.rules import Region, narrow
from treecompile.model.tree import GroupSplit, Leaf, Node, Split, ThresholdSplit, Tree

# A test that takes several splits repeats subtrees, which this bounds.
_MOST_REPEATS = 200
_SAME_TEST = -(2**40)
_FEW_DOUBLES = 1e-12
"""A range this narrow, for its size, holds one number that a table could have."""


class _Piece(NamedTuple):
    """The numbers above the piece before, up to `high`."""

    high: float
    child: int


class _Line:
    """A feature over the raw numbers: where a test's answer can change, and what it sees."""

    def __init__(self, feature: Feature, thresholds: Iterable[float]) -> None:
        self.marks: dict[float, float] = {}
        self._edges: dict[float, float] = {}
        self._seen: dict[float, float] = {}
        if isinstance(feature, Coded):
            self.missing, self._fixed = feature.missing, list(feature.cuts or ())
            highs = enumerate([*self._fixed, inf])
            self._seen = {high: feature.codes.get(at, feature.other) for at, high in highs}
            return
        self.missing = nan if feature.fill is None else float(feature.fill)
        self.marks, self._fixed = dict(feature.marks), []
        if feature.curve:
            self._follow(feature, sorted(set(thresholds)))

    @property
    def is_plain(self) -> bool:
        return not (self._seen or self.marks)

    def pieces(self, test: Test, inside: Condition) -> list[_Piece]:
        """Those that hold a number of `inside`. Neighbours have different children."""
        own = self._edges.get(test.threshold) if self._seen else test.threshold
        pieces: list[_Piece] = []
        for high in sorted({*self._fixed, inf, *([] if own is None else [own])}):
            if high > inside.low and not (pieces and pieces[-1].high >= inside.high):
                child = test.child(self._seen.get(high, high))
                pieces[len(pieces) - (bool(pieces) and pieces[-1].child == child) :] = [
                    _Piece(high, child)
                ]
        return pieces

    def _follow(self, feature: Raw, thresholds: list[float]) -> None:
        assert feature.curve
        low, high = within = domain(feature.curve)
        self._edges = dict(
            zip(thresholds, crossings(feature.curve, thresholds, within), strict=True)
        )
        self._fixed = [nextafter(low, -inf)] * (low > -LARGEST) + [high] * (high < LARGEST)
        gap = feature.as_missing
        if gap is not None:
            start, end = sorted(crossings(feature.curve, [nextafter(gap, -inf), gap], within))
            if start < end <= start + max(abs(end) * _FEW_DOUBLES, 1e-300):
                self.marks.setdefault(_shortest(start, end), nan)
                gap = None
            else:
                self._fixed += [start, end]
        self._edges = {key: inf if x == LARGEST else x for key, x in self._edges.items()}
        points = [*self._edges.values(), *self._fixed, inf]
        seen = feature.curve(np.minimum(points, LARGEST))
        seen = np.where(np.isnan(seen), feature.undefined, np.where(seen == gap, nan, seen))
        self._seen = dict(zip(points, seen.tolist(), strict=True))


def _shortest(start: float, end: float) -> float:
    rounded = (0.0, *(float(f"{end:.{digits}g}") for digits in range(1, 18)))
    return next(number for number in rounded if start < number <= end)


def fold_trees(
    trees: Sequence[ForeignTree], features: Sequence[Feature], columns: dict[str, Column]
) -> list[Tree]:
    thresholds: dict[int, list[float]] = {}
    for test in (node for tree in trees for node in tree.nodes if isinstance(node, Test)):
        thresholds.setdefault(test.feature, []).append(test.threshold)
    lines = {
        at: _Line(features[at], own)
        for at, own in thresholds.items()
        if isinstance(feature := features[at], Raw) or feature.cuts is not None
    }
    return [_fold_tree(tree, features, lines, columns) for tree in trees]


def _fold_tree(
    tree: ForeignTree,
    features: Sequence[Feature],
    lines: dict[int, _Line],
    columns: dict[str, Column],
) -> Tree:
    """Nodes come out parents first, and leaves that have counts are numbered from left to right."""
    nodes: list[Node] = []
    children: dict[int, list[int]] = {}
    copies: dict[int, list[int]] = {}
    rules, steps_left = count(1), _MOST_REPEATS * len(tree.nodes)
    pending: list[tuple[int, int | None, Region]] = [(0, None, {})]
    while pending:
        source, parent, region = pending.pop()
        if (steps_left := steps_left - 1) < 0:
            raise refusal(
                "a tree that is damaged, or too deep for its bins or marks for missing",
                "Save it again, or train on a dense matrix (sparse_threshold=0) and ordinal bins",
            )
        node, line = tree.nodes[source], None
        if isinstance(node, Leaf):
            folded: Node | int = replace(node, rule=next(rules)) if node.counts else node
            copies.setdefault(source, []).append(len(nodes))
        else:
            feature, line = features[node.feature], lines.get(node.feature)
            if line:
                folded = _fold_number(node, line, feature.column, region)
            else:
                assert isinstance(feature, Coded)
                folded = _fold_codes(node, feature, columns[feature.column])
        if isinstance(folded, int):
            pending.append((folded, parent, region))
            continue
        if parent is not None:
            children.setdefault(parent, []).append(len(nodes))
        if not isinstance(folded, Leaf):
            regions = [region] * 2
            if line and not line.is_plain:
                taken = branch_conditions(folded, columns[folded.column])
                regions = [narrow(region, folded.column, condition) for condition in taken]
            for child, inside in reversed(list(zip(folded.children, regions, strict=True))):
                pending.append((source if child == _SAME_TEST else child, len(nodes), inside))
        nodes.append(folded)
    for parent, found in children.items():
        nodes[parent] = replace(nodes[parent], children=tuple(found))
    # The library does not say how a repeated leaf's rows divide, so they stand with its last copy.
    for at in (at for places in copies.values() for at in places[:-1]):
        if isinstance(leaf := nodes[at], Leaf) and leaf.counts:
            nodes[at] = replace(leaf, counts=(0,) * len(leaf.counts), scores=leaf.probabilities)
    return Tree(tuple(nodes), tree.output)


def _fold_number(test: Test, line: _Line, name: str, region: Region) -> Split | int:
    """A split whose children are still the library's, or the one child that all rows take."""
    inside, missing = region.get(name, ANYTHING), test.child(line.missing)
    if inside.only == frozenset():
        return missing
    for mark, seen in line.marks.items():
        if inside.holds(mark):
            if inside.only is not None and not inside.missing:
                return test.child(seen)
            plain = next(piece for piece in line.pieces(test, ANYTHING) if mark <= piece.high)
            if test.child(seen) != (plain.child if test.categories is None else test.child(mark)):
                return GroupSplit(name, ((mark,), ()), (test.child(seen), _SAME_TEST), 1, 1)
    if test.categories is not None:
        if not test.categories and missing == test.right:
            return test.right
        groups = (tuple(sorted(test.categories)), ())
        return GroupSplit(name, groups, (test.left, test.right), int(missing == test.right), 1)
    first, *rest = line.pieces(test, inside)
    if not rest and (missing == first.child or not inside.missing):
        return first.child
    if not rest:
        return ThresholdSplit(name, None, (first.child, missing), missing=1)
    if rest[1:]:
        return ThresholdSplit(name, first.high, (first.child, _SAME_TEST), missing=1)
    sides = (first.child, rest[0].child)
    return ThresholdSplit(name, first.high, sides, sides.index(missing))


def _fold_codes(test: Test, feature: Coded, column: Column) -> Split | int:
    """The values that part from the rest are listed, so that a rule reads `home is "rent"`."""
    codes, other = feature.codes, feature.other
    if column.kind == "boolean":
        codes, other = {True: codes.get(True, other)}, codes.get(False, other)
    rest_left = test.goes_left(other)
    listed = sorted(level for level, code in codes.items() if test.goes_left(code) != rest_left)
    apart, rest = (test.right, test.left) if rest_left else (test.left, test.right)
    missing = int(test.goes_left(feature.missing) == rest_left)
    if not listed and missing == 1:
        return rest
    if not listed and column.kind == "number":
        return ThresholdSplit(column.name, None, (rest, apart), missing=1)
    return GroupSplit(column.name, (tuple(listed), ()), (apart, rest), missing, other=1)
