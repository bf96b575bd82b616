"""What the user asked of the learner."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from treecompile.errors import TreecompileError
from treecompile.learn.columns import Array
from treecompile.learn.search import UNLIMITED, Criteria

_ROWS_PER_STRAY = 250_000
"""Pruning would not keep a split for one error in this many rows, so none is grown."""


@dataclass(frozen=True)
class Settings:
    textbook: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int = 1
    prune: bool = True
    balance: bool = False
    cross_validate: bool = False
    """Measure held-out accuracy even where pruning does not need it."""

    def __post_init__(self) -> None:
        for name, least in (("max_depth", 0), ("max_leaves", 1), ("min_leaf", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                option = "--" + name.replace("_", "-")
                raise TreecompileError(
                    f"{option} is {value!r}. Give a whole number of at least {least}."
                )

    @property
    def prunes(self) -> bool:
        return self.prune and not self.textbook

    def criteria(self, class_counts: Array) -> Criteria:
        weights = np.ones(len(class_counts))
        if self.balance:
            weights = class_counts.mean() / class_counts
        return Criteria(
            weights,
            bool(self.textbook),
            int(min(self.min_leaf or 1, UNLIMITED)),
            UNLIMITED if self.max_depth is None else int(min(self.max_depth, UNLIMITED)),
            1 if self.prunes else UNLIMITED,
            float(class_counts.sum() // _ROWS_PER_STRAY) if self.prunes else 0.0,
        )
