"""Dates and times written as text: recognising them, and reading them as numbers."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.files.values.numbers import is_missing_mark

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\s*(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d[-.]\d\d[-.]\d\d|\d\d?\.?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    r"(?:[T ,]+\d\d?:\d\d.*)?\s*",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"\s*\d{4}")
_SHORT_FORMS = ("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%b-%Y", "%b %Y", "%m/%Y")
"""Those that pandas does not guess."""


def are_dates(texts: Sequence[str]) -> bool:
    """Whether nine in ten of the distinct values are."""
    others_allowed, found = len(texts) // 10, False
    for text in texts:
        if _DATE.fullmatch(text):
            found = True
        elif not is_missing_mark(text):
            others_allowed -= 1
            if others_allowed < 0:
                return False
    return found


def date_format(name: str, texts: Sequence[str]) -> str:
    """The one format that reads most of a column's distinct texts."""
    first = next((text.strip() for text in texts if not is_missing_mark(text)), "")
    if _YEAR_FIRST.match(first):
        return "ISO8601"
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(first, dayfirst=day) for day in (True, False)]
    readings = {form: seconds(texts, form) for form in (*guesses, *_SHORT_FORMS) if form}
    unread = {form: np.isnan(found).sum() for form, found in readings.items()}
    best, *rivals = (form for form in readings if unread[form] == min(unread.values()))
    if any((readings[form].argsort() != readings[best].argsort()).any() for form in rivals):
        raise TreecompileError(
            f"Column {quoted(name)} holds dates such as {quoted(first)}, which could start with "
            "the day or with the month. Write them year first, as in 2024-03-05."
        )
    return best


def seconds(texts: Sequence[str], form: str) -> NDArray[np.float64]:
    """Since 1970, or NaN for what is no date."""
    moments = pd.to_datetime([t.strip() for t in texts], format=form, errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp(0, unit="s", tz="UTC")).total_seconds(), np.float64)
