"""An opened table, whatever it came from."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.files.notes import Notes, quoted
from treecompile.files.values.cells import Cells, as_text
from treecompile.files.values.numbers import Notation, Parsed

BATCH_CELLS = 1_000_000
_NAME_THE_MARK = "Name the decimal mark: --decimal '.' or --decimal ','"


def batch_rows(n_columns: int) -> int:
    return max(BATCH_CELLS // max(n_columns, 1), 16)


def one_ahead(batches: Iterator[Any]) -> Generator[Any, None, None]:
    """Read the next batch while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


@dataclass(frozen=True)
class Request:
    """What the caller knows in advance about the table that it opens."""

    names: tuple[str, ...] = ()
    """Columns that should be there, which helps to find the header."""
    streamed: bool = False
    """Batches of cells just as they came, rather than one frame."""


@dataclass
class Source:
    title: str
    """What messages call it."""
    frames: Iterable[pd.DataFrame]
    """At least one frame, all with the same string names. A file's index numbers its rows."""
    name: str | None = None
    """The table name that SQL reads by default."""
    is_file: bool = False
    """Spelling is tidied in a file; elsewhere text is matched exactly."""
    typed: bool = True
    """Whether the source tells text from numbers, as a CSV file cannot."""
    header_row: int = 0
    """The last line above the data."""
    header: list[str] | None = None
    """The column names as they came, where `frames` has them tidied."""
    notation: Notation = field(default_factory=Notation)
    strays_are_missing: bool = False
    most_classes: int | None = None
    """In reading a target: more numbers than this are amounts, however common a word among them."""
    has_total: bool = False
    """Whether a last row of totals was found, and left out."""
    notes: Notes = field(default_factory=Notes)
    marks: dict[str, str] = field(default_factory=dict)
    """The decimal mark that each column's earlier batches were read with."""

    def cell_error(
        self, series: pd.Series[Any], cells: Cells, positions: list[int], problem: str
    ) -> TreecompileError:
        """An error about the first row that holds one of the texts at these positions."""
        return self.row_error(series, cells.first_row(positions), problem)

    def row_error(self, series: pd.Series[Any], row: int, problem: str) -> TreecompileError:
        text = as_text(series.iloc[row])
        held = f"holds {quoted(text)}" if text else "is empty"
        return TreecompileError(f"{self.place(series, row)} {held}, {problem}")

    def place(self, series: pd.Series[Any], row: int) -> str:
        """`rows.csv, line 7 (data row 6): column "age"`."""
        label = series.index[row]
        if not self.typed:
            where = f"line {label} (data row {label - self.header_row})"
        else:
            where = f"row {label}" if self.is_file else f"row {row + 1} (index {label})"
        return f"{self.title}, {where}: column {quoted(str(series.name))}"

    def notation_of(self, name: str) -> Notation:
        """A column's earlier batches settle what its later ones leave in doubt."""
        return replace(self.notation, mark=self.marks.get(name, self.notation.mark))

    def accept_numbers(self, series: pd.Series[Any], cells: Cells, parsed: Parsed) -> None:
        """Refuse a doubtful decimal mark, and note what was tidied."""
        if parsed.ambiguous is not None:
            problem = "whose mark could stand for decimals or for thousands. " + _NAME_THE_MARK
            raise self.cell_error(series, cells, [parsed.ambiguous], problem)
        if parsed.mark and self.marks.setdefault(str(series.name), parsed.mark) != parsed.mark:
            marked = [at for at, text in enumerate(cells.texts) if "." in text or "," in text]
            problem = (
                "which seems to have another decimal mark than the rows above it. " + _NAME_THE_MARK
            )
            raise self.cell_error(series, cells, marked, problem)
        for sentence in parsed.tidied:
            self.notes.add(sentence, str(series.name))
