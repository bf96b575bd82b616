"""A Model as C99."""

from treecompile.emit import braces
from treecompile.emit.environment import render
from treecompile.emit.lowering import Limits
from treecompile.emit.names import identifiers
from treecompile.emit.syntax import Syntax, decimal
from treecompile.errors import TreecompileError
from treecompile.model.model import Model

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


SYNTAX = Syntax(
    braces.FORMS
    | {
        "number.in": "NUMBER_IN({x}, {v})",
        "number.not_in": "!NUMBER_IN({x}, {v})",
        "number.missing": "isnan({x})",
        "number.present": "!isnan({x})",
        "text.is": "text_is({x}, {v})",
        "text.is_not": "!text_is({x}, {v})",
        "text.in": "TEXT_IN({x}, {v})",
        "text.not_in": "!TEXT_IN({x}, {v})",
        "text.missing": 'text_is({x}, "")',
        "text.present": '!text_is({x}, "")',
        "true": "{x} > 0",
        "false": "{x} == 0",
        "boolean.missing": "{x} < 0",
    },
    _text,
    decimal,
)


def fields(model: Model) -> dict[str, str]:
    """Each column's name in `predict_row`."""
    return identifiers((c.name for c in model.columns), _RESERVED.split(), ascii_only=True)


def to_c(model: Model) -> str:
    """One source file that allocates nothing and needs only the standard library."""
    # An optimiser's time grows faster than a function's length.
    limits = Limits(routine_size=1000)
    return render("c/predict.c.j2", **braces.context(model, SYNTAX, fields(model), "row->", limits))
