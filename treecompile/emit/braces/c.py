"""A Model as C99."""

from typing import Any

from treecompile.emit.braces import shared
from treecompile.emit.environment import render
from treecompile.emit.lowering import Limits
from treecompile.emit.names import identifiers
from treecompile.emit.options import CodeOptions
from treecompile.emit.syntax import Syntax
from treecompile.engines.literals import decimal
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.options import from_keywords

# Keywords up to C23, and the lower-case macros of compilers and standard headers.
_RESERVED = """
alignas alignof and and_eq asm auto bitand bitor bool break case char compl complex const constexpr
continue default do double else enum errno extern false float for goto i386 if imaginary inline int
linux long math_errhandling noreturn not not_eq nullptr or or_eq register restrict return short
signed sizeof static static_assert stderr stdin stdout struct switch thread_local true typedef
typeof typeof_unqual union unix unsigned void volatile while xor xor_eq
"""


def _text(text: str) -> str:
    if "\0" in text:
        raise TreecompileError(
            f"A C string cannot hold the NUL character in {text!r}. Remove it, and train again."
        )
    # `??` would start a trigraph.
    text = (
        text.replace("\\", "\\\\").replace('"', '\\"').replace("??", "?\\?").replace("??", "?\\?")
    )
    octal = (c if c.isprintable() else "".join(f"\\{b:03o}" for b in c.encode()) for c in text)
    return f'"{"".join(octal)}"'


def language(own: str = "") -> shared.Language:
    """`own` starts the names of the helpers."""
    forms = {"true": "{x} > 0", "false": "{x} == 0", "boolean.missing": "{x} < 0"}
    for form, opposite, call in (
        ("number.in", "number.not_in", own.upper() + "NUMBER_IN({x}, {v})"),
        ("number.missing", "number.present", "isnan({x})"),
        ("text.is", "text.is_not", own + "text_is({x}, {v})"),
        ("text.in", "text.not_in", own.upper() + "TEXT_IN({x}, {v})"),
        ("text.missing", "text.present", own + 'text_is({x}, "")'),
    ):
        forms |= {form: call, opposite: f"!{call}"}
    syntax = Syntax(shared.FORMS | forms, _text, decimal)
    # An optimiser's time grows faster than a function's length.
    return shared.Language(syntax, "row->", Limits(routine_size=1000), _RESERVED.split())


def to_c(model: Model, name: str = "predict", **keywords: Any) -> str:
    """One source file that allocates nothing. Its public names start with `name`."""
    return _written("c/predict.c.j2", model, name, keywords)


def to_c_header(model: Model, name: str = "predict", **keywords: Any) -> str:
    """The declarations of that file, for C or C++."""
    return _written("c/predict.h.j2", model, name, keywords)


def _written(template: str, model: Model, name: str, keywords: dict[str, Any]) -> str:
    prefix = identifiers([name], ascii_only=True)[name]
    # Helpers are prefixed too, so that two models can be included in one file.
    own = "" if prefix == "predict" else f"{prefix}_"
    context = shared.context(model, language(own), from_keywords(CodeOptions, keywords))
    return render(template, **context, prefix=prefix, own=own, entry=f"{own}predict")
