"""The row of totals that a spreadsheet puts below its data."""

from collections.abc import Iterator

import pandas as pd

from treecompile.files.names import fold
from treecompile.files.notes import quoted
from treecompile.files.source import Source
from treecompile.notices import notice

_WORDS = {"total", "totals", "grand total", "sum"}
_FEWEST_ROWS = 3


def frames_without_total(source: Source) -> Iterator[pd.DataFrame]:
    """The source's frames, each held back until it is known not to be the last."""
    frames = iter(source.frames)
    held = next(frames)
    for frame in frames:
        if len(frame) >= _FEWEST_ROWS:
            yield held
            held = frame
        elif len(frame):
            held = pd.concat([held, frame])
    if source.is_file and _ends_in_total(held):
        notice(f"Left out the last row, {quoted(str(held.iat[-1, 0]))}, as a total.")
        held, source.has_total = held.iloc[:-1], True
    yield held


def _ends_in_total(frame: pd.DataFrame) -> bool:
    if len(frame) < _FEWEST_ROWS or frame.columns.empty:
        return False
    first = frame.iloc[:, 0]
    last = first.iat[-1]
    return isinstance(last, str) and fold(last).rstrip(":") in _WORDS and (first == last).sum() == 1
