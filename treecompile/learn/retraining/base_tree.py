"""A base model's tree as node arrays on a new table, and what the new tree inherits from it."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import MISSING, Column, Label
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import CATEGORY, NO_ROWS, NODE, NodeArrays
from treecompile.learn.leaves.export import reading_order
from treecompile.learn.objectives.objective import Objective
from treecompile.model.model import Model
from treecompile.model.tree import GroupSplit, Leaf, Node, Split, Tree


class BaseTree:
    def __init__(
        self, base: Model, tree: Tree, schema: Sequence[Column], keeps_numbers: bool
    ) -> None:
        self._base, self._nodes, self._schema = base, tree.nodes, schema
        self._keeps_numbers = keeps_numbers
        self._positions = {column.name: position for position, column in enumerate(schema)}
        self._merged = {column.name: column for column in schema}
        self._codes, self._renamed = {}, {}
        for old in base.columns:
            if (new := self._merged.get(old.name)) is None or new.kind != old.kind:
                now = f"holds {new.kind} there" if new else "does not offer it"
                raise TreecompileError(
                    f"The base model reads {quoted(old.name)} as {old.kind}, and this table {now}. "
                    "Restore the column, or train without --base."
                )
            self._codes[old.name] = _codes(new, old)
            self._merged[old.name], self._renamed[old.name] = _merged(new, old)
        self.arrays = self._as_arrays()

    def _as_arrays(self) -> NodeArrays:
        """Level by level, on the new table's columns and codes, and without sums."""
        nodes, order = np.zeros(len(self._nodes), NODE), [0]
        categories: list[tuple[int, int]] = []
        for node, index in zip(nodes, order, strict=False):
            split, node["origin"], node["rivals"] = self._nodes[index], index + 1, -1
            if isinstance(split, Leaf):
                continue
            node["column"], node["missing"] = self._positions[split.column], split.missing
            node["first_child"], node["n_children"] = len(order), len(split.children)
            order += split.children
            column = self._schema[node["column"]]
            if not isinstance(split, GroupSplit):
                node["threshold"] = np.inf if split.threshold is None else split.threshold
            elif column.kind == "number":
                raise TreecompileError(
                    f"The base model treats the numbers in {quoted(split.column)} as categories, "
                    "which the learner does not. Train without --base."
                )
            else:
                known, node["other"] = self._codes[split.column], split.other
                branches = {
                    known[v]: branch
                    for branch, group in enumerate(split.groups)
                    for v in group
                    if v in known
                }
                if column.ordered:
                    node["threshold"] = _last_code_below(column, branches, len(split.children))
                else:
                    node["first_category"], node["n_categories"] = len(categories), len(branches)
                    categories += branches.items()
            # No other number fits in this gap, so a threshold is spelt as it was.
            node["below"], node["above"] = (
                node["threshold"],
                np.nextafter(node["threshold"], np.inf),
            )
        tree = NodeArrays(
            nodes, np.zeros((len(nodes), 0), np.int64), np.array(categories, CATEGORY), NO_ROWS
        )
        nodes["depth"] = tree.depths()
        return tree

    def with_kept_splits(self, arrays: NodeArrays, tree: Tree) -> tuple[Tree, list[Column]]:
        """The tree with kept splits as the base wrote them, and columns that know their values."""
        nodes = list(tree.nodes)
        for position, old in enumerate(self._origins(arrays)):
            new = nodes[position]
            if (
                isinstance(old, Split)
                and isinstance(new, Split)
                and not self._merged[old.column].ordered
            ):
                nodes[position] = _kept(old, new, self._renamed[old.column])
        return replace(tree, nodes=tuple(nodes)), list(self._merged.values())

    def keep_unreached_answers(
        self, arrays: NodeArrays, answers: Array, objective: Objective
    ) -> None:
        """A rule that no row reaches any more goes on saying what it said."""
        for leaf in arrays.leaves():
            origin = int(arrays.nodes["origin"][leaf])
            old = self._nodes[origin - 1] if origin and not arrays.sums[leaf].any() else None
            if (
                isinstance(old, Leaf)
                and (was := objective.answer_of(old, self._base.classes)) is not None
            ):
                answers[leaf] = was

    def with_kept_numbers(self, arrays: NodeArrays, tree: Tree, classes: Sequence[Label]) -> Tree:
        """A rule with the same conditions and label keeps its number. Others follow them all."""
        numbers = count(max(n.rule or 0 for n in self._nodes if isinstance(n, Leaf)) + 1)
        nodes = list(tree.nodes)
        for position, old in enumerate(self._origins(arrays)):
            if isinstance(new := nodes[position], Leaf):
                is_kept = isinstance(old, Leaf) and (
                    self._keeps_numbers
                    or old.label is None
                    or self._base.classes[old.label] == classes[new.label or 0]
                )
                rule = old.rule if isinstance(old, Leaf) and is_kept else next(numbers)
                nodes[position] = replace(new, rule=rule)
        return replace(tree, nodes=tuple(nodes))

    def _origins(self, arrays: NodeArrays) -> list[Node | None]:
        origins = arrays.nodes["origin"][reading_order(arrays, self._schema)].tolist()
        return [self._nodes[origin - 1] if origin else None for origin in origins]


def _last_code_below(column: Column, branches: dict[int, int], n_branches: int) -> float:
    low = max((code for code, branch in branches.items() if branch == 0), default=-1)
    high = min((code for code, branch in branches.items() if branch == 1), default=np.inf)
    if n_branches > 2 or low > high:
        raise TreecompileError(
            f"The base model groups the levels of {quoted(column.name)} against the order that it "
            "now has. Leave out --order, or train without --base."
        )
    return (low + high) / 2


def _codes(new: Column, old: Column) -> dict[object, int]:
    """The new code of each old category, which the new table may spell another way."""
    codes = {text: code for text, code in new.codes().items() if code != MISSING}
    return {meant: codes[text] for text, meant in old.spellings.items() if text in codes} | codes


def _merged(new: Column, old: Column) -> tuple[Column, dict[object, str | bool]]:
    """A column that knows the old categories and spellings too, and each old one's new name."""
    codes = _codes(new, old)
    names: dict[object, str | bool] = {
        level: new.levels[codes[level]] if level in codes else level for level in old.levels
    }
    if new.ordered:
        return new, names
    categories = sorted({*new.categories, *(str(names[level]) for level in old.categories)})
    spellings = {text: str(names.get(meant, "")) for text, meant in old.spellings.items()}
    spellings |= {level: str(names[level]) for level in old.categories} | new.spellings
    known = set(categories)
    others = {text: meant for text, meant in sorted(spellings.items()) if text not in known}
    return Column(new.name, new.kind, tuple(categories), others), names


def _kept(old: Split, new: Split, names: dict[object, str | bool]) -> Split:
    if not isinstance(old, GroupSplit):
        return replace(old, children=new.children)
    branches = {names[value]: branch for branch, group in enumerate(old.groups) for value in group}
    groups = [list[str | bool]() for _ in old.groups]
    for value, branch in branches.items():
        groups[branch].append(value)
    return replace(old, children=new.children, groups=tuple(map(tuple, groups)))
