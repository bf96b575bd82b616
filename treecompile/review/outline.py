"""A tree as a list of described nodes: what the text, the picture and the report all show."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from treecompile.columns.schema import Column, Label
from treecompile.model.conditions import ANYTHING, branch_conditions
from treecompile.model.entropy import average_entropy, gain
from treecompile.model.model import Model
from treecompile.model.rules import Region, narrow
from treecompile.model.tree import Category, Leaf, Node, Split, ThresholdSplit, Tree
from treecompile.model.words import listed, plain, shown


class Entry(NamedTuple):
    position: int
    node: Node
    parent: int | None
    depth: int
    is_last: bool
    """Whether it is its parent's last child."""
    column: str
    """The column that its parent asks about."""
    values: str
    """The values of that column which lead here: `<= 4.5 or missing`, `is "rent"`."""
    counts: tuple[int, ...]
    average_entropy: float
    gain: float

    @property
    def question(self) -> str:
        return "all rows" if self.parent is None else f"{plain(self.column)} {self.values}"


def outline(model: Model, purpose: str, most_values: int | None = None) -> Iterator[Entry]:
    """Parents first, each subtree in one run, and branches in the order of their rule numbers."""
    tree = model.only_tree(purpose)
    counts, columns = tree.counts(), {column.name: column for column in model.columns}
    first_rules = _first_rules(tree)
    pending: list[tuple[int, Region, int | None, int, bool, str, str]]
    pending = [(0, {}, None, 0, True, "", "")]
    while pending:
        index, region, parent, depth, is_last, column, values = pending.pop()
        node, left, gained = tree.nodes[index], 0.0, 0.0
        if not isinstance(node, Leaf):
            mixes, asked = [counts[child] for child in node.children], columns[node.column]
            left, gained = average_entropy(mixes), gain(mixes)
            words = _branch_words(node, asked, region, most_values)
            branches = zip(node.children, branch_conditions(node, asked), words, strict=True)
            last_first = sorted(branches, key=lambda branch: -first_rules[branch[0]])
            for at, (child, condition, taken) in enumerate(last_first):
                below = narrow(region, node.column, condition)
                pending.append((child, below, index, depth + 1, at == 0, node.column, taken))
        yield Entry(
            index, node, parent, depth, is_last, column, values, counts[index], left, gained
        )


def _first_rules(tree: Tree) -> list[int]:
    """The lowest rule number at or below each node."""
    first = [0] * len(tree.nodes)
    for index, node in reversed(list(enumerate(tree.nodes))):
        first[index] = (
            node.rule or 0 if isinstance(node, Leaf) else min(first[at] for at in node.children)
        )
    return first


def mix(classes: Sequence[Label], counts: Sequence[int]) -> str:
    """`bad 402, good 200`."""
    pairs = zip(classes, counts, strict=True)
    return ", ".join(f"{plain(label)} {count:,}" for label, count in pairs if count) or "no rows"


def importance(model: Model) -> dict[str, float]:
    """Each column's share of all the information that the tree gains, largest first."""
    bits = dict.fromkeys((column.name for column in model.columns), 0.0)
    for entry in outline(model, "Column importance"):
        if not isinstance(entry.node, Leaf):
            bits[entry.node.column] += entry.gain * sum(entry.counts)
    total = sum(bits.values()) or 1.0
    return {name: bits[name] / total for name in sorted(bits, key=lambda name: -bits[name])}


def _branch_words(
    split: Split, column: Column, region: Region, most_values: int | None
) -> list[str]:
    """Missing and new values are mentioned only where the path still allows them."""
    possible = region.get(column.name, ANYTHING)
    if isinstance(split, ThresholdSplit):
        if split.threshold is None:
            return ["is not missing", "is missing"]
        words = [f"<= {shown(split.threshold)}", f"> {shown(split.threshold)}"]
        words[split.missing] += " or missing" * possible.missing
        return words
    rest = possible.intersect(branch_conditions(split, column)[split.other])
    values: list[Iterable[Category]] = list(split.groups)
    if rest.only is not None:
        values[split.other] = rest.only
    groups = [[shown(value) for value in sorted(group)] for group in values]
    for group in groups:
        if most_values and len(group) > most_values + 1:
            group[most_values:] = [f"{len(group) - most_values:,} more"]
    groups[split.missing] += ["missing"] * possible.missing
    groups[split.other] += ["anything else"] * (rest.only is None)
    return [f"is {listed(group or ['anything else'])}" for group in groups]
