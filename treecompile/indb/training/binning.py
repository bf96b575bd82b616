"""The bins of some rows' columns, and SQL for the bin of each cell."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property

import numpy as np
import pandas as pd

from treecompile.indb.training.numbers import Measured, bin_sql, survey_numbers
from treecompile.indb.training.rows import Rows, is_presence
from treecompile.learn.binning.bins import Bins, codes_of, lay_out
from treecompile.learn.binning.cells import Array, describe

_MOST_CODED = 32
"""So few categories are quicker turned to codes than grouped as text."""


class Binning:
    """It suits the rows that it is made from, and any part of them. They are surveyed on demand."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self._schema, self._reader = rows, rows.schema, rows.reader
        self.is_applied = False
        """Whether the cells hold their bins already, but for those of worded columns."""

    @cached_property
    def numbers(self) -> dict[int, Measured]:
        columns = [at for at, column in enumerate(self._schema) if column.kind == "number"]
        return survey_numbers(self.rows, columns)

    @cached_property
    def bins(self) -> Bins:
        spans = [
            (self.numbers[at].low, self.numbers[at].high)
            if column.kind == "number"
            else (codes_of(column),) * 2
            for at, column in enumerate(self._schema)
        ]
        return lay_out(describe(self._schema), spans, 0)

    @contextmanager
    def applied(self, rows: Rows, names: Sequence[str]) -> Iterator[tuple[Rows, "Binning"]]:
        """The rows with these `names`, and already binned if the engine may hold them so."""
        cells = [
            f"x{at}" if self.is_worded(at) else f"CAST({self._bin(at)} AS SMALLINT) AS x{at}"
            for at in range(len(self._schema))
        ]
        with rows.kept(names, cells) as kept:
            binning = copy(self)
            binning.is_applied = kept is not rows
            yield kept, binning

    def is_worded(self, at: int) -> bool:
        """Whether the engine groups by the text itself."""
        column = self._schema[at]
        is_short = len(column.categories) <= _MOST_CODED and not column.spellings
        return bool(column.categories) and not (is_short and self._reader.engine.position)

    def bin_sql(self, at: int) -> str:
        """Among the bins of all columns. A word's code is added to this afterwards."""
        start = self.bins.columns["first_bin"][at]
        if self.is_worded(at):
            return str(start)
        return f"{start} + {f'CAST(x{at} AS INTEGER)' if self.is_applied else self._bin(at)}"

    @cached_property
    def vocabulary(self) -> tuple[pd.MultiIndex, Array]:
        """Each (column's first bin, word) that the survey saw, and its code."""
        starts = self.bins.columns["first_bin"].tolist()
        codes = {
            (start, word): code
            for start, column in zip(starts, self._schema, strict=True)
            if column.categories
            for word, code in column.codes().items()
        }
        return pd.MultiIndex.from_tuples(list(codes)), np.array(list(codes.values()))

    def _bin(self, at: int) -> str:
        """Counting from 1. It is 0 for a missing value."""
        column, x = self._schema[at], f"x{at}"
        if column.kind == "number":
            return bin_sql(self._reader, at, self.numbers[at].edges)
        if column.kind == "boolean":
            return f"COALESCE({x} + 1, 0)"
        words = ", ".join(map(self._reader.dialect.text, column.categories))
        # Text that the survey did not see lands in the next column, whose totals then fail.
        code = self._reader.engine.position.format(
            words=words, x=x, absent=len(column.categories) + 1
        )
        return f"CASE WHEN {x} IS NULL THEN 0 ELSE {1 if is_presence(column) else code} END"
