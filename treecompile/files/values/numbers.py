"""Numbers written as text: decimal marks, thousands separators, units and marks for missing."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf, nan, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.files.values.marks import MISSING_MARKS

_UNITS = "$€£¥₹%"
_GAPS = " \u00a0\u202f\u2009'’"
_NOT_PLAIN = re.compile(r"[^0-9eE+\-. ]")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_ACCOUNTING = re.compile(r"\((.+)\)|(.+)-")
_OTHER_MARK = {".": ",", ",": "."}
_GRAMMARS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GAPS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:e[+-]?\d+)?|[{mark}]\d+(?:e[+-]?\d+)?|inf|infinity)",
        re.ASCII | re.IGNORECASE,
    )
    for mark, other in _OTHER_MARK.items()
}
_TO_PLAIN = {mark: str.maketrans(mark, ".", other + _GAPS) for mark, other in _OTHER_MARK.items()}
MARKS_ARE_MISSING = "Read marks such as NA and ? as missing in {}."


@dataclass(frozen=True)
class Notation:
    """What is known about a table's decimal mark, for a column that could be read both ways."""

    mark: str | None = None
    fixed: bool = False
    """The user named the mark, so no column may use the other."""
    point_is_plain: bool = True
    """Whether `1.234` is a fraction when nothing says otherwise; not so between semicolons."""

    @property
    def takes_points(self) -> bool:
        return self.mark == "." or (self.mark is None and self.point_is_plain)


@dataclass
class Parsed:
    numbers: NDArray[np.float64]
    """NaN where a text is missing or a stray."""
    strays: list[int] = field(default_factory=list)
    """Positions of the texts that are not numbers."""
    ambiguous: int | None = None
    """The position of a text such as `1,234`, when nothing tells which mark it holds."""
    mark: str | None = None
    """The decimal mark that was assumed, if any number depends on it."""
    tidied: list[str] = field(default_factory=list)
    """What was done beyond reading plain numbers, as sentences for `Notes`."""


def is_missing_mark(text: str) -> bool:
    return text.strip().casefold() in MISSING_MARKS


def is_number(text: str) -> bool:
    bare = _bare(text)
    return any(grammar.fullmatch(bare) for grammar in _GRAMMARS.values())


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of the unambiguous numbers among these cells use."""
    lead = sum(
        bool(_GRAMMARS["."].fullmatch(bare)) - bool(_GRAMMARS[","].fullmatch(bare))
        for bare in map(_bare, texts)
    )
    return None if lead == 0 else "." if lead > 0 else ","


def parse_numbers(texts: Sequence[str], notation: Notation) -> Parsed:
    """Read one column's distinct texts, all with the same decimal mark."""
    joined = "".join(texts)
    if not _NOT_PLAIN.search(joined) and ("." not in joined or notation.takes_points):
        with suppress(ValueError):
            numbers = np.array([text or "nan" for text in texts], np.float64)
            if not (np.abs(numbers) >= 2**53).any():
                return Parsed(numbers, mark="." if "." in joined else None)
    bare = {at: _bare(text) for at, text in enumerate(texts) if not is_missing_mark(text)}
    mark, ambiguous = _column_mark(bare, notation)
    parsed = Parsed(np.full(len(texts), nan), ambiguous=ambiguous)
    units = [unit for unit in _UNITS if unit in joined]
    for at, text in bare.items():
        mixed_units = len(units) > 1 and any(unit in texts[at] for unit in units)
        if _GRAMMARS[mark].fullmatch(text) and not mixed_units:
            parsed.numbers[at] = _to_float(text.translate(_TO_PLAIN[mark]))
        else:
            parsed.strays.append(at)
    written = "".join(bare.values())
    parsed.mark = mark if "." in written or "," in written else None
    if len(bare) < sum(1 for text in texts if text.strip()):
        parsed.tidied.append(MARKS_ARE_MISSING)
    if mark == "," and "," in written:
        parsed.tidied.append("Read a decimal comma in {}. --decimal overrides that.")
    if any(gap in written for gap in _OTHER_MARK[mark] + _GAPS):
        parsed.tidied.append("Read thousands separators in {}. --decimal overrides that.")
    if any(_ACCOUNTING.fullmatch(texts[at].strip()) for at in bare):
        parsed.tidied.append("Read numbers such as (5) and 5- as negative in {}.")
    if units:
        parsed.tidied.append(f"Read {{}} as numbers, without the {units[0]} sign.")
    return parsed


def _column_mark(bare: dict[int, str], notation: Notation) -> tuple[str, int | None]:
    """The column's own evidence decides, then the rest of the table's."""
    own = None if notation.fixed else decimal_mark(bare.values())
    if mark := own or notation.mark:
        return mark, None
    doubtful = (
        at
        for at, text in bare.items()
        if _EITHER_MARK.fullmatch(text) and ("," in text or not notation.point_is_plain)
    )
    return ".", next(doubtful, None)


def _bare(text: str) -> str:
    """Without its unit, and with a plain minus sign in front."""
    text = text.strip().replace("−", "-")
    if accounting := _ACCOUNTING.fullmatch(text):
        text = "-" + (accounting[1] or accounting[2])
    sign = text[:1] if text[:1] in "+-" else ""
    return sign + text[len(sign) :].strip(_UNITS).strip()


def as_floats(numbers: NDArray[Any]) -> NDArray[np.float64]:
    """Doubles that compare with every threshold as the numbers themselves do.

    A 64-bit integer that no double equals is rounded up: `x <= t` then holds just as for `x`.
    """
    floats = numbers.astype(np.float64, copy=False)
    if numbers.dtype.kind in "iu" and len(floats) and max(floats.max(), -floats.min()) >= 2**53:
        rounded_down = floats.astype(object) < numbers.astype(object)
        floats = np.where(rounded_down, np.nextafter(floats, np.inf), floats)
    return floats


def _to_float(plain: str) -> float:
    """A whole number that no double equals is rounded up, as in `as_floats`."""
    number = float(plain)
    if 2**53 <= abs(number) < 2**64 and plain.lstrip("+-").isdigit() and number < int(plain[-22:]):
        return nextafter(number, inf)
    return number
