"""How two models' answers differ, exactly."""

from dataclasses import dataclass, field

from treecompile.columns.schema import Label
from treecompile.model.model import Model
from treecompile.model.rules import Region
from treecompile.model.words import listed, plain, shown
from treecompile.notices import counted
from treecompile.review.overlay import Side, axes_of, changed_cells, merge
from treecompile.review.rule_list import MISSING_NOTE, conditions


@dataclass(frozen=True)
class Change:
    """A region of input whose label changes. No two regions overlap."""

    region: Region
    was: Label
    now: Label
    pairs: list[tuple[int, int]] = field(repr=False)
    """The nodes of the old and new tree whose overlaps make it up."""
    rows: int | None = None


@dataclass(frozen=True, repr=False)
class Diff:
    changes: list[Change]
    notes: list[str]
    """How the models' targets, columns and classes differ."""
    rows: int | None = None
    changed_rows: int | None = None
    old_accuracy: float | None = None
    new_accuracy: float | None = None

    @property
    def same(self) -> bool:
        """Whether the models give the same label on every possible row."""
        return not self.changes

    def text(self, most: int | None = 50) -> str:
        lines = [*self.notes, "The models give the same label on every input."]
        if self.changes:
            lines[-1] = (
                f"The label changes in {counted(len(self.changes), 'region')}. {MISSING_NOTE}"
            )
        if self.rows and self.changed_rows is not None:
            share = self.changed_rows / self.rows
            lines.append(
                f"It changes for {self.changed_rows:,} of {self.rows:,} rows ({share:.1%})."
            )
        if self.old_accuracy is not None and self.new_accuracy is not None:
            lines.append(
                f"Accuracy was {self.old_accuracy:.1%} and is now {self.new_accuracy:.1%}."
            )
        for change in self.changes[:most]:
            rows = "" if change.rows is None else f"  ({counted(change.rows, 'row')})"
            lines.append(f"\nwas {plain(change.was)}, now {plain(change.now)}{rows}")
            lines.append("  " + "\n  and ".join(conditions(change.region)))
        if most is not None and len(self.changes) > most:
            lines.append(f"\nAnd {len(self.changes) - most:,} more; --all lists them.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()


def compare(old: Model, new: Model) -> Diff:
    sides = Side(old), Side(new)
    axes = axes_of(*sides)
    names = [name for name, _ in axes]
    titled = [
        (name if names.count(name) == 1 else f"{name} (as {kind})", axis)
        for (name, kind), axis in axes.items()
    ]
    changes = []
    for cell in merge(changed_cells(*sides, axes), axes):
        region = {
            name: condition
            for name, axis in titled
            if (bits := cell.region & axis.mask) != axis.mask
            and (condition := axis.condition(bits))
        }
        changes.append(Change(region, cell.was, cell.now, cell.pairs))
    return Diff(sorted(changes, key=lambda change: len(change.region)), _notes(old, new))


def _notes(old: Model, new: Model) -> list[str]:
    notes = []
    if old.target != new.target:
        notes.append(f"The target was {shown(old.target)} and is now {shown(new.target)}.")
    kinds = [{column.name: column.kind for column in model.columns} for model in (old, new)]
    for age, one, other, theirs in (("old", old, new, kinds[1]), ("new", new, old, kinds[0])):
        if names := [shown(column.name) for column in one.columns if column.name not in theirs]:
            notes.append(f"Columns that only the {age} model reads: {listed(names, 'and')}.")
        if labels := [shown(label) for label in one.classes if label not in other.classes]:
            notes.append(f"Classes that only the {age} model has: {listed(labels, 'and')}.")
    for name, kind in kinds[0].items():
        if kinds[1].get(name, kind) != kind:
            notes.append(
                f"Column {shown(name)} was {kind} and is now {kinds[1][name]}, "
                "so it is compared as two columns."
            )
    return notes
