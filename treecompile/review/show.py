"""The tree as indented text."""

from treecompile.model.entropy import entropy
from treecompile.model.model import Model
from treecompile.model.tree import Leaf
from treecompile.model.words import plain
from treecompile.review.outline import Entry, mix, outline

_DEEPEST_INDENT = 40


def tree_text(model: Model) -> str:
    """A line per node, with its class counts, entropy, and a split's average entropy and gain."""
    lines: list[str] = []
    rails: list[str] = []
    for entry in outline(model, "show"):
        del rails[max(entry.depth - 1, 0) :]
        indent = "".join(rails[:_DEEPEST_INDENT])
        if entry.depth > _DEEPEST_INDENT:
            indent += f"(depth {entry.depth}) "
        if entry.depth:
            indent += "└─ " if entry.is_last else "├─ "
            rails.append("   " if entry.is_last else "│  ")
        lines.append(indent + _describe(model, entry))
    return "\n".join(lines)


def _describe(model: Model, entry: Entry) -> str:
    node = entry.node
    state = f"[{mix(model.classes, entry.counts)}]  entropy {entropy(entry.counts):.4f}"
    if isinstance(node, Leaf):
        label = plain(model.classes[node.label or 0])
        return f"{entry.question} → {label}  (rule {node.rule})  {state}"
    return (
        f"{entry.question}  {state}; split on {plain(node.column)}: "
        f"average entropy {entry.average_entropy:.4f}, gain {entry.gain:.4f}"
    )
