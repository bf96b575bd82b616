"""The tree as indented text."""

from treecompile.model.entropy import entropy
from treecompile.model.model import Model
from treecompile.model.tree import Leaf
from treecompile.model.words import evidence, leaf_answer, plain, rate
from treecompile.notices import counted
from treecompile.review.figures import amount
from treecompile.review.outline import Entry, counts_entropy, mix, outlines, scorecard_terms

_DEEPEST_INDENT = 40


def tree_text(model: Model) -> str:
    """A line per node, with its rows, and for classes its entropy and what a split gains."""
    terms = "\n".join(scorecard_terms(model))
    trees = [_lines(model, at, entries) for at, entries in enumerate(outlines(model, "show"))]
    return "\n\n".join(filter(None, [terms, *trees]))


def _lines(model: Model, tree: int, entries: list[Entry]) -> str:
    lines: list[str] = []
    rails: list[str] = []
    for entry in entries:
        del rails[max(entry.depth - 1, 0) :]
        indent = "".join(rails[:_DEEPEST_INDENT])
        if entry.depth > _DEEPEST_INDENT:
            indent += f"(depth {entry.depth}) "
        if entry.depth:
            indent += "└─ " if entry.is_last else "├─ "
            rails.append("   " if entry.is_last else "│  ")
        question = f"tree {tree + 1}" if model.ensemble and not entry.depth else entry.question
        lines.append(indent + question + _describe(model, tree, entry))
    return "\n".join(lines)


def _describe(model: Model, tree: int, entry: Entry) -> str:
    node, rows = entry.node, counted(sum(entry.counts), "row")
    state = ""
    if counts_entropy(model):
        state = f"[{mix(model.classes, entry.counts)}]  entropy {entropy(entry.counts):.4f}"
    if isinstance(node, Leaf):
        if not counts_entropy(model):
            state = f"[{evidence(model, node)}]"
        elif model.event is not None:
            state = f"{rate(model, model.stated(node))}  {state}"
        return f" → {leaf_answer(model, tree, node)}  (rule {model.rule_name(tree, node)})  {state}"
    if model.ensemble:
        return f"  [{rows}]"
    if model.is_regression:
        mean = amount(entry.means[0], model.spread)
        return f"  [{rows}, mean {mean}]; split on {plain(node.column)}"
    return (
        f"  {state}; split on {plain(node.column)}: "
        f"average entropy {entry.average_entropy:.4f}, gain {entry.gain:.4f}"
    )
