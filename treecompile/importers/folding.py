"""Folds a library's encodings into its trees, so that every split reads a raw column."""

from collections.abc import Sequence
from itertools import count
from math import inf, nan

from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.importers.features import Coded, Feature, Raw, refusal
from treecompile.importers.foreign import ForeignTree, Test
from treecompile.model.tree import GroupSplit, Leaf, Node, Split, ThresholdSplit, Tree

# Telling zero from its neighbours repeats subtrees, which this bounds.
_MOST_REPEATS = 200
_SAME_TEST = -(2**40)


def fold_tree(
    tree: ForeignTree, features: Sequence[Feature], columns: dict[str, Column], numbered: bool
) -> Tree:
    """Nodes come out parents first, and leaves are numbered from left to right."""
    nodes: list[Node] = []
    children: dict[int, list[int]] = {}
    rules, steps_left = count(1), _MOST_REPEATS * len(tree.nodes)
    pending: list[tuple[int, int | None, bool]] = [(0, None, False)]
    while pending:
        source, parent, zero_is_settled = pending.pop()
        if (steps_left := steps_left - 1) < 0:
            raise refusal(
                "a tree that is damaged, or too deep for zeros to count as missing",
                "Save it again, or train on a dense matrix (sparse_threshold=0)",
            )
        node = tree.nodes[source]
        folded = node if isinstance(node, Leaf) else _fold(node, features, columns, zero_is_settled)
        if isinstance(folded, int):
            pending.append((folded, parent, False))
            continue
        if parent is not None:
            children.setdefault(parent, []).append(len(nodes))
        if not isinstance(folded, Leaf):
            for child in reversed(folded.children):
                again = child == _SAME_TEST
                pending.append((source if again else child, len(nodes), again))
        elif numbered:
            folded = replace(folded, rule=next(rules))
        nodes.append(folded)
    for parent, found in children.items():
        nodes[parent] = replace(nodes[parent], children=tuple(found))
    return Tree(tuple(nodes), tree.output)


def _fold(
    test: Test, features: Sequence[Feature], columns: dict[str, Column], zero_is_settled: bool
) -> Split | int:
    """A split whose children are still the library's, or the one child that all rows take."""
    feature = features[test.feature]
    if isinstance(feature, Coded):
        return _fold_codes(test, feature, columns[feature.column])
    return _fold_number(test, feature, zero_is_settled)


def _fold_number(test: Test, feature: Raw, zero_is_settled: bool) -> Split | int:
    name, sides = feature.column, (test.left, test.right)
    unfilled = feature.fill is None or (feature.zero_is_missing and feature.fill == 0)
    missing = 0 if test.goes_left(nan if unfilled else float(feature.fill or 0)) else 1
    if feature.zero_is_missing and not zero_is_settled and test.goes_left(0) != test.missing_left:
        as_missing = test.left if test.missing_left else test.right
        return GroupSplit(name, ((0,), ()), (as_missing, _SAME_TEST), missing=1, other=1)
    if test.categories is not None:
        if not test.categories and missing == 1:
            return test.right
        return GroupSplit(name, (tuple(sorted(test.categories)), ()), sides, missing, other=1)
    if abs(test.threshold) < inf:
        return ThresholdSplit(name, test.threshold, sides, missing)
    present = 0 if test.threshold > 0 else 1
    if missing == present:
        return sides[present]
    return ThresholdSplit(name, None, (sides[present], sides[missing]), missing=1)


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
