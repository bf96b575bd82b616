"""A Model as a JavaScript module."""

import json

from treecompile.emit import braces
from treecompile.emit.environment import render
from treecompile.emit.lowering import Limits
from treecompile.emit.names import identifiers
from treecompile.emit.syntax import Syntax
from treecompile.model.model import Model
from treecompile.model.words import shown


def _text(text: str) -> str:
    # A module may be pasted into a page, where `</script` or `<!--` would end or upset it.
    quoted = json.dumps(text, ensure_ascii=not text.isprintable())
    return quoted.replace("</", "<\\/").replace("<!", "<\\!")


SYNTAX = Syntax(
    braces.FORMS
    | {
        "is": "{x} === {v}",
        "is_not": "{x} !== {v}",
        "in": "[{v}].includes({x})",
        "not_in": "![{v}].includes({x})",
        "number.missing": "Number.isNaN({x})",
        "number.present": "!Number.isNaN({x})",
        "text.missing": '{x} === ""',
        "text.present": '{x} !== ""',
        "true": "{x} === true",
        "false": "{x} === false",
        "boolean.missing": "{x} === null",
    },
    _text,
    shown,
)


def to_javascript(model: Model) -> str:
    """An ES module for browsers and Node, with JSDoc types."""
    fields = identifiers(column.name for column in model.columns)
    # V8 does not optimise a function of over 60 KB of bytecode.
    limits = Limits(routine_size=500)
    return render(
        "javascript/predict.mjs.j2", **braces.context(model, SYNTAX, fields, "row.", limits)
    )
