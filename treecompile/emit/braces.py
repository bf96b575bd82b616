"""What C, Java and JavaScript share: functions of `if` and `else` that take one row."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from treecompile.columns.schema import Label
from treecompile.emit.comments import else_note, header
from treecompile.emit.lowering import Limits, Routine, lower
from treecompile.emit.syntax import Syntax, added_scores, decimal, probability_literals
from treecompile.model.model import Model
from treecompile.model.words import shown, support

FORMS = {
    "at_most": "{x} <= {v}",
    "above": "{x} > {v}",
    "is": "{x} == {v}",
    "is_not": "{x} != {v}",
}


class Function(NamedTuple):
    tree: int
    """Counted from 1."""
    part: int
    """0 for the tree's entry."""
    routine: Routine
    output: int


def context(
    model: Model, syntax: Syntax, fields: Mapping[str, str], access: str, limits: Limits
) -> dict[str, object]:
    """What `braces.j2` and the templates that use it need. `access` precedes a field's name."""
    names = {name: access + field for name, field in fields.items()}
    functions = [
        Function(number, part, routine, tree.output)
        for number, tree in enumerate(model.trees, 1)
        for part, routine in enumerate(lower(model, tree, limits))
    ]
    tests = (test for f in functions for event in f.routine.events for test in event.tests)
    return {
        "model": model,
        "header": header(model),
        "fields": fields,
        "kinds": {column.kind for column in model.columns},
        "listed_kinds": {test.column.kind for test in tests if len(test.values) > 1},
        "functions": functions,
        "labels": [_label(label, syntax.text) for label in model.classes],
        "label_kind": type(model.classes[0]).__name__,
        "base": [decimal(total) for total in model.ensemble.base] if model.ensemble else [],
        "condition": partial(syntax.condition, names=names),
        "else_note": partial(else_note, names=fields),
        "probabilities": probability_literals,
        "added_scores": added_scores,
        "text": syntax.text,
        "support": support,
        "shown": shown,
    }


def _label(label: Label, text: Callable[[str], str]) -> str:
    if isinstance(label, str):
        return text(label)
    return decimal(label) if isinstance(label, float) else str(label).lower()
