"""What must hold in a model, beyond the types of its fields."""

from collections import Counter
from math import isclose

from msgspec import ValidationError

from treecompile.columns.schema import MAX_CLASSES, Column
from treecompile.files.names import MAX_COLUMNS
from treecompile.model.model import Ensemble, Model
from treecompile.model.tree import GroupSplit, Leaf, Split, Tree

_LARGEST_COUNT = 2**53
_MOST_DECIMALS = 300


def validate(model: Model) -> None:
    """Raise `ValidationError` with the first fault found."""
    n_classes = len(model.classes)
    _require(n_classes <= MAX_CLASSES, f"it has over {MAX_CLASSES:,} classes")
    positives = (None, 0, 1) if n_classes == 2 else (None,)
    _require(model.positive in positives, "the positive class is not one of two")
    _require(0 <= (model.threshold or 0) <= 1, "the threshold is no probability")
    _require(len(set(model.classes)) == n_classes, "a class is listed twice")
    _require(len(set(map(type, model.classes))) <= 1, "the classes are of different types")
    _require(len(model.columns) <= MAX_COLUMNS, f"it has over {MAX_COLUMNS:,} columns")
    columns = {column.name: column for column in model.columns}
    _require(len(columns) == len(model.columns), "a column is listed twice")
    for column in model.columns:
        _check_column(column)
    if model.ensemble:
        _check_ensemble(model, model.ensemble)
    else:
        _require(len(model.trees) == 1, "it needs exactly one tree, or an ensemble")
    known = {column.name: frozenset(column.levels) for column in model.columns}
    for tree in model.trees:
        _check_shape(tree)
        for index, node in enumerate(tree.nodes):
            if not isinstance(node, Leaf):
                _require(node.column in columns, f"node {index} reads an unlisted column")
                _check_split(f"node {index}", node, columns[node.column], known[node.column])
        if model.has_rules:
            _check_rules(tree, model)
        if model.ensemble:
            _check_scores(tree, _n_outputs(model))


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValidationError(fault)


def _check_column(column: Column) -> None:
    known, name = set(column.categories), f"column {column.name!r}"
    _require(len(known) == len(column.categories), f"{name} lists a category twice")
    _require(column.kind == "text" or not known, f"{name} has categories but is not text")
    _require("" not in known and "" not in column.spellings, f"{name} has an empty category")
    for spelling, category in column.spellings.items():
        _require(
            (category in known or not category) and spelling not in known,
            f"{name} has a stray spelling",
        )


def _check_shape(tree: Tree) -> None:
    _require(bool(tree.nodes), "a tree has no node")
    parents = Counter[int]()
    for index, node in enumerate(tree.nodes):
        for child in () if isinstance(node, Leaf) else node.children:
            _require(child < len(tree.nodes), f"node {index} has a child, {child}, that is absent")
            _require(child > index, f"node {index} points back to node {child}, as in a cycle")
            parents[child] += 1
    for index in range(1, len(tree.nodes)):
        _require(parents[index] == 1, f"node {index} has {parents[index]} parents")


def _check_split(name: str, split: Split, column: Column, known: frozenset[object]) -> None:
    branches = range(len(split.children))
    _require(split.missing in branches, f"{name} sends missing values to no branch")
    if not isinstance(split, GroupSplit):
        _require(column.kind == "number", f"{name} has a threshold on a {column.kind} column")
        _require(split.threshold is not None or split.missing == 1, f"{name} divides nothing")
        return
    _require(split.other in branches, f"{name} sends new values to no branch")
    _require(len(split.groups) == len(branches) > 1, f"{name} needs a group for each branch")
    values = [value for group in split.groups for value in group]
    _require(len(set(values)) == len(values), f"{name} lists a value twice")
    for branch, group in enumerate(split.groups):
        taken = bool(group) or branch in (split.missing, split.other)
        _require(taken, f"{name} has a branch that takes nothing")
    for value in values:
        if column.kind == "number":
            fits = isinstance(value, float) or (type(value) is int and abs(value) <= 2**53)
        else:
            fits = isinstance(value, bool | str) and value in known
        _require(fits, f"{name} lists {value!r}, which is no value of {column.name!r}")


def _check_ensemble(model: Model, ensemble: Ensemble) -> None:
    _require(bool(model.trees), "it has no tree")
    _require(len(ensemble.base) == _n_outputs(model), "the base needs a score for each class")
    links = ("mean", "identity", "exp") if model.is_regression else ("mean", "softmax")
    _require(ensemble.link in links, f"the link {ensemble.link} does not suit the target")
    _require(ensemble.link == "mean" or not ensemble.compares_means, "it has no means to compare")
    has_event = model.positive is not None
    _require(ensemble.cutoff is None or has_event, "a cutoff needs a positive class")
    if ensemble.decimals is not None:
        _require(abs(ensemble.decimals) <= _MOST_DECIMALS, "its points are on too fine a scale")
        scores = (s for tree in model.trees for leaf in tree.leaves() for s in leaf.scores)
        points = [*ensemble.base, ensemble.cutoff or 0, *scores]
        whole = all(p % 1 == 0 and abs(p) < _LARGEST_COUNT for p in points)
        _require(whole, "a scorecard's points must be whole numbers")


def _n_outputs(model: Model) -> int:
    return len(model.classes) or 1


def _check_rules(tree: Tree, model: Model) -> None:
    numbers = set()
    for leaf in tree.leaves():
        name = f"rule {leaf.rule}"
        _require(0 < (leaf.rule or 0) < 2**31, "a leaf has no positive rule number")
        _require(leaf.rule not in numbers, f"{name} is there twice")
        numbers.add(leaf.rule)
        _require(len(leaf.counts) == _n_outputs(model), f"{name} needs a count for each class")
        _require(
            0 <= min(leaf.counts) <= sum(leaf.counts) < _LARGEST_COUNT, f"{name} has a bad count"
        )
        if not model.ensemble:
            _check_answer(name, leaf, len(model.classes))


def _check_answer(name: str, leaf: Leaf, n_classes: int) -> None:
    if not n_classes:
        _require(len(leaf.scores) == 1 and leaf.label is None, f"{name} needs one number")
        return
    _require(leaf.label in range(n_classes), f"{name} has no class as its label")
    if leaf.scores or not sum(leaf.counts):
        whole = len(leaf.scores) == n_classes and isclose(sum(leaf.scores), 1, abs_tol=1e-6)
        _require(whole and min(leaf.scores) >= 0, f"{name} has no probabilities")


def _check_scores(tree: Tree, n_classes: int) -> None:
    widths = {len(leaf.scores) for leaf in tree.leaves()}
    _require(len(widths) == 1, "a tree's leaves have different numbers of scores")
    fits = 0 <= tree.output < tree.output + widths.pop() <= n_classes
    _require(fits, "a tree's scores do not fit the classes")
