"""A tree as a list of described nodes: what the text, the picture and the report all show."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import dist
from statistics import fmean
from typing import NamedTuple

from treecompile.columns.schema import Column, Label
from treecompile.model.conditions import ANYTHING, branch_conditions
from treecompile.model.entropy import average_entropy, gain
from treecompile.model.model import Model
from treecompile.model.rules import Region, narrow
from treecompile.model.tree import Category, Leaf, Node, Split, ThresholdSplit, Tree
from treecompile.model.words import level_runs, listed, plain, points_text, shown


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
    means: tuple[float, ...]
    """Over its rows, of the leaves' probabilities, numbers or points."""
    average_entropy: float
    gain: float
    """In bits; for numbers and points, the variance between its branches' means."""

    @property
    def question(self) -> str:
        return "all rows" if self.parent is None else f"{plain(self.column)} {self.values}"


def counts_entropy(model: Model) -> bool:
    """Whether splits are described by the information that they gain."""
    return not (model.is_regression or model.ensemble)


def outlines(model: Model, purpose: str, most_values: int | None = None) -> list[list[Entry]]:
    """For each tree: parents first, each subtree in one run, branches by their rule numbers."""
    trees = model.trees_with_rules(purpose)
    return [list(_outline(model, at, most_values)) for at in range(len(trees))]


def _outline(model: Model, at: int, most_values: int | None) -> Iterator[Entry]:
    tree, columns = model.trees[at], {column.name: column for column in model.columns}
    counts, first_rules = tree.counts(), _first_rules(tree)
    means = _means(model, at, list(map(sum, counts)))
    pending: list[tuple[int, Region, int | None, int, bool, str, str]]
    pending = [(0, {}, None, 0, True, "", "")]
    while pending:
        index, region, parent, depth, is_last, column, values = pending.pop()
        node, left, gained = tree.nodes[index], 0.0, 0.0
        if not isinstance(node, Leaf):
            mixes, asked = [counts[child] for child in node.children], columns[node.column]
            left, gained = average_entropy(mixes), gain(mixes)
            if not counts_entropy(model):
                squares = (
                    sum(counts[c]) * dist(means[c], means[index]) ** 2 for c in node.children
                )
                gained = sum(squares) / (sum(counts[index]) or 1)
            words = _branch_words(node, asked, region, most_values)
            branches = zip(node.children, branch_conditions(node, asked), words, strict=True)
            last_first = sorted(branches, key=lambda branch: -first_rules[branch[0]])
            for order, (child, condition, taken) in enumerate(last_first):
                below = narrow(region, node.column, condition)
                pending.append((child, below, index, depth + 1, order == 0, node.column, taken))
        yield Entry(
            index,
            node,
            parent,
            depth,
            is_last,
            column,
            values,
            counts[index],
            means[index],
            left,
            gained,
        )


def _means(model: Model, at: int, rows: list[int]) -> list[tuple[float, ...]]:
    nodes = model.trees[at].nodes
    means: list[tuple[float, ...]] = [()] * len(nodes)
    for index, node in reversed(list(enumerate(nodes))):
        if isinstance(node, Leaf):
            means[index] = model.points(at, node) if model.ensemble else node.probabilities
        else:
            weights = [rows[child] for child in node.children] if rows[index] else None
            by_figure = zip(*(means[child] for child in node.children), strict=True)
            means[index] = tuple(fmean(figures, weights) for figures in by_figure)
    if model.average is not None and not model.ensemble and len(nodes) > 1:
        # Smoothing leaves the mean of the leaves a little off that of the rows.
        pair = (model.average, 1 - model.average)
        means[0] = pair[:1] if model.is_regression else pair[:: -1 if model.event else 1]
    return means


def scorecard_terms(model: Model) -> list[str]:
    """How a scorecard's points become its answer. Nothing for a tree."""
    if (ensemble := model.ensemble) is None:
        return []
    start = points_text(model, model.starting_points)
    terms = [f"Every row starts at {start} and adds the points of one rule in each tree."]
    point = shown(float(ensemble.unscaled(1)))
    if model.is_regression:
        return [*terms, f"Each point is worth {point} in {plain(model.target)}."]
    if model.event is None:
        return [*terms, f"The class with most points wins. Each point is {point} in log-odds."]
    event = plain(model.classes[model.event])
    cutoff = int(not model.event_wins_ties if ensemble.cutoff is None else ensemble.cutoff)
    return [*terms, f"From {cutoff:+} up the label is {event}. Each point is {point} in log-odds."]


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
    """Each column's share of all that the splits gain, largest first."""
    gains = dict.fromkeys((column.name for column in model.columns), 0.0)
    for entry in chain.from_iterable(outlines(model, "Column importance")):
        if not isinstance(entry.node, Leaf):
            gains[entry.node.column] += entry.gain * sum(entry.counts)
    total = sum(gains.values()) or 1.0
    return {name: gains[name] / total for name in sorted(gains, key=lambda name: -gains[name])}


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
    if column.kind == "text" and not column.categories and split.missing != split.other:
        return ["is missing" if at == split.missing else "is not missing" for at in (0, 1)]
    rest = possible.intersect(branch_conditions(split, column)[split.other])
    values: list[Iterable[Category]] = list(split.groups)
    if rest.only is not None:
        values[split.other] = rest.only
    groups = [
        level_runs({*group}, column.categories) if column.ordered else [*map(shown, sorted(group))]
        for group in values
    ]
    for group in groups:
        if most_values and len(group) > most_values + 1:
            group[most_values:] = [f"{len(group) - most_values:,} more"]
    groups[split.missing] += ["missing"] * possible.missing
    groups[split.other] += ["anything else"] * (rest.only is None)
    return [f"is {listed(group or ['anything else'])}" for group in groups]
