"""The reader's notices, gathered so that a wide or long table still gives few lines."""

import json
from collections.abc import Iterable

from treecompile.notices import notice


def quoted(text: str, longest: int | None = 60) -> str:
    """A user's text on one line, with every invisible character spelt out."""
    if longest and len(text) > longest:
        text = text[:longest] + "..."
    line = json.dumps(text, ensure_ascii=False)
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in line)


def some(texts: Iterable[str], most: int = 5) -> str:
    """`"a", "b" and 3 more`."""
    items = list(texts)
    first = ", ".join(map(quoted, items[:most]))
    return f"{first} and {len(items) - most:,} more" if len(items) > most else first


class Notes:
    """Each sentence is said once, with `{}` standing for all the columns that it concerns."""

    def __init__(self) -> None:
        self._columns: dict[str, dict[str, None]] = {}

    def add(self, sentence: str, column: str) -> None:
        self._columns.setdefault(sentence, {})[column] = None

    def flush(self) -> None:
        for sentence, columns in self._columns.items():
            notice(sentence.replace("{}", some(columns), 1))
        self._columns.clear()
