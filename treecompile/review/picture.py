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
from treecompile.model.words import plain, support
from treecompile.notices import counted
from treecompile.review.colours import REST, class_colours, stripes
from treecompile.review.outline import Entry, outline

MOST_ENDS = 28
_MOST_ENDS_ACROSS = 8
_MOST_LEVELS = 5
_LINE, _LINES = 26, 4


class Box(NamedTuple):
    name: str
    parent: int | None
    edge: str
    kind: str
    title: str
    details: list[str]
    counts: tuple[int, ...]


def to_dot(model: Model) -> str:
    entries = {entry.position: entry for entry in outline(model, "A picture", most_values=4)}
    boxes = list(_boxes(model, entries))
    colours = class_colours(entries[0].counts)
    legend = [
        (c, plain(label)) for c, label in zip(colours, model.classes, strict=True) if c != REST
    ]
    return render(
        "report/tree.dot.j2",
        target=plain(model.target),
        boxes=boxes,
        across=sum(box.kind != "split" for box in boxes) <= _MOST_ENDS_ACROSS,
        legend=legend + [(REST, "other classes")] * (REST in colours),
        stripes=lambda counts: stripes(colours, counts),
        text=_markup,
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


def _boxes(model: Model, entries: dict[int, Entry]) -> Iterator[Box]:
    rules_below = dict.fromkeys(entries, 0)
    for entry in reversed(entries.values()):
        rules_below[entry.position] += isinstance(entry.node, Leaf)
        if entry.parent is not None:
            rules_below[entry.parent] += rules_below[entry.position]
    opened = _opened(entries)
    visible = {0}.union(*opened.values())
    for entry in (entry for entry in entries.values() if entry.position in visible):
        node, rows = entry.node, counted(sum(entry.counts), "row")
        if isinstance(node, Leaf):
            label = plain(model.classes[node.label or 0])
            content = "leaf", label, [f"rule {node.rule}", support(node)]
        elif entry.position in opened:
            content = "split", plain(node.column), [f"gain {entry.gain:.3f}", rows]
        else:
            content = "folded", f"{rules_below[entry.position]:,} more rules", [rows]
        edge = entry.values.removeprefix("is ")
        yield Box(f"n{entry.position}", entry.parent, edge, *content, entry.counts)
        children = getattr(node, "children", ()) if entry.position in opened else ()
        if hidden := [child for child in children if child not in visible]:
            counts = tuple(map(sum, zip(*(entries[child].counts for child in hidden), strict=True)))
            title = counted(sum(rules_below[child] for child in hidden), "more rule")
            details = [counted(sum(counts), "row")]
            name = f"rest{entry.position}"
            yield Box(name, entry.position, "other values", "folded", title, details, counts)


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
    """Wrapped, and escaped for a Graphviz HTML label, in which a backslash is special too."""
    lines = textwrap.wrap(text, _LINE, break_on_hyphens=False) or [" "]
    lines[_LINES:] = ["..."] if len(lines) > _LINES else []
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines)
