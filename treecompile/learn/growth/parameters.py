"""What decides how a tree grows."""

from typing import NamedTuple

from treecompile.learn.binning.cells import Array
from treecompile.learn.splits.impurity import Criterion

UNLIMITED = 2**30


class GrowthParameters(NamedTuple):
    criterion: Criterion
    directions: Array
    """By column: 1 if the first output's answer may only rise with it, -1 only fall, else 0."""
    multiway: bool = False
    """A branch for each category, not two groups of them."""
    penalised: bool = True
    """Whether a split pays for the number of others that its column offers."""
    min_leaf: int = 1
    max_depth: int = UNLIMITED
    max_leaves: int = UNLIMITED
    """After pruning. A smaller tree needs fewer rows and nodes to be chosen from."""
    patience: int = UNLIMITED
    """How many splits in a row may gain no more than chance would."""
    min_impurity: float = 0.0
    """A node with no more than this stays a leaf."""
    ridge: float = 0.0
    """Rows. A cut that leaves fewer on one side loses most of its gain."""
