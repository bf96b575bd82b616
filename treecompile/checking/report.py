"""Compares some code's answers with the interpreter's, and tells the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from treecompile.checking.rows import Answers, Row, to_rows
from treecompile.columns.table import Table
from treecompile.model.model import Model
from treecompile.model.words import listed, shown
from treecompile.notices import counted

TOLERANCE = 1e-9
"""For probabilities and an ensemble's totals. All else must be equal."""
_MOST_SHOWN = 5
_ORDER = ("label", "rule", "probabilities", "totals", "explanation", "classes")


class Difference(NamedTuple):
    place: str
    row: dict[str, Any]
    expected: dict[str, Any]
    found: dict[str, Any]


@dataclass
class Verification:
    """True if the file agrees with the model. `str()` gives the report."""

    file: str
    rules: int
    """The model's rules, or an ensemble's leaves."""
    is_ensemble: bool = False
    rules_covered: int = 0
    boundaries: int = 0
    witness_rows: int = 0
    data_rows: int | None = None
    compared: list[str] = field(default_factory=list)
    n_different: int = 0
    differences: list[Difference] = field(default_factory=list)
    """The first few."""
    failure: str | None = None
    """Why the file could not be run."""

    @property
    def ok(self) -> bool:
        return not self.n_different and not self.failure

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        advice = "If the file is stale, write it again with `treecompile compile`."
        if self.failure:
            return f"{self.file} does not match the model: {self.failure}.\n{advice}"
        rows = counted(self.witness_rows, "witness row")
        if self.data_rows is not None:
            rows += f" and {counted(self.data_rows, 'row')} of data"
        if self.n_different:
            title = f"{self.file} differs from the model on {self.n_different:,} of {rows}."
            return "\n\n".join([title, *map(_described, self.differences), advice])
        leaves = counted(self.rules, *(("leaf", "leaves") if self.is_ensemble else ("rule",)))
        unreachable = " (no row can reach the rest)" * (self.rules_covered < self.rules)
        return (
            f"{self.file} agrees with the model on {rows}.\n"
            f"Covered: {self.rules_covered:,} of {leaves}{unreachable}, and "
            f"{counted(self.boundaries, 'boundary', 'boundaries')} from each side.\n"
            f"Compared: {listed(self.compared, 'and')}."
        )

    def compare(
        self, model: Model, table: Table, found: Answers, rows: Sequence[Row] | None = None
    ) -> None:
        """Take in the answers for witness `rows`, or else for the next rows of the user's data."""
        self.compared = [key for key in _ORDER if key in found]
        expected = {key: _expected(model, table, key) for key in self.compared}
        wrong = {key: _unequal(key, expected[key], found[key]) for key in self.compared}
        # Rows with a wrong label come first.
        different = list(dict.fromkeys(at for rows_at in wrong.values() for at in sorted(rows_at)))
        self.n_different += len(different)
        if first := different[: _MOST_SHOWN - len(self.differences)]:
            values = rows or to_rows(model.columns, table)
            names = [column.name for column in model.columns]
        for at in first:
            keys = [key for key in self.compared if key in _ORDER[:2]]
            keys += [key for key in self.compared if key not in keys and at in wrong[key]][:1]
            place = "Witness row" if rows else f"Data row {(self.data_rows or 0) + at + 1:,}"
            both = ({key: answers[key][at] for key in keys} for answers in (expected, found))
            row = dict(zip(names, values[at], strict=True))
            self.differences.append(Difference(place, row, *both))
        if rows:
            self.witness_rows += table.n_rows
        else:
            self.data_rows = (self.data_rows or 0) + table.n_rows


def _expected(model: Model, table: Table, key: str) -> Sequence[Any]:
    if key == "explanation":
        return model.interpreter.explain(table)
    if key == "classes":
        return [list(model.classes)] * table.n_rows
    answers = model.interpreter.answer(table)
    if key == "label":
        return [model.classes[place] for place in answers.labels.tolist()]
    return list(getattr(answers, "rules" if key == "rule" else key).tolist())


def _unequal(key: str, expected: Sequence[Any], found: Sequence[Any]) -> set[int]:
    if key not in ("probabilities", "totals"):
        return {
            at for at, pair in enumerate(zip(expected, found, strict=True)) if pair[0] != pair[1]
        }
    try:
        ours, theirs = np.array(expected, np.float64), np.array(found, np.float64)
    except (TypeError, ValueError):
        return set(range(len(expected)))
    if ours.shape != theirs.shape:
        return set(range(len(expected)))
    close = np.isclose(theirs, ours, rtol=TOLERANCE, atol=TOLERANCE).all(axis=1)
    return set(np.flatnonzero(~close).tolist())


def _described(difference: Difference) -> str:
    def word(value: object) -> str:
        if isinstance(value, str | int | float):
            return shown(value)
        return "null" if value is None else str(value)

    def words(values: dict[str, Any], joint: str) -> str:
        return ", ".join(f"{name}{joint}{word(value)}" for name, value in values.items())

    return (
        f"{difference.place}: {words(difference.row, ' = ')}\n"
        f"  model: {words(difference.expected, ' ')}\n"
        f"  file:  {words(difference.found, ' ')}"
    )
