"""Column names: checking a header, and finding the column that a name means."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Sequence

from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted, some

MAX_COLUMNS = 20_000
UNNAMED = "Unnamed: "
"""Followed by its position, the name of a column that has none, as in pandas."""

_ODD_SPACES = str.maketrans("\u00a0\u202f", "  ", "\u200b\ufeff")


def tidy(text: str) -> str:
    """Without spaces around it, with only plain spaces inside, and with its accents composed."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text.translate(_ODD_SPACES).strip())


def fold(text: str) -> str:
    """What is left to compare once spaces, the form of accents and letter case are set aside."""
    return tidy(text).casefold()


def name_key(name: str) -> str:
    """Folded, with underscores for spaces, as LightGBM saves a column's name."""
    return fold(name).replace(" ", "_")


def names_in(names: Sequence[str]) -> list[str]:
    """One column's name, or several, as a list."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))


def check_width(n_columns: int, title: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise TreecompileError(
            f"{title} has {n_columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Remove some, and check that each row is on a line of its own."
        )


def check_names(names: Sequence[str], title: str) -> None:
    check_width(len(names), title)
    if len(set(names)) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise TreecompileError(
            f"{title} has {times} columns named {quoted(name)}. Give each column its own name."
        )


def find_columns(wanted: Sequence[str], names: Sequence[str], title: str) -> list[str]:
    """For each wanted name, the table's own: the same, or else the one that only looks the same."""
    present = set(names)
    if present.issuperset(wanted):
        return list(wanted)
    alike: dict[str, list[str]] = {}
    for name in present.difference(wanted):
        alike.setdefault(name_key(name), []).append(name)
    choices = [[name] if name in present else alike.pop(name_key(name), []) for name in wanted]
    absent = [name for name, found in zip(wanted, choices, strict=True) if len(found) != 1]
    if absent:
        close = difflib.get_close_matches(absent[0], sorted(present.difference(wanted)), n=1)
        advice = f"Did you mean {quoted(close[0])}?" if close else "Check the name and the header."
        raise TreecompileError(
            f"{title} has no column {some(absent)}. Its columns are {some(names, 12)}. {advice}"
        )
    return [found[0] for found in choices]
