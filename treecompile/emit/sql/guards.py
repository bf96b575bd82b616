"""A raw column as a clean cell: one that compares exactly, and is NULL where it is missing."""

import re
from collections.abc import Sequence

from treecompile.columns.schema import Column
from treecompile.columns.stand_ins import may_be_typed, stand_ins
from treecompile.emit.branches import Test
from treecompile.engines.connection import Stored
from treecompile.engines.dialect import Dialect
from treecompile.files.values.marks import MISSING_MARKS

_MARKS = sorted({mark.strip("-") for mark in MISSING_MARKS})
"""Without dashes, two of which a careless tool would take for the start of a comment."""


class Guard:
    """For one column. Where its type is known, as `stored`, only what that type needs is done."""

    def __init__(
        self, dialect: Dialect, column: Column, raw: str, stored: Stored | None = None
    ) -> None:
        self._dialect, self._forms, self._column = dialect, dialect.guards, column
        self._raw, self._stored = stored.cast.format(raw) if stored else raw, stored
        self._is_plain = bool(stored and stored.plain and stored.kind == column.kind)

    def cell(self, tests: Sequence[Test], margin: str | None = None) -> str:
        """Clean enough for these tests. With a `margin` it may take several lines."""
        kind, forms = self._column.kind, self._forms
        held = self._stored.kind if self._stored else kind
        # NaN and '' pass no test for "at most" or for a listed value, and so need no care there.
        sees_missing = any(test.missing or test.operator in ("above", "not_in") for test in tests)
        if kind == "text":
            form = self._text_form(tests, sees_missing)
        elif self._is_plain:
            form = "{x}"
        elif (kind, held) == ("number", "boolean"):
            form = forms.stored_number
        elif kind == "boolean" and held != kind and kind not in forms.refusals:
            form = f"CAST(NULLIF({forms.exact_text}, '') AS BOOLEAN)"
        elif kind == "number":
            form = forms.without_nan if sees_missing and forms.without_nan else forms.number
        else:
            form = forms.boolean
        return self._filled(form, margin)

    def refusal(self, margin: str | None = None) -> str | None:
        """A condition that raises an error at a value of the wrong type, and is otherwise false."""
        kind, stored = self._column.kind, self._stored
        is_sure = stored and stored.kind == kind and not self._dialect.loose_types
        form = None if is_sure else self._forms.refusals.get(kind)
        return form and self._filled(form, margin)

    def checked(self, cell: str, margin: str | None = None, number: str = "{x}") -> str:
        """The cell, after the refusal. `number` is its form for what is plainly a number."""
        if not (refusal := self.refusal(margin and margin + "  ")):
            return cell
        arms = [f"WHEN {refusal} THEN NULL", f"ELSE {cell}"]
        if self._column.kind == "number" and self._forms.is_number:
            arms.insert(0, self._filled(f"WHEN {self._forms.is_number} THEN {number}", None))
        if margin is None:
            return f"CASE {' '.join(arms)} END"
        return "".join(["CASE", *(f"\n{margin}  {arm}" for arm in arms), f"\n{margin}END"])

    def _text_form(self, tests: Sequence[Test], sees_missing: bool) -> str:
        dialect, forms = self._dialect, self._forms
        category = dialect.category or dialect.text
        form = "{x}" if self._is_plain else forms.exact_text
        if not (self._stored and self._stored.kind == "text") and may_be_typed(self._column):
            numbers = stand_ins(self._column, {value for test in tests for value in test.values})
            arms = [f"WHEN {dialect.threshold(n)} THEN {category(t)}" for n, t in numbers.items()]
            if sees_missing and forms.stored_nan:
                arms.append(f"WHEN {forms.stored_nan} THEN NULL")
            if arms:
                # Braces in a category stay text when the form is filled.
                listed = "".join(re.sub("[{}]", r"\g<0>\g<0>", arm) + "\n" for arm in arms)
                form = f"CASE ({forms.stored_number})\n{listed}ELSE {form} END"
        return f"NULLIF({form}, {category('')})" if sees_missing else form

    def _filled(self, form: str, margin: str | None) -> str:
        text = self._dialect.text
        marks = ", ".join(map(text, _MARKS)) if "{marks}" in form else ""
        form = form.replace("\n", " " if margin is None else f"\n{margin}  ")
        return form.format(x=self._raw, name=text(self._column.name), marks=marks)


def fits(dialect: Dialect, column: Column, stored: Stored) -> bool:
    """Whether a column of this type can hold the model's values."""
    if stored.kind == "text":
        return column.kind != "number" or "number" in dialect.guards.refusals
    if stored.kind in ("number", "boolean"):
        return column.kind != "text" or may_be_typed(column)
    return column.kind == "text" or (stored.kind == "other" and dialect.loose_types)
