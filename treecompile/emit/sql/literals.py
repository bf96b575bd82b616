"""Names, text and numbers as each SQL engine reads them."""

import re
import struct
from collections.abc import Callable
from decimal import Decimal
from math import ulp

from treecompile.emit.syntax import decimal

_CONTROL = re.compile("([\x00-\x1f\x7f])")
_FLOAT4_WHOLE = 2**24
_DOUBLE_WHOLE = 2**53


def doubled(opening: str, closing: str) -> Callable[[str], str]:
    """Quotes a name by doubling the closing mark inside it."""
    return lambda name: opening + name.replace(closing, closing * 2) + closing


def escaped(mark: str, control: str = "\\x{:02x}") -> Callable[[str], str]:
    """Quotes a name or text with backslashes. `control` writes a control character's code."""

    def quote(text: str) -> str:
        text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
        return mark + _CONTROL.sub(lambda found: control.format(ord(found[0])), text) + mark

    return quote


def spliced(control: str, joint: str = " || ", prefix: str = "") -> Callable[[str], str]:
    """Quotes text where a backslash is plain.

    Control characters are spliced in by code, since editors and git rewrite line ends.
    """
    plain = doubled(prefix + "'", "'")

    def quote(text: str) -> str:
        pieces = [piece for piece in _CONTROL.split(text) if piece] or [""]
        parts = [control.format(ord(p)) if _CONTROL.match(p) else plain(p) for p in pieces]
        return parts[0] if len(parts) == 1 else f"({joint.join(parts)})"

    return quote


def spark_text(text: str) -> str:
    """Spark expands `${name}` even inside a literal."""
    return escaped("'", "\\u{:04x}")(text).replace("${", "$\\{")


def mysql_text(text: str) -> str:
    escapes = {"\\": "\\\\", "'": "''", "\n": "\\n", "\r": "\\r", "\0": "\\0", "\x1a": "\\Z"}
    return "'" + text.translate(str.maketrans(escapes)) + "'"


def mysql_bytes(text: str) -> str:
    """UTF-8 to compare with, whatever the session's character set and backslash mode."""
    if "\\" in text or _CONTROL.search(text):
        return f"X'{text.encode().hex()}'"
    return "_utf8mb4" * (not text.isascii()) + mysql_text(text)


def exact(number: float) -> str:
    """A whole number as an integer, so that 64-bit columns compare exactly."""
    return str(int(number)) if number == int(number) and abs(number) < 2**63 else decimal(number)


def with_exponent(number: float) -> str:
    """A literal that is a double in engines where `0.1` is a decimal."""
    text = decimal(number)
    return text if "e" in text else text.removesuffix(".0") + "e0"


def widening(number: float) -> str:
    """For engines that round a plain literal to float4 when the column is float4."""
    if abs(number) >= _DOUBLE_WHOLE:
        return exact(number)
    plain = exact(number)
    fits = abs(number) <= _FLOAT4_WHOLE and struct.unpack("f", struct.pack("f", number)) == (
        number,
    )
    return plain if fits and len(plain) <= 8 and "e" not in plain else with_exponent(number)


def spark_number(number: float) -> str:
    """Beside an integer, Spark casts a column of text to integers, which drops its fractions."""
    text = widening(number)
    return text if "." in text or "e" in text else f"{text}.0"


def sqlite_double(number: float) -> str:
    """SQLite before 3.47 rounds twice, so it misreads a decimal almost halfway between doubles."""
    text = decimal(number)
    error = abs(Decimal(text) - Decimal(number))
    return text if error <= Decimal(ulp(number)) * Decimal("0.498") else f"{number:.16e}"


def sqlite_number(number: float) -> str:
    """The cast makes SQLite compare numbers that are stored as text as numbers."""
    whole = number == int(number) and abs(number) < _DOUBLE_WHOLE
    return f"CAST({int(number) if whole else sqlite_double(number)} AS REAL)"
