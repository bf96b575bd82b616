"""Floors and ceilings on scores, which let CI refuse a model."""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from typing import NamedTuple

from treecompile.errors import TreecompileError
from treecompile.files.names import names_in
from treecompile.model.model import Model
from treecompile.model.words import listed
from treecompile.review.figures import SCORE_NAMES

Given = Mapping[str, float] | Sequence[str]

_LOSSES = ("log_loss", "brier", "rmse", "mae")


class Bound(NamedTuple):
    score: str
    limit: float

    def failure(self, scores: Mapping[str, float]) -> str | None:
        found, name = scores.get(self.score), SCORE_NAMES[self.score]
        if found is None:
            return f"Failed: these rows give no {name}, since their target never varies."
        if self.score in _LOSSES and found > self.limit:
            return f"Failed: {name} is {found:.6g}, over the ceiling of {self.limit:g}."
        if self.score not in _LOSSES and found < self.limit:
            return f"Failed: {name} is {found:.6g}, under the floor of {self.limit:g}."
        return None


def bounds_of(model: Model, floor: Given, ceiling: Given) -> list[Bound]:
    names = ["r2", "rmse", "mae"] if model.is_regression else ["accuracy", "log_loss", "brier"]
    names += ["auc", "gini", "ks"] * (model.event is not None)
    return [
        *_parsed("--floor", floor, [name for name in names if name not in _LOSSES]),
        *_parsed("--ceiling", ceiling, [name for name in names if name in _LOSSES]),
    ]


def _parsed(flag: str, given: Given, names: list[str]) -> list[Bound]:
    items = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else given
    bounds = []
    for name, _, text in (item.partition("=") for item in names_in(items)):
        try:
            limit = float(text)
        except ValueError:
            limit = nan
        if name.lower() not in names or isnan(limit):
            raise TreecompileError(
                f"For this model, {flag} takes {listed(names)} and a number, such as "
                f"{flag} {names[0]}=0.7. Losses take --ceiling, and other scores --floor."
            )
        bounds.append(Bound(name.lower(), limit))
    return bounds
