"""What learning a tree or a scorecard gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from treecompile.columns.schema import Column
from treecompile.learn.backend import Backend
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays
from treecompile.model.model import Ensemble
from treecompile.model.tree import Tree


class Answered(NamedTuple):
    """Groups of rows, each with its sums and the one answer that it was given."""

    sums: Array
    answers: Array


class Learnt(NamedTuple):
    trees: tuple[Tree, ...]
    ensemble: Ensemble | None
    schema: Sequence[Column]
    smoothing: float | None
    """Where cross-validation chose one."""
    first: NodeArrays
    """The first tree, with its sums."""
    answer: Callable[[Backend], Answered]
    """Its answers for some rows of the same table."""
    held_out: Sequence[Answered] = ()
    """For each fold, the answers of a model that was learnt without it."""
