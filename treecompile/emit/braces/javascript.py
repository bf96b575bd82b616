"""A Model as a JavaScript module."""

import json
from typing import Any

from treecompile.emit.braces import shared
from treecompile.emit.environment import render
from treecompile.emit.lowering import Limits
from treecompile.emit.options import CodeOptions
from treecompile.emit.syntax import Syntax
from treecompile.model.model import Model
from treecompile.model.words import shown
from treecompile.options import from_keywords


def _text(text: str) -> str:
    # A module may be pasted into a page, where `</script` or `<!--` would end or upset it.
    quoted = json.dumps(text, ensure_ascii=not text.isprintable())
    return quoted.replace("</", "<\\/").replace("<!", "<\\!")


SYNTAX = Syntax(
    shared.FORMS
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


# V8 does not optimise a function of over 60 KB of bytecode.
_JAVASCRIPT = shared.Language(SYNTAX, "row.", Limits(routine_size=500), ascii_only=False)


def to_javascript(model: Model, **keywords: Any) -> str:
    """An ES module for browsers and Node, with JSDoc types."""
    return _written("javascript/predict.mjs.j2", model, keywords)


def to_typescript(model: Model, **keywords: Any) -> str:
    """That module's TypeScript declarations."""
    return _written("javascript/predict.d.mts.j2", model, keywords)


def _written(template: str, model: Model, keywords: dict[str, Any]) -> str:
    options = from_keywords(CodeOptions, keywords)
    return render(template, **shared.context(model, _JAVASCRIPT, options))
