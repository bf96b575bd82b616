"""Where the rows are: in memory, or in a database that adds them up."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, Self

from treecompile.columns.schema import Column, Distribution
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.objectives.encoding import Encoding
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.validation.repeats import RepeatedRows, Repeats

Report = Callable[[str], None]


class FoldTree(NamedTuple):
    """A tree grown without one fold, and that fold's sums at each of its nodes."""

    tree: NodeArrays
    held_out: Array


class Backend(RepeatedRows, Protocol):
    schema: list[Column]
    """In name order."""
    table_order: list[str]
    """The same columns' names, as the table has them."""
    encoding: Encoding

    def root(self) -> NodeArrays:
        """A lone leaf that holds all the rows."""

    def recount(self, tree: NodeArrays) -> NodeArrays:
        """The same splits, holding all the rows."""

    def extend(self, trees: Sequence[NodeArrays], parameters: GrowthParameters) -> list[NodeArrays]:
        """Each tree with its leaves grown on, greedily. Its own nodes keep their positions."""

    def grow_with_folds(
        self, objective: Objective, parameters: GrowthParameters, for_pruning: bool
    ) -> tuple[NodeArrays, list[FoldTree]]:
        """A tree of all the rows, or for pruning of enough of them, and the folds' trees."""

    def stumps(self, tree: NodeArrays, parameters: GrowthParameters) -> dict[int, list[Array]]:
        """For each split, the branches' sums under every column's best split there."""

    def without_copies(self, repeats: Repeats) -> Self:
        """The rows that are no copies, to be held out as `repeats` says."""

    def by_time(self) -> tuple[Self, Self]:
        """The earlier rows, and the latest fifth."""

    def distributions(self, columns: Sequence[Column]) -> dict[str, Distribution]:
        """How these columns' values are spread in the table, for noticing drift later."""

    def fingerprint(self) -> int:
        """A hash of the rows, whatever their order."""
