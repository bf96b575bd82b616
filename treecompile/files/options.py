"""Overrides for everything that the reader would otherwise work out from a file."""

from dataclasses import dataclass
from typing import Literal, get_args

from treecompile.errors import TreecompileError
from treecompile.options import option

Spelling = Literal["merge", "keep-case", "exact"]

_HEADING = "Reading DATA"


@dataclass(kw_only=True)
class ReadOptions:
    encoding: str | None = option(
        None, _HEADING, "The file's encoding, such as cp1252, if not UTF.", "NAME"
    )
    sheet: str | int | None = option(
        None, _HEADING, "A workbook's sheet, by name or number.", "NAME", typed_as=str
    )
    separator: str | None = option(
        None, _HEADING, "What divides the cells: , ; | tab or space.", "CHAR"
    )
    decimal: str | None = option(None, _HEADING, "The decimal mark: . or ,", "CHAR")
    header_row: int | None = option(None, _HEADING, "The row that holds the column names.", "N")
    no_header: bool = option(False, _HEADING, "The file has no column names: use x0, x1, ...")
    spelling: Spelling | None = option(
        None, _HEADING, "What to do with values that differ only in letter case or spaces."
    )
    strays: Literal["missing"] | None = option(
        None, _HEADING, "Read words among numbers as missing values."
    )

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(
                self.separator, self.separator
            )
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise TreecompileError("--separator takes one character, such as ';', or tab or space.")
        if self.decimal not in (None, ".", ","):
            raise TreecompileError("--decimal takes '.' or ','.")
        if self.header_row is not None and self.header_row < 1:
            raise TreecompileError("--header-row counts from 1.")
        if self.header_row and self.no_header:
            raise TreecompileError("Pass either --header-row or --no-header.")
        if self.spelling not in (None, *get_args(Spelling)):
            raise TreecompileError("--spelling takes merge, keep-case or exact.")
        if self.strays not in (None, "missing"):
            raise TreecompileError("--strays takes the word missing.")


@dataclass(kw_only=True)
class TableOptions(ReadOptions):
    """For the commands that also work where the rows are."""

    table: str | None = option(None, _HEADING, "The table to read, if DATA is a database.", "NAME")
