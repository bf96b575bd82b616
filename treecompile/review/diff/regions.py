"""The regions of input in which two trees differ, exactly."""

from collections.abc import Callable
from operator import ne
from typing import Any

from treecompile.columns.schema import Label
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.rules import Region
from treecompile.model.tree import Leaf
from treecompile.model.words import listed, percent, plain, shown
from treecompile.review.diff.overlay import Cell, Side, axes_of, changed_cells, merge
from treecompile.review.diff.result import Change, Diff
from treecompile.review.diff.tolerance import Tolerance

Answer = tuple[Label | None, tuple[float, ...]]
"""A label, with the probabilities of both models' classes; or None, with the number."""


class Comparison:
    def __init__(self, old: Model, new: Model, tolerance: float | None) -> None:
        if old.is_regression != new.is_regression:
            raise TreecompileError(
                "One model predicts a number and the other a class, so they have no answer in "
                "common. Compare two of one kind."
            )
        self.old, self.new, self.tolerance = old, new, Tolerance(old, tolerance)
        self.classes = list(dict.fromkeys([*new.classes, *old.classes]))
        self.are_trees = not (old.ensemble or new.ensemble)

    def sides(self, of_labels: bool) -> tuple[Side, Side]:
        def side(model: Model) -> Side:
            def answer(leaf: Leaf) -> Label | Answer:
                if model.is_regression:
                    return None, leaf.scores
                label = model.classes[leaf.label or 0]
                by_class = dict(zip(model.classes, leaf.probabilities, strict=True))
                return (
                    label
                    if of_labels
                    else (label, tuple(by_class.get(c, 0.0) for c in self.classes))
                )

            return Side(model, answer)

        return side(self.old), side(self.new)

    def without_rows(self) -> Diff:
        """Of sums of trees it knows only whether they are one and the same."""
        changes, moves = [], []
        if self.are_trees and self.classes:
            for region, cell in _regions(*self.sides(of_labels=True), ne):
                words = f"was {plain(cell.was)}, now {plain(cell.now)}"
                changes.append(Change(region, cell.was, cell.now, words, cell.pairs))
        if self.are_trees:
            moves = [self._move(*each) for each in _regions(*self.sides(False), self._has_moved)]
            moves.sort(key=lambda move: -abs(float(move.now) - float(move.was)))
        notes, tolerance = schema_notes(self.old, self.new), self.tolerance
        exact = self.are_trees or self.old.id == self.new.id
        return Diff(
            changes, moves, notes, tolerance.limit, str(tolerance), bool(self.classes), exact
        )

    def _has_moved(self, was: Answer, now: Answer) -> bool:
        return was[0] == now[0] and any(map(self.tolerance.is_passed, was[1], now[1]))

    def _move(self, region: Region, cell: Cell) -> Change:
        (label, before), (_, after) = cell.was, cell.now
        if label is None:
            words = f"was {shown(before[0])}, now {shown(after[0])}"
            return Change(region, before[0], after[0], words, cell.pairs)
        at = max(range(len(after)), key=lambda at: abs(after[at] - before[at]))
        if len(self.classes) == 2 and self.new.event is not None:
            at = self.new.event
        of = self.classes[at]
        words = (
            f"still {plain(label)}; was {percent(before[at])} {plain(of)}, now {percent(after[at])}"
        )
        return Change(region, before[at], after[at], words, cell.pairs, of)


def _regions(old: Side, new: Side, differ: Callable[[Any, Any], bool]) -> list[tuple[Region, Cell]]:
    """The simplest first."""
    axes = axes_of(old, new)
    names = [name for name, _ in axes]
    titled = [
        (name if names.count(name) == 1 else f"{name} (as {kind})", axis)
        for (name, kind), axis in axes.items()
    ]
    found = []
    for cell in merge(changed_cells(old, new, axes, differ), axes):
        region = {
            name: condition
            for name, axis in titled
            if (bits := cell.region & axis.mask) != axis.mask
            and (condition := axis.condition(bits))
        }
        found.append((region, cell))
    return sorted(found, key=lambda each: len(each[0]))


def schema_notes(old: Model, new: Model) -> list[str]:
    notes = []
    if old.target != new.target:
        notes.append(f"The target was {shown(old.target)} and is now {shown(new.target)}.")
    kinds = [{column.name: column.kind for column in model.columns} for model in (old, new)]
    for age, one, other, theirs in (("old", old, new, kinds[1]), ("new", new, old, kinds[0])):
        if names := [shown(column.name) for column in one.columns if column.name not in theirs]:
            notes.append(f"Columns that only the {age} model reads: {listed(names, 'and')}.")
        if labels := [shown(label) for label in one.classes if label not in other.classes]:
            notes.append(f"Classes that only the {age} model has: {listed(labels, 'and')}.")
    was, now = ([shown(label) for label in model.classes] for model in (old, new))
    if old.classes == new.classes and was != now:
        notes.append(f"The labels were {listed(was, 'and')} and are now {listed(now, 'and')}.")
    for name, kind in kinds[0].items():
        if kinds[1].get(name, kind) != kind:
            notes.append(
                f"Column {shown(name)} was {kind} and is now {kinds[1][name]}, "
                "so it is compared as two columns."
            )
    return notes
