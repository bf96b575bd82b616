"""What the user asks of the learner."""

from collections.abc import Sequence
from dataclasses import dataclass

from treecompile.columns.options import ColumnOptions, columns_option
from treecompile.columns.schema import Label
from treecompile.options import option

HEADING = "The tree"
RETRAINING = "Retraining"
_CLASSES = "Classes"


@dataclass(kw_only=True, repr=False, eq=False)
class TreeOptions:
    """For any kind of target."""

    textbook: bool = option(
        False, HEADING, "Plain ID3: a branch per category, every column, no pruning."
    )
    max_depth: int | None = option(None, HEADING, "At most N splits from root to leaf.", "N")
    max_leaves: int | None = option(None, HEADING, "The best model of at most N rules.", "N")
    min_leaf: int = option(1, HEADING, "At least N training rows in each rule.", "N")
    prune: bool = option(
        True, HEADING, "Prune, or keep the fully grown tree.", flag="--prune/--no-prune"
    )
    trees: int = option(1, HEADING, "A scorecard: the sum of at most N small trees.", "N")
    increasing: Sequence[str] = columns_option(
        "The risk or amount never falls as this column rises; may be repeated.", HEADING
    )
    decreasing: Sequence[str] = columns_option(
        "The risk or amount never rises as this column rises; may be repeated.", HEADING
    )


@dataclass(kw_only=True, repr=False, eq=False)
class ClassOptions:
    """Only where the target is a class."""

    labels_only: bool = option(
        False, _CLASSES, "The shortest tree for the label: prune on errors, not on probabilities."
    )
    balance: bool = option(False, _CLASSES, "Weight the classes equally.")
    positive: Label | None = option(
        None, _CLASSES, "Of two classes, the event; by default the rarer.", "CLASS", typed_as=str
    )
    threshold: float | None = option(
        None, _CLASSES, "Give the positive class from this probability up.", "P"
    )


@dataclass(kw_only=True, repr=False, eq=False)
class LearnerOptions(ClassOptions, TreeOptions, ColumnOptions):
    refresh: bool = option(False, RETRAINING, "With --base: keep every split; renew the leaves.")
    cross_validate: bool = False
    """Measure held-out scores even where pruning does not need them. The command always does."""
