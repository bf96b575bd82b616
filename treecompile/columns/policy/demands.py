"""What every row must hold in the columns that are no predictors, and what is said otherwise."""

from math import inf
from typing import NamedTuple

from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted


class Demand(NamedTuple):
    """A finite number, from `least` up."""

    least: float
    problem: str
    """Ends the message about a cell that is something else."""
    may_be_empty: bool = False


TARGET = Demand(-inf, "but the target must be a finite number. Correct or empty that cell.", True)
WEIGHT = Demand(0, "but a weight must be a number, 0 or more. Correct that cell.")
TIME = Demand(-inf, "but --time needs a date or a number in every row. Correct that cell.")


def check_weights(name: str, largest: float) -> None:
    if not largest:
        raise TreecompileError(
            f"The weight {quoted(name)} is zero in every row. Correct it, or leave out --weight."
        )
