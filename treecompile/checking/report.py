"""Compares some code's answers with the interpreter's, and tells the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treecompile.checking.expected import ANSWERS, DETAILS, expected, unequal
from treecompile.checking.rows import Answers, Row
from treecompile.columns.table import Table
from treecompile.model.model import Model
from treecompile.model.words import listed, shown
from treecompile.notices import counted

_MOST_SHOWN = 5
_STALE = "If the file is stale, write it again with `treecompile compile`."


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
    """Why the file could not be run, or the data not be scored."""
    advice: list[str] = field(default_factory=lambda: [_STALE])
    """What to do about a difference."""
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.n_different and not self.failure

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join([self._outcome(), *self.notes])

    def _outcome(self) -> str:
        advice = "\n".join(self.advice)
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
        self, model: Model, table: Table, rows: Sequence[Row], found: Answers, *, is_data: bool
    ) -> None:
        """Take in the answers for witness rows, or for the next rows of the user's data."""
        self.compared = [key for key in (*ANSWERS, *DETAILS) if key in found]
        own = model.interpreter.answer(table)
        ours = {key: expected(model, table, own, key, found[key]) for key in self.compared}
        wrong = {key: unequal(model, key, ours[key], found[key]) for key in self.compared}
        # Rows with a wrong label come first.
        different = list(dict.fromkeys(at for rows_at in wrong.values() for at in sorted(rows_at)))
        self.n_different += len(different)
        names = [column.name for column in model.columns]
        for at in different[: _MOST_SHOWN - len(self.differences)]:
            keys = [key for key in self.compared if key in ANSWERS]
            keys += [key for key in self.compared if key not in keys and at in wrong[key]][:1]
            place = f"Data row {(self.data_rows or 0) + at + 1:,}" if is_data else "Witness row"
            both = ({key: answers[key][at] for key in keys} for answers in (ours, found))
            row = dict(zip(names, rows[at], strict=True))
            self.differences.append(Difference(place, row, *both))
        if is_data:
            self.data_rows = (self.data_rows or 0) + table.n_rows
        else:
            self.witness_rows += table.n_rows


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
