"""What a model records of its training. None of it changes an answer."""

from typing import Any, Literal

from msgspec import Struct

from treecompile.columns.schema import Distribution

FEWEST_ROWS = 30
"""To validate a model. Fewer cannot tell a good one from a lucky one."""


class Band(Struct, frozen=True, forbid_unknown_fields=True):
    """Held-out rows that were given much the same answer."""

    rows: int
    stated: float
    """Their mean answer: the event's probability, the label's among many classes, or the number."""
    observed: float
    """The event's rate among them, the share that the label got right, or the target's mean."""


class Validation(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the learner did on rows that it had not seen."""

    method: Literal["folds", "time"]
    rows: int
    scores: dict[str, float]
    """Those that apply of `auc`, `log_loss`, `accuracy`, `r2` and `rmse`."""
    constant: dict[str, float]
    """The same scores, for one answer given to every row."""
    bands: tuple[Band, ...] = ()
    """Highest answer first."""
    group: str | None = None
    """The column whose values were held out together."""


class Cutoff(Struct, frozen=True, forbid_unknown_fields=True):
    """A threshold for the event, with what the model's own probabilities lead one to expect."""

    threshold: float
    precision: float
    recall: float


class Training(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    source: str = "treecompile"
    """The library that learnt it."""
    table: str | None = None
    balanced: bool = False
    accuracy: float | None = None
    """The share of training rows that came out right while they were held out."""
    left_out: dict[str, str] = {}
    """Columns that were not offered to the learner, each with the reason."""
    unused: tuple[str, ...] = ()
    """Columns that were offered, and that no split reads."""
    average: float | None = None
    """The event's rate, or the target's mean, in the training rows as they were weighted."""
    validation: Validation | None = None
    copies: int = 0
    """Rows that were taken for copies of others, and so neither learnt from nor counted."""
    smoothing: float | None = None
    """How far leaves were drawn toward their parents. Retraining keeps it."""
    suggested: Cutoff | None = None
    """Where the model never gives the event, a cut-off at which it would."""
    leaks: tuple[str, ...] = ()
    """Columns that give the target away by themselves."""
    options: dict[str, Any] = {}
    """The keywords of `train` that were not left at their defaults."""
    fingerprint: str | None = None
    """A hash of the training rows, whatever their order."""
    version: str | None = None
    """Of the treecompile that made it. Files of format 1 have none."""
    distributions: dict[str, Distribution] = {}
    """Of the columns that the model reads."""
