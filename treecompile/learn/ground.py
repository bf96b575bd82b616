"""Where drafts grow: on rows in memory, or in a database that counts them."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple, Protocol

from treecompile.columns.schema import Column
from treecompile.learn.binning import Bins
from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.search import Criteria

N_FOLDS = 5
_ENOUGH_HELD_OUT = 50_000

Report = Callable[[str], None]


class Trial(NamedTuple):
    """A draft grown without one fold, and that fold's rows by (node, class)."""

    draft: Draft
    held_out: Array


class Ground(Protocol):
    schema: list[Column]
    """In name order."""
    bins: Bins
    class_counts: Array

    def grow_with_trials(self, criteria: Criteria) -> tuple[Draft, list[Trial]]:
        """A draft of all the rows, and those that cross-validation needs."""

    def extend(self, starts: Sequence[Draft], criteria: Criteria) -> list[Draft]:
        """Each draft with its leaves grown on, greedily. Its own nodes keep their positions."""

    def root(self) -> Draft:
        """A lone leaf that holds all the rows."""

    def recount(self, draft: Draft) -> Draft:
        """The same splits, holding all the rows."""

    def stumps(self, draft: Draft, criteria: Criteria) -> dict[int, list[Array]]:
        """For each split, the (branch, class) counts of every column's best split there."""


def folds_to_try(n_rows: int) -> int:
    """A large table measures accuracy well enough without holding out every fold in turn."""
    return min(N_FOLDS, n_rows, ceil(_ENOUGH_HELD_OUT * N_FOLDS / n_rows)) if n_rows > 1 else 0
