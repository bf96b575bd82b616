"""The tree as a Graphviz picture. A large tree shows its busiest paths and folds the rest."""

import heapq
import html
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from treecompile.emit.environment import render
from treecompile.errors import import_extra
from treecompile.model.model import Model
from treecompile.model.tree import Leaf
from treecompile.model.words import evidence, leaf_answer, plain
from treecompile.notices import counted
from treecompile.review.colours import Palette
from treecompile.review.figures import amount
from treecompile.review.outline import Entry, outlines, scorecard_terms

MOST_ENDS = 28
_MOST_ENDS_ACROSS = 8
_MOST_LEVELS = 5
_LINE, _LINES = 26, 4


class Box(NamedTuple):
    name: str
    parent: str | None
    edge: str
    kind: str
    title: str
    details: list[str]
    bar: list[tuple[str, float]]


def to_dot(model: Model) -> str:
    trees = outlines(model, "A picture", most_values=4)
    palette = Palette(model, trees)
    by_tree = [
        list(_boxes(model, at, {entry.position: entry for entry in entries}, palette))
        for at, entries in enumerate(trees)
    ]
    across = sum(box.kind != "split" for boxes in by_tree for box in boxes) <= _MOST_ENDS_ACROSS
    return render(
        "report/tree.dot.j2",
        target=plain(model.target),
        # Graphviz stacks trees from the bottom up.
        boxes=[box for boxes in by_tree[:: 1 if across else -1] for box in boxes],
        across=across,
        legend=palette.legend,
        terms=scorecard_terms(model),
        text=_markup,
        line=_escaped,
    )


def to_svg(model: Model) -> str:
    return _draw(model, "svg").decode()


def to_png(model: Model) -> bytes:
    return _draw(model, "png")


def _draw(model: Model, kind: str) -> bytes:
    graphviz = import_extra("pygraphviz", "pictures", "Drawing a picture")
    graph = graphviz.AGraph(string=to_dot(model))
    if kind == "png":
        graph.graph_attr["dpi"] = 144
    return bytes(graph.draw(format=kind, prog="dot"))


def _boxes(model: Model, tree: int, entries: dict[int, Entry], palette: Palette) -> Iterator[Box]:
    rules_below = dict.fromkeys(entries, 0)
    for entry in reversed(entries.values()):
        rules_below[entry.position] += isinstance(entry.node, Leaf)
        if entry.parent is not None:
            rules_below[entry.parent] += rules_below[entry.position]
    opened, prefix = _opened(entries), f"t{tree + 1}n" if model.ensemble else "n"
    visible = {0}.union(*opened.values())
    for entry in (entry for entry in entries.values() if entry.position in visible):
        node, rows, name = (
            entry.node,
            counted(sum(entry.counts), "row"),
            f"{prefix}{entry.position}",
        )
        if isinstance(node, Leaf):
            details = [
                f"rule {model.rule_name(tree, node)}",
                *evidence(model, node).rsplit("; ", 1),
            ]
            content = "leaf", leaf_answer(model, tree, node), details
        elif entry.position in opened:
            content = "split", plain(node.column), [*_split_details(model, tree, entry), rows]
        else:
            content = "folded", f"{rules_below[entry.position]:,} more rules", [rows]
        parent = None if entry.parent is None else f"{prefix}{entry.parent}"
        yield Box(name, parent, entry.values.removeprefix("is "), *content, palette.bar([entry]))
        children = getattr(node, "children", ()) if entry.position in opened else ()
        if hidden := [entries[child] for child in children if child not in visible]:
            title = counted(sum(rules_below[each.position] for each in hidden), "more rule")
            details = [counted(sum(sum(each.counts) for each in hidden), "row")]
            yield Box(
                f"{name}rest", name, "other values", "folded", title, details, palette.bar(hidden)
            )


def _split_details(model: Model, tree: int, entry: Entry) -> list[str]:
    if model.ensemble:
        return [f"tree {tree + 1}"] * (entry.parent is None)
    if model.is_regression:
        return [f"mean {amount(entry.means[0], model.spread)}"]
    return [f"gain {entry.gain:.3f}"]


def _opened(entries: dict[int, Entry]) -> dict[int, list[int]]:
    """The splits to draw, those with most rows first, each with the children that fit."""
    opened: dict[int, list[int]] = {}
    is_large = sum(isinstance(entry.node, Leaf) for entry in entries.values()) > MOST_ENDS
    ends, waiting = 1, [(0, 0)]
    while waiting and ends < MOST_ENDS:
        _, index = heapq.heappop(waiting)
        node = entries[index].node
        if not isinstance(node, Leaf) and not (is_large and entries[index].depth >= _MOST_LEVELS):
            by_rows = sorted((-sum(entries[child].counts), child) for child in node.children)
            fitting = by_rows[: MOST_ENDS - ends + 1]
            opened[index] = [child for _, child in fitting]
            ends += len(fitting) - 1
            for item in fitting:
                heapq.heappush(waiting, item)
    return opened


def _markup(text: str) -> str:
    lines = textwrap.wrap(text, _LINE, break_on_hyphens=False) or [" "]
    lines[_LINES:] = ["..."] if len(lines) > _LINES else []
    return "<br/>".join(map(_escaped, lines))


def _escaped(line: str) -> str:
    """For a Graphviz HTML label, in which a backslash is special too."""
    return html.escape(line).replace("\\", "\\\\")
