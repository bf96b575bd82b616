"""Another library's trees, once its importer has resolved that library's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import Label
from treecompile.importers.features import Feature
from treecompile.model.model import Ensemble
from treecompile.model.tree import Leaf


class Test(NamedTuple):
    """A split on one input position. Left takes `value <= threshold`, or the `categories`."""

    feature: int
    left: int
    right: int
    missing_left: bool
    threshold: float = 0.0
    categories: frozenset[int] | None = None

    def goes_left(self, value: float) -> bool:
        if isnan(value):
            return self.missing_left
        return value <= self.threshold if self.categories is None else value in self.categories

    def child(self, value: float) -> int:
        return self.left if self.goes_left(value) else self.right


class ForeignTree(NamedTuple):
    nodes: Sequence[Test | Leaf]
    """The root is first."""
    output: int = 0


@dataclass(frozen=True)
class Foreign:
    library: str
    classes: Sequence[Label]
    """Empty for a regressor."""
    trees: list[ForeignTree]
    ensemble: Ensemble | None
    names: Sequence[str] | None
    n_features: int
    encode: Callable[[list[Feature]], list[Feature]] = list
    """What the library itself does to its inputs before the trees see them."""
    absent_is_missing: bool = False
    """Whether the zeros of a sparse matrix are missing values."""
    missing: float | None = None
    """The number that stands for missing, NaN if none does, or None if that is not recorded."""


def boosted(base: Sequence[float], ties_last: bool = False) -> Ensemble:
    """One base score means two classes, of which only the second has a total."""
    totals = (0.0, *base) if len(base) == 1 else tuple(base)
    return Ensemble("softmax", totals, "last" if ties_last else "first")


def averaged(n_classes: int) -> Ensemble:
    """No classes means a regressor. scikit-learn divides before it picks a label."""
    return Ensemble("mean", (0.0,) * (n_classes or 1), compares_means=n_classes > 0)


def single_precision(thresholds: Any, strict: bool = False) -> list[float]:
    """For each `t`, the largest double `x` with `float32(x) <= t`, or if strict `< t`."""
    wanted: NDArray[np.float64] = np.asarray(thresholds, np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = wanted.astype(np.float32)
        too_high = nearest >= wanted if strict else nearest > wanted
        below = np.where(too_high, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        rounds_down = halfway.astype(np.float32) == below
    largest: list[float] = np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf)).tolist()
    return largest
