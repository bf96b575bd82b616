"""A CSV file whose encoding and separator are known, read row by row."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from treecompile.errors import TreecompileError
from treecompile.files.text import lines

MAX_CELL_CHARACTERS = 2**24


@dataclass(frozen=True)
class CsvFile:
    path: Path
    title: str
    encoding: str
    separator: str
    padded_quotes: bool
    """Whether spaces may stand between a separator and an opening quote."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its first line."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        # An added empty line ends as a row of its own, unless an open quote swallows it.
        text = chain(lines(self.path, self.encoding, self.title), ["\n"])
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=self.padded_quotes)
        line, row = 1, None
        try:
            row, following = next(reader), reader.line_num + 1
            for later in reader:
                yield line, row
                line, row, following = following, later, reader.line_num + 1
        except csv.Error:
            line, row = (following if row is not None else 1), None
        if row != []:
            raise TreecompileError(
                f"{self.title}, line {line}: a quote is never closed, or a cell is over the limit "
                f"of {MAX_CELL_CHARACTERS:,} characters. Correct that row."
            )
