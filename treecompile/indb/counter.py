"""Has the engine count rows by (node, column, bin, class), for many nodes in one scan."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column, Label
from treecompile.columns.table import MISSING
from treecompile.indb.numbers import Measured
from treecompile.indb.reading import Reader, TableChanged, in_batches
from treecompile.indb.routes import cell_names, class_sql, fold_sql, slot_sql
from treecompile.learn.binning import describe, lay_out
from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft

MOST_CELLS = 3_000_000
"""In one query's histograms."""
_MOST_CODED = 32


class Place(NamedTuple):
    """A node of one of several drafts."""

    draft: int
    node: int


class Part(NamedTuple):
    """The rows that a draft takes: all of them, one fold, or all but one fold."""

    fold: int | None = None
    inside: bool = False


class Counter:
    def __init__(
        self,
        reader: Reader,
        schema: list[Column],
        numbers: dict[str, Measured],
        target: Column,
        classes: Sequence[Label],
        n_rows: int,
    ) -> None:
        self.reader, self._schema, self._numbers, self._n_rows = reader, schema, numbers, n_rows
        self._label = class_sql(reader, target, classes)
        # One more than there are, so that a label that was not there before shows up.
        self._width = len(classes) + 1
        spans = [
            (numbers[column.name].low, numbers[column.name].high)
            if column.kind == "number"
            else (np.arange(len(column.levels), dtype=np.float64),) * 2
            for column in schema
        ]
        self.bins = lay_out(describe(schema), spans, 0)
        self._starts = self.bins.columns["first_bin"].tolist()

    def histograms(
        self, drafts: Sequence[Draft], parts: Sequence[Part], places: Sequence[Place]
    ) -> Iterator[tuple[Place, Array]]:
        """The (bin, class) counts of each place. No place may lie below another."""
        n_bins = len(self.bins.low)
        unused = np.isnan(self.bins.low)
        unused[self._starts] = False
        for batch in self._batches(places, MOST_CELLS // (n_bins * self._width)):
            counts = np.zeros((len(batch), n_bins, self._width), np.int64)
            for columns in in_batches(range(len(self._schema))):
                self._count(drafts, parts, batch, columns, counts)
            for place, histogram in zip(batch, counts[:, :, :-1], strict=True):
                totals = np.add.reduceat(histogram, self._starts)
                if (
                    histogram[unused].any()
                    or (totals != drafts[place.draft].counts[place.node]).any()
                ):
                    raise TableChanged
                yield place, np.ascontiguousarray(histogram)

    def recount(self, drafts: Sequence[Draft], parts: Sequence[Part]) -> list[Array]:
        """Each draft's rows by (node, class)."""
        places = [
            Place(at, leaf) for at, draft in enumerate(drafts) for leaf in draft.leaves().tolist()
        ]
        totals = [np.zeros_like(draft.counts) for draft in drafts]
        for batch in self._batches(places, MOST_CELLS // self._width):
            counts = np.zeros((len(batch), 1, self._width), np.int64)
            self._count(drafts, parts, batch, [], counts)
            for place, found in zip(batch, counts[:, 0, :-1], strict=True):
                totals[place.draft][place.node] = found
        for draft, counts in zip(drafts, totals, strict=True):
            for node in draft.splits()[::-1]:
                counts[node] = counts[draft.children(node)].sum(axis=0)
        return totals

    def _batches(self, places: Sequence[Place], most: int) -> Iterator[Sequence[Place]]:
        size = max(1, min(most, self.reader.engine.max_nodes))
        return (places[at : at + size] for at in range(0, len(places), size))

    @cached_property
    def _fold(self) -> str:
        return fold_sql(self.reader, self._schema, self._label, self._n_rows)

    def _count(
        self,
        drafts: Sequence[Draft],
        parts: Sequence[Part],
        places: Sequence[Place],
        columns: Sequence[int],
        counts: Array,
    ) -> None:
        """Add one query's result to `counts`, by (place, bin, class)."""
        rows = self._rows_sql(drafts, parts, places, columns)
        base = f"((slot - 1) * {counts.shape[1] * self._width} + y)"
        lists = {
            "cell": [f"{base} + ({self._bin_sql(at)}) * {self._width}" for at in columns] or [base]
        }
        texts = [at for at in columns if self._is_worded(self._schema[at])]
        if texts:
            lists["word"] = [f"x{at}" if at in texts else "NULL" for at in columns]
        keys = ", ".join(lists)
        long = self.reader.engine.unpivot(lists, [], rows)
        found = self.reader.fetch(
            f"SELECT {keys}, COUNT(*) AS n FROM ({long}) AS long GROUP BY {keys}"
        )
        cells = found["cell"].to_numpy(np.int64, copy=True)
        if texts:
            worded = np.flatnonzero(found["word"].notna())
            starts = cells[worded] // self._width % counts.shape[1]
            known, codes = self._vocabulary
            at = known.get_indexer(pd.MultiIndex.from_arrays([starts, found["word"].iloc[worded]]))
            if (at < 0).any():
                raise TableChanged
            cells[worded] += (codes[at] + 1) * self._width
        if len(cells) and (cells.min() < 0 or cells.max() >= counts.size):
            raise TableChanged
        np.add.at(counts.reshape(-1), cells, found["n"].to_numpy(np.int64))
        if counts[:, :, -1].any():
            raise TableChanged

    def _rows_sql(
        self,
        drafts: Sequence[Draft],
        parts: Sequence[Part],
        places: Sequence[Place],
        columns: Sequence[int],
    ) -> str:
        """A row, with its slot, class and cells, for each of the places that it reaches."""
        reader, schema, names = self.reader, self._schema, cell_names(self._schema)
        cells, kept = {"y": self._label}, ["y", *(names[at] for at in columns)]
        read, routes, slots = set(columns), [], []
        for at, numbered in groupby(enumerate(places, 1), key=lambda pair: pair[1].draft):
            by_node = {place.node: slot for slot, place in numbered}
            routes.append(f"{slot_sql(reader, drafts[at], by_node, schema, self.bins)} AS s{at}")
            read.update(drafts[at].nodes["column"][drafts[at].splits()].tolist())
            fold, inside = parts[at]
            if fold is None:
                slots.append(f"s{at}")
            else:
                cells["fold"] = self._fold
                slots.append(
                    f"CASE WHEN fold {'=' if inside else '<>'} {fold} THEN s{at} ELSE 0 END"
                )
        listed = ", ".join([*kept, *["fold"] * ("fold" in cells), *routes])
        cells |= {names[at]: reader.cell(schema[at].name, schema[at].kind) for at in sorted(read)}
        routed = reader.fenced(
            f"SELECT {listed} FROM {reader.fenced(reader.select(cells))} AS clean"
        )
        copies = reader.engine.unpivot({"slot": slots}, kept, f"SELECT * FROM {routed} AS routed")
        return f"SELECT * FROM ({copies}) AS copies WHERE slot > 0"

    def _is_worded(self, column: Column) -> bool:
        """Whether the engine groups by the text itself. A short list is quicker turned to codes."""
        is_short = len(column.categories) <= _MOST_CODED and not column.spellings
        return column.kind == "text" and not (is_short and self.reader.engine.position)

    def _bin_sql(self, at: int) -> str:
        """Among the bins of all columns. A word is added to this afterwards."""
        column, start, x = self._schema[at], self._starts[at], f"x{at}"
        if column.kind == "number":
            return f"{start} + {self.reader.bin_of(x, self._numbers[column.name].ruler)}"
        if column.kind == "boolean":
            return f"{start} + COALESCE({x} + 1, 0)"
        if self._is_worded(column):
            return str(start)
        words = ", ".join(map(self.reader.dialect.text, column.categories))
        # Text that the survey did not see lands in the next column, whose totals then fail.
        position = self.reader.engine.position.format(words, x)
        code = f"COALESCE({position}, {len(column.categories) + 1})"
        return f"{start} + CASE WHEN {x} IS NULL THEN 0 ELSE {code} END"

    @cached_property
    def _vocabulary(self) -> tuple[pd.MultiIndex, Array]:
        """Each (column's first bin, word) that the survey saw, and its code."""
        codes: dict[tuple[int, str], int] = {}
        for start, column in zip(self._starts, self._schema, strict=True):
            codes[start, ""] = MISSING
            codes |= {(start, word): code for code, word in enumerate(column.categories)}
            codes |= {
                (start, text): codes[start, meant] for text, meant in column.spellings.items()
            }
        return pd.MultiIndex.from_tuples(list(codes)), np.array(list(codes.values()))
