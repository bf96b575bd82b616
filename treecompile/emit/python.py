"""A Model as predict.py."""

import keyword
from collections.abc import Iterator
from functools import partial

from treecompile.columns.schema import Label
from treecompile.emit.comments import else_note, header
from treecompile.emit.environment import render
from treecompile.emit.formatting import formatted
from treecompile.emit.lowering import Limits, lower
from treecompile.emit.names import identifiers
from treecompile.emit.syntax import Syntax, added_scores, decimal, probability_literals
from treecompile.files.names import fold
from treecompile.model.model import Model
from treecompile.model.rules import regions
from treecompile.model.tree import GroupSplit, Leaf
from treecompile.model.words import present_values, shown, support

_RESERVED = {*keyword.kwlist, "isnan"}
_NOT_FIELDS = {"bool", "count", "float", "index", "str"}
"""In a NamedTuple these would hide a method, or a type that later fields need."""
_KINDS = ("number", "text", "boolean")


def text_literal(text: str) -> str:
    """In the quotes that black prefers."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
    return quote + text + quote


def literal(value: Label) -> str:
    if isinstance(value, str):
        return text_literal(value)
    return decimal(value) if isinstance(value, float) else str(value)


SYNTAX = Syntax(
    {
        "at_most": "{x} <= {v}",
        "above": "{x} > {v}",
        "is": "{x} == {v}",
        "is_not": "{x} != {v}",
        "in": "{x} in {{{v}}}",
        "not_in": "{x} not in {{{v}}}",
        "true": "{x} is True",
        "false": "{x} is False",
        "number.missing": "isnan({x})",
        "number.present": "not isnan({x})",
        "text.missing": '{x} == ""',
        "text.present": '{x} != ""',
        "boolean.missing": "{x} is None",
    },
    text_literal,
    lambda number: shown(number).replace("e+", "e"),
    either=" or ",
    both=" and ",
)


def to_python(model: Model) -> str:
    """The source of a module that needs only the standard library of Python 3.8."""
    columns = sorted(model.columns, key=lambda column: (_KINDS.index(column.kind), column.name))
    reserved = _RESERVED | _NOT_FIELDS if model.ensemble else _RESERVED
    variables = identifiers((column.name for column in columns), reserved)
    names = {name: "row." * bool(model.ensemble) + short for name, short in variables.items()}
    routines = [lower(model, tree, Limits())[0] for tree in model.trees]
    source = render(
        "python/predict.py.j2",
        model=model,
        header=header(model),
        columns=columns,
        of_kind={kind: [column for column in columns if column.kind == kind] for kind in _KINDS},
        variables=variables,
        label_type=type(model.classes[0]).__name__,
        labels=[literal(label) for label in model.classes],
        routines=routines,
        calls_isnan=any(
            test.column.kind == "number" and (test.missing or test.operator == "not_in")
            for routine in routines
            for event in routine.events
            for test in event.tests
        ),
        condition=partial(SYNTAX.condition, names=names),
        else_note=partial(else_note, names=variables),
        steps=() if model.ensemble else _steps(model),
        tested=_tested(model),
        literal=literal,
        support=support,
        probabilities=probability_literals,
        added_scores=added_scores,
    )
    return formatted(source)


def _tested(model: Model) -> dict[str, list[str]]:
    """Each text column's values that some test lists, and the known ones that look like them."""
    listed: dict[str, set[str]] = {column.name: set() for column in model.columns}
    for node in (node for tree in model.trees for node in tree.nodes):
        if isinstance(node, GroupSplit):
            groups = (group for branch, group in enumerate(node.groups) if branch != node.other)
            listed[node.column].update(fold(str(value)) for group in groups for value in group)
    return {
        column.name: [
            text_literal(text)
            for text in sorted([*column.categories, *column.spellings])
            if fold(text) in listed[column.name] or not text.strip()
        ]
        for column in model.columns
    }


def _steps(model: Model) -> Iterator[tuple[int, int, str, str]]:
    """What `explain` needs: each branch, the one before it, its column and the words for it.

    A branch is known by its rule number, or else by a negative number. The root is 0.
    """
    tree = model.trees[0]
    parents: dict[int, tuple[int, str]] = {}
    forks = 0
    for index, region in regions(tree, model.columns):
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            step = node.rule or 0
        else:
            step, forks = -forks, forks + 1
            parents.update(dict.fromkeys(node.children, (step, node.column)))
        if index:
            before, column = parents[index]
            yield step, before, text_literal(column), text_literal(present_values(region[column]))
