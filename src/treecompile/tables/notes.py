"""The reader's notices, gathered so that a wide or long table still gives few lines."""

import json
from collections.abc import Iterable

from treecompile.notices import notice


def quoted(text: str, longest: int = 60) -> str:
    """A user's text on one line of a message."""
    return json.dumps(text if len(text) <= longest else text[:longest] + "...", ensure_ascii=False)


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
