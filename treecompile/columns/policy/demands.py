"""What every row must hold in the columns that are no predictors, and what is said otherwise."""

import sys
from typing import NamedTuple

from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted


class Demand(NamedTuple):
    """A number from `least` to `most`."""

    least: float
    most: float
    problem: str
    """Ends the message about a cell that is something else."""
    may_be_empty: bool = False


_FINITE = sys.float_info.max
_SQUARABLE = 1e100
"""Sums of weighted squares stay finite. Larger amounts are some program's mark for missing."""

TARGET = Demand(
    -_SQUARABLE,
    _SQUARABLE,
    "but the target must be a finite number, within ±1e100. Correct or empty that cell.",
    may_be_empty=True,
)
WEIGHT = Demand(0, _FINITE, "but a weight must be a number, 0 or more. Correct that cell.")
TIME = Demand(
    -_FINITE, _FINITE, "but --time needs a date or a number in every row. Correct that cell."
)


def check_weights(name: str, largest: float) -> None:
    if not largest:
        raise TreecompileError(
            f"The weight {quoted(name)} is zero in every row. Correct it, or leave out --weight."
        )
