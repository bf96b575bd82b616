"""What `diff` gives."""

from dataclasses import dataclass, field, fields

import msgspec

from treecompile.columns.schema import Label
from treecompile.model.rules import Region
from treecompile.model.words import in_words
from treecompile.notices import counted
from treecompile.review.figures import SCORE_NAMES, score_text
from treecompile.review.rule_list import MISSING_NOTE

_SCORES_PRINTED = ("auc", "log_loss", "accuracy", "r2", "rmse")


@dataclass(frozen=True)
class Change:
    """A region of input whose answer differs. No two regions overlap."""

    region: Region
    was: Label
    now: Label
    """A label; in a move, the probability of the class `of`, or the predicted number."""
    words: str
    pairs: list[tuple[int, int]] = field(repr=False)
    """The nodes of the old and new tree whose overlaps make it up."""
    of: Label | None = None
    rows: int | None = None


@dataclass(frozen=True, repr=False)
class Diff:
    changes: list[Change]
    """Where the label changes."""
    moves: list[Change]
    """Where it does not, but a probability or the predicted number passes the tolerance."""
    notes: list[str]
    """How the models' targets, columns and classes differ."""
    tolerance: float
    moving: str
    """What counts as a move, in words."""
    has_labels: bool
    exact: bool
    """Whether every possible row was compared, as it is for two trees."""
    rows: int | None = None
    changed_rows: int | None = None
    moved_rows: int | None = None
    old_scores: dict[str, float] = field(default_factory=dict)
    new_scores: dict[str, float] = field(default_factory=dict)

    @property
    def same(self) -> bool:
        return not (self.changes or self.moves or self.changed_rows or self.moved_rows)

    def text(self, most: int | None = 50) -> str:
        lines = [*self.notes, *self._verdict()]
        for name in (n for n in _SCORES_PRINTED if n in self.old_scores and n in self.new_scores):
            was, now = (score_text(name, s[name]) for s in (self.old_scores, self.new_scores))
            title = SCORE_NAMES[name]
            lines.append(f"{title[0].upper()}{title[1:]} was {was} and is now {now}.")
        lines += [MISSING_NOTE] * bool(self.changes or self.moves)
        for regions in (self.changes, self.moves):
            for change in regions[:most]:
                rows = "" if change.rows is None else f"  ({counted(change.rows, 'row')})"
                lines += [
                    f"\n{change.words}{rows}",
                    "  " + "\n  and ".join(in_words(change.region)),
                ]
            if most is not None and len(regions) > most:
                lines.append(f"\nAnd {len(regions) - most:,} more; --all lists them.")
        return "\n".join(lines)

    def _verdict(self) -> list[str]:
        def extent(regions: list[Change], rows: int | None) -> str:
            parts = [f"in {counted(len(regions), 'region')}"] * bool(regions)
            if self.rows and rows is not None:
                parts.append(f"for {rows:,} of {self.rows:,} rows ({rows / self.rows:.1%})")
            return ", ".join(parts)

        every = "every input" if self.exact else f"all {counted(self.rows or 0, 'row')}"
        lines = [f"The models give the same label on {every}."] * self.has_labels
        if self.changes or self.changed_rows:
            lines = [f"The label changes {extent(self.changes, self.changed_rows)}."]
        figure = "probability" if self.has_labels else "prediction"
        if not (self.moves or self.moved_rows):
            return [
                *lines,
                f"{'Elsewhere no' if not self.same else 'No'} {figure} moves {self.moving}.",
            ]
        opening = "Where it stays, a" if self.has_labels else "The"
        return [
            *lines,
            f"{opening} {figure} moves {self.moving}: {extent(self.moves, self.moved_rows)}.",
        ]

    def to_json(self) -> str:
        found = {each.name: getattr(self, each.name) for each in fields(self)}
        del found["moving"], found["has_labels"]
        for name in ("changes", "moves"):
            found[name] = [
                {
                    "conditions": in_words(c.region),
                    "was": c.was,
                    "now": c.now,
                    "of": c.of,
                    "rows": c.rows,
                }
                for c in found[name]
            ]
        return msgspec.json.format(msgspec.json.encode({"same": self.same} | found)).decode()

    def __repr__(self) -> str:
        return self.text()
