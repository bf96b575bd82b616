"""What C, Java and JavaScript share: functions of `if` and `else` that take one row."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from treecompile.columns.schema import Label
from treecompile.emit.comments import else_note, header, range_note, rule_note
from treecompile.emit.deployment import deployed
from treecompile.emit.lowering import Limits, Routine, lower
from treecompile.emit.names import identifiers
from treecompile.emit.options import CodeOptions
from treecompile.emit.syntax import Syntax, probability_literals
from treecompile.emit.totals import Totals
from treecompile.engines.literals import decimal
from treecompile.model.model import Model
from treecompile.model.words import shown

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


class Language(NamedTuple):
    syntax: Syntax
    access: str
    """Precedes a field's name."""
    limits: Limits
    reserved: Collection[str] = ()
    ascii_only: bool = True

    def fields(self, model: Model) -> dict[str, str]:
        """Each column's name in a row."""
        names = (column.name for column in model.columns)
        return identifiers(names, self.reserved, ascii_only=self.ascii_only)


def context(model: Model, language: Language, options: CodeOptions) -> dict[str, object]:
    """What `braces.j2` and the templates that use it need."""
    model, deployment = deployed(model, options.rename)
    syntax, fields = language.syntax, language.fields(model)
    names = {name: language.access + field for name, field in fields.items()}
    functions = [
        Function(number, part, routine)
        for number, tree in enumerate(model.trees, 1)
        for part, routine in enumerate(lower(model, tree, language.limits))
    ]
    tests = (test for f in functions for event in f.routine.events for test in event.tests)
    return {
        "model": model,
        "model_id": deployment.model_id,
        "header": header(model, deployment),
        "fields": fields,
        "kinds": {column.kind for column in model.columns},
        "listed_kinds": {test.column.kind for test in tests if len(test.values) > 1},
        "functions": functions,
        "labels": [_label(label, syntax.text) for label in model.classes],
        "label_kind": type(model.classes[0]).__name__ if model.classes else "float",
        "totals": Totals(model) if model.ensemble else None,
        "scorecard": model.is_scorecard,
        "condition": partial(syntax.condition, names=names),
        "else_note": partial(else_note, names=fields),
        "range_note": partial(range_note, names=fields),
        "rule_note": partial(rule_note, model),
        "probabilities": probability_literals,
        "text": syntax.text,
        "decimal": decimal,
        "shown": shown,
    }


def _label(label: Label, text: Callable[[str], str]) -> str:
    if isinstance(label, str):
        return text(label)
    return decimal(label) if isinstance(label, float) else str(label).lower()
