"""Values and tests as Python writes them."""

from collections.abc import Iterable

from treecompile.columns.schema import Label
from treecompile.emit.syntax import Syntax
from treecompile.engines.literals import decimal
from treecompile.model.words import shown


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


def dict_literal(pairs: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in pairs) + "}"


def set_literal(texts: Iterable[str]) -> str:
    return "{" + ", ".join(map(text_literal, sorted(texts))) + "}"
