"""A query as steps, each of which adds columns to those of the step before."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from treecompile.emit.sql.case import Case


class Value(NamedTuple):
    name: str
    lines: Sequence[str | Case]

    @property
    def cases(self) -> list[Case]:
        return [line for line in self.lines if isinstance(line, Case)]


class Step(NamedTuple):
    title: str
    values: Sequence[Value]
    dropped: Sequence[str] = ()
    """Columns that are no longer needed, where the dialect can drop them."""
    kept: Sequence[str] = ()
    """The columns of the step before that it passes on, if not all."""
    rules: str = ""
    """A table of rules, to be joined as `r` on the column `by`."""
    by: str = ""

    @property
    def cases(self) -> list[Case]:
        return [case for value in self.values for case in value.cases]


def keeping(steps: list[Step], selected: list[str], alias: Callable[[str], str]) -> list[Step]:
    """The steps, without the table's other columns from the last one that has tests on them."""
    if not selected:
        return steps
    last = max(at for at, step in enumerate(steps) if step.cases)
    spent = {name for step in steps[: last + 1] for name in step.dropped}
    earlier = (alias(value.name) for step in steps[:last] for value in step.values)
    kept = [*selected, *(name for name in earlier if name not in spent)]
    return [*steps[:last], steps[last]._replace(kept=kept), *steps[last + 1 :]]
