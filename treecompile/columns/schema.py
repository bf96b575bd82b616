"""What a column is. Imports no numeric library, so that reading a model stays quick."""

from typing import Any, Literal

from msgspec import Struct

Kind = Literal["number", "text", "boolean"]
Label = bool | int | float | str

KINDS: tuple[Kind, ...] = ("number", "text", "boolean")
MAX_CLASSES = 1_000
MISSING, NEW = -1, -2
"""The codes of a cell without a value, and of one that is none of its column's levels."""


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column as training saw it. New data is read by this, never guessed again."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    """Text only: the known values; sorted, unless the column is `ordered`."""
    spellings: dict[str, str] = {}
    """Text only: other spellings that training saw, each with its category, or "" for missing."""
    ordered: bool = False
    """Text only: `categories` stand from lowest to highest, and splits cut that order."""

    @property
    def levels(self) -> tuple[str | bool, ...]:
        """The values that codes 0, 1, 2, ... stand for."""
        return (False, True) if self.kind == "boolean" else self.categories

    def codes(self) -> dict[Any, int]:
        """Of each level, in each spelling. The empty string is missing."""
        codes: dict[Any, int] = {level: code for code, level in enumerate(self.levels)}
        codes[""] = MISSING
        return codes | {text: codes[meant] for text, meant in self.spellings.items()}

    @property
    def blanks(self) -> dict[str, str]:
        """The spellings of missing."""
        return {text: meant for text, meant in self.spellings.items() if not meant}


class Distribution(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a column's values were spread in training, as shares of rows."""

    rows: int
    missing: float = 0.0
    rare: float = 0.0
    """Rows whose category no other row had, which is how often a new one is to be expected."""
    edges: tuple[float, ...] = ()
    """Rounded quantiles."""
    shares: tuple[float, ...] = ()
    """Of the values that are not missing, the share at or below each edge."""

    def __post_init__(self) -> None:
        shares = (self.missing, self.rare, *self.shares)
        if len(self.edges) != len(self.shares) or not 0 <= min(shares) <= max(shares) <= 1:
            raise ValueError("a distribution needs a share from 0 to 1 for each edge")
