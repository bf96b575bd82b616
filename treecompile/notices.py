"""Notices and progress, both on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident

logger = logging.getLogger("treecompile")


def notice(message: str) -> None:
    """Tell the user what was tidied, left out or assumed."""
    logger.warning(message)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop this thread's notices, for work that is being done a second time."""
    thread = get_ident()

    def is_anothers(record: logging.LogRecord) -> bool:
        return record.thread != thread

    logger.addFilter(is_anothers)
    try:
        yield
    finally:
        logger.removeFilter(is_anothers)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,451 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    """On a terminal, show a spinner; the yielded function sets the detail beside it."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda detail: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(title)) as status:
        yield lambda detail: status.update(Text(f"{title}: {detail}"))
