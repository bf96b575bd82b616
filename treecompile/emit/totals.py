"""The totals that a sum of trees keeps, and how they become its answer."""

from collections.abc import Callable
from functools import cached_property

from treecompile.engines.literals import decimal
from treecompile.model.model import Model
from treecompile.model.tree import Leaf, Tree

LARGEST_EXPONENT = 600
"""Python and some engines raise an error where exp would overflow or underflow."""


class Totals:
    """One for each class; or just one, for a number or for the event's lead over the other class.

    The lead is used only where it is exact: for whole points, or where one total stays at 0.
    """

    def __init__(self, model: Model, *, by_class: bool = False) -> None:
        assert model.ensemble
        self._model, self.ensemble, self.are_points = model, model.ensemble, model.is_scorecard
        self.link, self.event = self.ensemble.link, model.event or 0
        is_odds = len(model.classes) == 2 and self.link == "softmax" and not by_class
        self.is_lead = is_odds and (self.are_points or self._has_idle_total())
        self.is_single = self.is_lead or model.is_regression
        self.base = [self._lead(self.ensemble.base, 0)] if self.is_lead else self.ensemble.base

    def added(self, tree: Tree, leaf: Leaf) -> list[tuple[int, float]]:
        """The totals that a leaf can change, by position, each with what it adds."""
        if self.is_lead:
            return [(0, self._lead(leaf.scores, tree.output))]
        return list(enumerate(leaf.scores, tree.output))

    def changed(self, tree: Tree, leaf: Leaf) -> list[tuple[int, float]]:
        """Without zeros, but never empty."""
        added = self.added(tree, leaf)
        return [pair for pair in added if pair[1]] or added[:1]

    def literal(self, score: float) -> str:
        return str(int(score)) if self.are_points else decimal(score)

    @property
    def cutoff(self) -> tuple[str, float] | None:
        """The event is the label where its lead passes this comparison."""
        if self.ensemble.cutoff is not None:
            return ">=", self.ensemble.cutoff
        return (">=" if self._model.event_wins_ties else ">", 0.0) if self.is_lead else None

    def unscaled(self, total: str, double: Callable[[float], str] = decimal) -> str:
        """What the link takes, as `Ensemble.unscaled` works it out."""
        if self.link == "mean":
            total = f"{total} / {double(len(self._model.trees))}"
        if (decimals := self.ensemble.decimals) is None:
            return total
        return f"{total} {'/' if decimals > 0 else '*'} {double(10.0 ** abs(decimals))}"

    def ranked(self, total: str, double: Callable[[float], str] = decimal) -> str:
        """What the label is chosen by."""
        return self.unscaled(total, double) if self.ensemble.compares_means else total

    @cached_property
    def bound(self) -> float:
        """No total, and no difference of two, is further from 0."""
        trees = self._model.trees
        spans = (max(sum(map(abs, leaf.scores)) for leaf in tree.leaves()) for tree in trees)
        return sum(map(abs, self.ensemble.base)) + sum(spans)

    @property
    def may_overflow(self) -> bool:
        return bool(self.ensemble.unscaled(self.bound) > LARGEST_EXPONENT)

    def _lead(self, scores: tuple[float, ...], first: int) -> float:
        return sum(s if place == self.event else -s for place, s in enumerate(scores, first)) + 0.0

    def _has_idle_total(self) -> bool:
        busy = {place for place, score in enumerate(self.ensemble.base) if score}
        for tree in self._model.trees:
            busy.update(place for place, _ in enumerate(next(tree.leaves()).scores, tree.output))
        return len(busy) < 2
