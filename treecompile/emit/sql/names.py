"""The names in a query: the columns that it adds, and those that would clash."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from treecompile.engines.dialect import Dialect
from treecompile.errors import TreecompileError
from treecompile.model.model import Model

_LONGEST_NAME = 63
"""In bytes. PostgreSQL cuts a longer name short without a word."""
_UNPORTABLE = re.compile(r"[^\w +\-<>=%&:#]|[\U00010000-\U0010ffff]| $")


class Outputs(NamedTuple):
    """The columns that a query can add."""

    label: str
    """The answer, also where it is a number."""
    rule: str
    probabilities: list[str]
    totals: list[str]
    """A scorecard's points, or an ensemble's scores."""

    def rules(self, model: Model) -> list[str]:
        """A scorecard has a rule in each tree."""
        numbers = range(1, len(model.trees) + 1)
        return [f"{self.rule}_{number}" for number in numbers] if model.ensemble else [self.rule]

    def reasons(self, count: int) -> list[str]:
        return [f"{self.label}_reason_{number}" for number in range(1, count + 1)]


def outputs(model: Model, output_column: str) -> Outputs:
    """A class's columns end with its label, or with its position if the labels make bad names."""
    if not output_column.strip() or len(output_column.encode()) > 40:
        raise TreecompileError("--output-column takes a name of 1 to 40 bytes. Choose another.")
    ends = [_UNPORTABLE.sub("_", str(label)) for label in model.classes]
    longest = max((len(f"{output_column}_proba_{end}_part_99".encode()) for end in ends), default=0)
    if longest > _LONGEST_NAME or len({end.casefold() for end in ends}) < len(ends):
        ends = [str(position) for position in range(1, len(ends) + 1)]
    total = f"{output_column}_{'points' if model.is_scorecard else 'score'}"
    is_single = model.is_regression or (model.is_scorecard and len(ends) == 2)
    return Outputs(
        output_column,
        f"{output_column}_rule",
        [f"{output_column}_proba_{end}" for end in ends],
        [total] if is_single else [f"{total}_{end}" for end in ends],
    )


def refuse_shadowing(existing: Iterable[str], added: Iterable[str]) -> None:
    taken = {name.casefold(): name for name in existing}
    for name in added:
        if name.casefold() in taken:
            raise TreecompileError(
                f"The table already has a column {taken[name.casefold()]!r}, which the query would "
                "add again. Give the query's columns another name with --output-column."
            )


def refuse_twins(model: Model, dialect: Dialect) -> None:
    """Two columns that the engine takes for one would both read the same values."""
    fold = str.lower if dialect.names_ignore_case else dialect.column
    names = Counter(fold(column.name) for column in model.columns)
    if twins := [column.name for column in model.columns if names[fold(column.name)] > 1]:
        raise TreecompileError(
            f"{dialect.name} cannot tell column {twins[0]!r} from one that differs only in letter "
            "case. Give one of them another name with --rename."
        )


def alias(name: str, dialect: Dialect) -> str:
    """An added column's name, quoted unless it is plainly safe."""
    return name if re.fullmatch("prediction[a-z0-9_]*", name) else dialect.column(name)
