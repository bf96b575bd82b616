"""Compares shares of new rows with those of training, and keeps the shifts that matter."""

from collections.abc import Iterator
from math import log
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from treecompile.columns.schema import Column
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.rules import regions
from treecompile.model.tree import Leaf
from treecompile.model.words import in_words, percent, plain, shown
from treecompile.notices import counted
from treecompile.review.drift.counts import Counts

Kind = Literal["missing", "new categories", "range", "rule"]

FALSE_ALARMS = 0.01
"""Of tables drawn like the training rows, the most that chance alone should make drift."""
MATERIAL, GROSS = 0.05, 0.25
"""Stability indexes. By the first, 50% becomes 61% or 10% 17.5%; by the second 74% or 30%."""
_SMALLEST_SHARE = 1e-4
_SHIFTS_PRINTED = 20


class Shift(Struct, frozen=True):
    kind: Kind
    column: str | None
    rule: str | None
    what: str
    was: float
    """The share of training rows. Where the model did not record it, the most it can have been."""
    now: float
    psi: float
    """The population stability index of that share against the rest."""

    def __str__(self) -> str:
        return f"{self.what}: {percent(self.now)} of rows, {percent(self.was)} in training"


class Drift(Struct, frozen=True):
    rows: int
    moved: bool
    shifts: list[Shift]
    """Those of columns before those of rules, and the largest first."""
    notes: list[str]

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    def __str__(self) -> str:
        rows = counted(self.rows, "row")
        verdict = f"Drift in {rows}:" if self.moved else f"No drift in {rows}."
        lines = [f"  {shift}" for shift in self.shifts[:_SHIFTS_PRINTED]]
        if more := len(self.shifts) - len(lines):
            lines.append(f"  And {more:,} more; --json has them all.")
        return "\n".join([verdict, *lines, *self.notes])


class _Check(NamedTuple):
    kind: Kind
    column: str | None
    rule: str | None
    what: str | tuple[int, int]
    """Words, or the tree and node that they can be found from."""
    was: float
    training_rows: int
    hits: float
    rows: int
    only_rises: bool = False

    @property
    def psi(self) -> float:
        was, now = (
            min(max(share, _SMALLEST_SHARE), 1 - _SMALLEST_SHARE)
            for share in (self.was, self.hits / self.rows)
        )
        is_harmless = self.only_rises and now < was
        return 0.0 if is_harmless else (now - was) * log(now / (1 - now) * (1 - was) / was)

    @property
    def surprise(self) -> float:
        """The log-likelihood ratio of two shares to one. By chance it passes s once in e^s."""

        def fit(count: float, rows: float) -> float:
            return sum(part * log(part / rows) for part in (count, rows - count) if part > 0)

        before, both = self.was * self.training_rows, self.training_rows + self.rows
        apart = fit(before, self.training_rows) + fit(self.hits, self.rows)
        return apart - fit(before + self.hits, both)


def drift_of(model: Model, counts: Counts) -> Drift:
    if not counts.rows:
        raise TreecompileError("There are no rows to compare. Check the table.")
    shifts, notes = shifts_of(model, counts, MATERIAL), []
    if model.columns and not model.training.distributions:
        notes.append(
            "This model records only the rows in its rules, so ranges were not checked. "
            "A model trained by this version records more."
        )
    return Drift(counts.rows, bool(shifts), shifts, notes)


def shifts_of(model: Model, counts: Counts, least_psi: float) -> list[Shift]:
    """Those that are too large to be chance, and large enough to matter."""
    of_columns = [c for column in model.columns for c in _column_checks(model, column, counts)]
    checks = [c for c in (*of_columns, *_rule_checks(model, counts)) if c.rows and c.training_rows]
    least_surprise = log(max(len(checks), 1) / FALSE_ALARMS)
    failed = [c for c in checks if c.psi >= least_psi and c.surprise >= least_surprise]
    named_rules = any(check.rule for check in failed)
    shifts: dict[tuple[object, ...], Shift] = {}
    for check in sorted(failed, key=lambda check: (check.kind == "rule", -check.psi)):
        # One line for a column's range; and a branch only where no single rule shows the shift.
        if check[:3] not in shifts and (check.kind != "rule" or check.rule or not named_rules):
            was, now = round(check.was, 6), round(check.hits / check.rows, 6)
            what = _in_words(model, check)
            shifts[check[:3]] = Shift(*check[:3], what, was, now, round(check.psi, 4))
    return list(shifts.values())


def _column_checks(model: Model, column: Column, counts: Counts) -> Iterator[_Check]:
    name, known = column.name, model.training.distributions.get(column.name)
    missing, new, *at_most = counts.cells[name].tolist()
    trained = known.rows if known else sum(model.class_counts)

    def check(kind: Kind, what: str, was: float, count: int, only_rises: bool = False) -> _Check:
        said = f"{plain(name)} {what}"
        return _Check(kind, name, None, said, was, trained, count, counts.rows, only_rises)

    if not trained:
        return
    was_missing = known.missing if known else 1 - _surely_present(model, name) / trained
    yield check("missing", "is missing", was_missing, missing, only_rises=not known)
    if column.categories:
        rare = known.rare if known else min(len(column.categories) / trained, 1)
        yield check("new categories", "has a new category", rare, new, only_rises=True)
    if known is None:
        return
    # Among the values that are there, so that blanks do not count as a shift in range too.
    present, had = counts.rows - missing, round(trained * (1 - known.missing))
    for edge, was, count in zip(known.edges, known.shares, at_most, strict=True):
        if present and count / present < was:
            found = check("range", f"is over {shown(edge)}", 1 - was, present - count)
        else:
            found = check("range", f"is at most {shown(edge)}", was, count)
        yield found._replace(training_rows=had, rows=present)


def _surely_present(model: Model, name: str) -> int:
    """The most training rows that one split on the column sent where missing values do not go."""
    most = 0
    for tree in model.trees:
        rows = list(map(sum, tree.counts()))
        for at, node in enumerate(tree.nodes):
            if not isinstance(node, Leaf) and node.column == name:
                most = max(most, rows[at] - rows[node.children[node.missing]])
    return most


def _rule_checks(model: Model, counts: Counts) -> Iterator[_Check]:
    """Of branches too, in which many small rules can shift together."""
    now = {
        (at, leaf.rule): n
        for (at, leaf), n in zip(counts.index.leaves, counts.by_rule.tolist(), strict=True)
    }
    for at, tree in enumerate(model.trees if model.has_rules else ()):
        was, rows = list(map(sum, tree.counts())), [0.0] * len(tree.nodes)
        for index, node in reversed(list(enumerate(tree.nodes))):
            rows[index] = (
                now[at, node.rule]
                if isinstance(node, Leaf)
                else sum(rows[c] for c in node.children)
            )
        for index, node in enumerate(tree.nodes if was[0] else ()):
            rule = model.rule_name(at, node) if isinstance(node, Leaf) else None
            share = was[index] / was[0]
            yield _Check("rule", None, rule, (at, index), share, was[0], rows[index], counts.rows)


def _in_words(model: Model, check: _Check) -> str:
    if isinstance(check.what, str):
        return check.what
    if check.rule:
        return f"rule {check.rule}"
    tree, node = check.what
    region = next(found for at, found in regions(model.trees[tree], model.columns) if at == node)
    return "the rules where " + " and ".join(in_words(region))
