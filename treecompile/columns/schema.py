"""What a column is. Imports no numeric library, so that reading a model stays quick."""

from typing import Literal

from msgspec import Struct

Kind = Literal["number", "text", "boolean"]
Label = bool | int | float | str

MAX_CLASSES = 1_000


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
