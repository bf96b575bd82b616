"""An option is declared once, as a field of a dataclass.

From there it reaches the command (`cli/declared.py`), the function and the estimator.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, TypeVar

from treecompile.errors import TreecompileError

Options = TypeVar("Options")


@dataclass(frozen=True)
class Help:
    """How the command offers an option."""

    heading: str
    text: str
    metavar: str | None = None
    flag: str | None = None
    """By default, the keyword with hyphens."""
    typed_as: Any = None
    """What the command parses, where the keyword takes more: `list[str]` repeats an option."""


def option(default: Any, heading: str, text: str, metavar: str | None = None, **more: Any) -> Any:
    return field(default=default, metadata={"help": Help(heading, text, metavar, **more)})


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def keywords_of(kind: Any) -> list[str]:
    return [declared.name for declared in fields(kind)]


def from_keywords(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """The options, or an error that names a keyword which is none of them."""
    refuse_unknown(given, keywords_of(kind))
    return kind(**given)


def refuse_unknown(given: Iterable[str], known: list[str]) -> None:
    for keyword in given:
        if keyword not in known:
            close = get_close_matches(keyword, known, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"There are {', '.join(known)}."
            raise TreecompileError(f"There is no option {keyword}. {advice}")
