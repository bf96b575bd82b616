"""Names, text and numbers in the ways that several engines share."""

import re
import struct
from collections.abc import Callable

CONTROL = re.compile("([\x00-\x1f\x7f])")
_FLOAT4_WHOLE = 2**24
_DOUBLE_WHOLE = 2**53


def doubled(opening: str, closing: str) -> Callable[[str], str]:
    """Quotes a name by doubling the closing mark inside it."""
    return lambda name: opening + name.replace(closing, closing * 2) + closing


def escaped(mark: str, control: str = "\\x{:02x}") -> Callable[[str], str]:
    """Quotes a name or text with backslashes. `control` writes a control character's code."""

    def quote(text: str) -> str:
        text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
        return mark + CONTROL.sub(lambda found: control.format(ord(found[0])), text) + mark

    return quote


def spliced(control: str, joint: str = " || ", prefix: str = "") -> Callable[[str], str]:
    """Quotes text where a backslash is plain.

    Control characters are spliced in by code, since editors and git rewrite line ends.
    """
    plain = doubled(prefix + "'", "'")

    def quote(text: str) -> str:
        pieces = [piece for piece in CONTROL.split(text) if piece] or [""]
        parts = [control.format(ord(p)) if CONTROL.match(p) else plain(p) for p in pieces]
        return parts[0] if len(parts) == 1 else f"({joint.join(parts)})"

    return quote


def decimal(number: float) -> str:
    """The shortest literal that reads back as this double, and is not an integer's."""
    return repr(float(number)).replace("e+", "e")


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


def fits_a_decimal(number: float) -> bool:
    """Whether a column of 38 digits, 9 of them after the point, holds the literal unrounded."""
    return bool(re.fullmatch(r"-?\d+(\.\d{1,9})?", exact(number)))


QUOTES, BACKTICKS = doubled('"', '"'), doubled("`", "`")
