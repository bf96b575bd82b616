"""A base model as a draft on a new table, and that draft as a model again."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import Column, Label
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.learn.columns import Array
from treecompile.learn.draft import NO_ROWS, NODE, WAY, Draft
from treecompile.learn.finishing import reading_order, to_tree
from treecompile.learn.ground import Ground
from treecompile.learn.pruning import labels_of
from treecompile.learn.search import Criteria
from treecompile.model.model import Model
from treecompile.model.tree import GroupSplit, Leaf, Node, Split, Tree


def as_draft(base: Model, schema: Sequence[Column], n_classes: int) -> Draft:
    """The base's splits, level by level, on the new table's columns and codes."""
    old = base.only_tree("--base").nodes
    positions = {column.name: position for position, column in enumerate(schema)}
    for column in base.columns:
        if column.name not in positions or schema[positions[column.name]].kind != column.kind:
            raise TreecompileError(
                f"The base model reads {quoted(column.name)} as {column.kind}, and this table has "
                "no such column. Restore the column, or train without --base."
            )
    codes = {column.name: _codes(schema[positions[column.name]], column) for column in base.columns}
    nodes, order = np.zeros(len(old), NODE), [0]
    ways: list[tuple[int, int]] = []
    for node, index in zip(nodes, order, strict=False):
        split, node["origin"], node["rivals"] = old[index], index + 1, -1
        if isinstance(split, Leaf):
            continue
        node["column"], node["missing"] = positions[split.column], split.missing
        node["first_child"], node["n_children"] = len(order), len(split.children)
        order += split.children
        if not isinstance(split, GroupSplit):
            node["threshold"] = np.inf if split.threshold is None else split.threshold
            # No other number fits in this gap, so the threshold is spelt as it was.
            node["below"], node["above"] = (
                node["threshold"],
                np.nextafter(node["threshold"], np.inf),
            )
        elif schema[node["column"]].kind == "number":
            raise TreecompileError(
                f"The base model treats the numbers in {quoted(split.column)} as categories, "
                "which the learner does not. Train without --base."
            )
        else:
            known = codes[split.column]
            found = {
                known[v]: way for way, group in enumerate(split.groups) for v in group if v in known
            }
            node["first_way"], node["n_ways"], node["other"] = len(ways), len(found), split.other
            ways += found.items()
    draft = Draft(nodes, np.zeros((len(old), n_classes), np.int64), np.array(ways, WAY), NO_ROWS)
    nodes["depth"] = draft.depths()
    return draft


def _codes(new: Column, old: Column) -> dict[object, int]:
    """The new code of each old category, which the new table may spell another way."""
    codes: dict[object, int] = {level: code for code, level in enumerate(new.levels)}
    codes |= {spelling: codes[category] for spelling, category in new.spellings.items() if category}
    return {meant: codes[text] for text, meant in old.spellings.items() if text in codes} | codes


def labels_after(draft: Draft, base: Model, classes: Sequence[Label], criteria: Criteria) -> Array:
    """Each node's label. A rule keeps its own in a tie, and where no row reaches it any more."""
    labels, weighted = labels_of(draft, criteria), draft.counts * criteria.weights
    for leaf in draft.leaves():
        was = _origin(draft, leaf, base)
        if isinstance(was, Leaf) and (label := base.classes[was.label or 0]) in classes:
            position = classes.index(label)
            if weighted[leaf, position] == weighted[leaf].max():
                labels[leaf] = position
    return labels


def inherit(
    draft: Draft, labels: Array, base: Model, classes: Sequence[Label], ground: Ground
) -> tuple[Tree, list[Column]]:
    """The tree, with kept splits as the base wrote them and untouched rules under their numbers."""
    schema = {column.name: column for column in ground.schema}
    renamed = {}
    for was in base.columns:
        schema[was.name], renamed[was.name] = _merged(schema[was.name], was)
    numbers = count(max(leaf.rule or 0 for leaf in base.trees[0].leaves()) + 1)
    nodes = list(to_tree(draft, labels, ground.schema, ground.bins).nodes)
    for position, index in enumerate(reading_order(draft, ground.bins)):
        node, old = nodes[position], _origin(draft, index, base)
        if isinstance(node, Leaf):
            if isinstance(old, Leaf) and not any(node.counts) and base.classes == tuple(classes):
                node = replace(node, label=old.label, scores=old.probabilities)
            same = (
                isinstance(old, Leaf) and base.classes[old.label or 0] == classes[node.label or 0]
            )
            nodes[position] = replace(node, rule=old.rule if same else next(numbers))  # type: ignore[union-attr]
        elif isinstance(old, Split):
            nodes[position] = _kept(old, node, renamed[old.column])
    return Tree(tuple(nodes)), list(schema.values())


def _origin(draft: Draft, node: int, base: Model) -> Node | None:
    origin = int(draft.nodes["origin"][node])
    return base.trees[0].nodes[origin - 1] if origin else None


def _merged(new: Column, old: Column) -> tuple[Column, dict[object, str | bool]]:
    """A column that knows the old categories and spellings too, and each old one's new name."""
    codes = _codes(new, old)
    names: dict[object, str | bool] = {
        level: new.levels[codes[level]] if level in codes else level for level in old.levels
    }
    categories = sorted({*new.categories, *(str(names[level]) for level in old.categories)})
    spellings = {text: str(names.get(meant, "")) for text, meant in old.spellings.items()}
    spellings |= {level: str(names[level]) for level in old.categories} | new.spellings
    known = set(categories)
    others = {text: meant for text, meant in sorted(spellings.items()) if text not in known}
    return Column(new.name, new.kind, tuple(categories), others), names


def _kept(old: Split, new: Split, names: dict[object, str | bool]) -> Split:
    if not isinstance(old, GroupSplit):
        return replace(old, children=new.children)
    branches = {names[value]: way for way, group in enumerate(old.groups) for value in group}
    groups = [list[str | bool]() for _ in old.groups]
    for value, branch in branches.items():
        groups[branch].append(value)
    return replace(old, children=new.children, groups=tuple(map(tuple, groups)))
