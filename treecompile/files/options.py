"""Overrides for everything that the reader would otherwise work out from a file."""

from dataclasses import dataclass
from typing import Literal, get_args

from treecompile.errors import TreecompileError

Spelling = Literal["merge", "keep-case", "exact"]


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    sheet: str | int | None = None
    """A sheet's name, or its position counted from 1."""
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """The row that holds the column names, counted from 1."""
    spelling: Spelling | None = None
    """What to do with values that differ only in letter case, spaces or the form of accents."""

    def __post_init__(self) -> None:
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise TreecompileError("--separator takes one character, such as ';', or the word tab.")
        if self.decimal not in (None, ".", ","):
            raise TreecompileError("--decimal takes '.' or ','.")
        if self.header_row is not None and self.header_row < 1:
            raise TreecompileError("--header-row counts from 1.")
        if self.spelling not in (None, *get_args(Spelling)):
            raise TreecompileError("--spelling takes merge, keep-case or exact.")
