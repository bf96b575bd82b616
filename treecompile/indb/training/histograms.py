"""Has the engine add up rows by (node, column, bin, output), for many nodes in one scan."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column
from treecompile.columns.table import MISSING
from treecompile.indb.reading import TableChanged, in_batches
from treecompile.indb.training.routes import slot_sql
from treecompile.indb.training.rows import Rows, is_presence
from treecompile.learn.binning.bins import Bins, codes_of, lay_out
from treecompile.learn.binning.cells import Array, describe
from treecompile.learn.growth.node_arrays import NodeArrays

MOST_CELLS = 3_000_000
"""In one query's histograms."""
_MOST_CODED = 32
"""So few categories are quicker turned to codes than grouped as text."""


class Place(NamedTuple):
    """A node of one of several trees."""

    tree: int
    node: int


class Part(NamedTuple):
    """The rows that a tree takes: all of them, one fold, or all but one fold."""

    fold: int | None = None
    inside: bool = False


def bins_of(rows: Rows) -> Bins:
    numbers = rows.table.numbers
    spans = [
        (numbers[column.name].low, numbers[column.name].high)
        if column.kind == "number"
        else (codes_of(column),) * 2
        for column in rows.schema
    ]
    return lay_out(describe(rows.schema), spans, 0)


class Histograms:
    def __init__(self, rows: Rows, bins: Bins) -> None:
        self.rows, self.bins, self._reader, self._schema = rows, bins, rows.reader, rows.schema
        # One more than there are, so that a target that was not there before shows up.
        self._outputs = max(rows.encoding.n_classes, 1) + 1
        self._starts = bins.columns["first_bin"].tolist()

    def of_nodes(
        self, trees: Sequence[NodeArrays], parts: Sequence[Part], places: Sequence[Place]
    ) -> Iterator[tuple[Place, Array]]:
        """Each place's sums by bin. No place may lie below another."""
        unused = np.isnan(self.bins.low)
        unused[self._starts] = False
        for batch, sums in self._batches(places, len(unused)):
            for columns in in_batches(range(len(self._schema))):
                self._add_up(trees, parts, batch, columns, sums)
            for place, found in zip(batch, sums, strict=True):
                histogram = np.ascontiguousarray(found[:, :-1]).reshape(len(unused), -1)
                totals = np.add.reduceat(histogram, self._starts)
                if histogram[unused].any() or (totals != trees[place.tree].sums[place.node]).any():
                    raise TableChanged
                yield place, histogram

    def recount(self, trees: Sequence[NodeArrays], parts: Sequence[Part]) -> list[NodeArrays]:
        """Each tree, holding its part of the rows."""
        places = [
            Place(at, leaf) for at, tree in enumerate(trees) for leaf in tree.leaves().tolist()
        ]
        totals = [np.zeros((len(tree.nodes), self.rows.encoding.width), np.int64) for tree in trees]
        for batch, sums in self._batches(places, 1):
            self._add_up(trees, parts, batch, [], sums)
            for place, found in zip(batch, sums[:, 0, :-1], strict=True):
                totals[place.tree][place.node] = found.reshape(-1)
        for tree, sums in zip(trees, totals, strict=True):
            for node in tree.splits()[::-1]:
                sums[node] = sums[tree.children(node)].sum(axis=0)
        return [tree._replace(sums=sums) for tree, sums in zip(trees, totals, strict=True)]

    def _batches(
        self, places: Sequence[Place], n_bins: int
    ) -> Iterator[tuple[Sequence[Place], Array]]:
        """As many places as one query takes, and blank sums by (place, bin, output, lane)."""
        size = max(1, min(MOST_CELLS // (n_bins * self._outputs), self._reader.engine.max_nodes))
        for batch in (places[at : at + size] for at in range(0, len(places), size)):
            yield (
                batch,
                np.zeros((len(batch), n_bins, self._outputs, self.rows.encoding.lanes), np.int64),
            )

    def _add_up(
        self,
        trees: Sequence[NodeArrays],
        parts: Sequence[Part],
        places: Sequence[Place],
        columns: Sequence[int],
        sums: Array,
    ) -> None:
        """Add one query's result to `sums`."""
        _, n_bins, n_outputs, n_lanes = sums.shape
        base, lanes = f"((slot - 1) * {n_bins * n_outputs} + y)", self.rows.lanes
        lists = {
            "cell": [f"{base} + ({self._bin_sql(at)}) * {n_outputs}" for at in columns] or [base]
        }
        texts = [at for at in columns if self._is_worded(self._schema[at])]
        if texts:
            lists["word"] = [f"x{at}" if at in texts else "NULL" for at in columns]
        keys = ", ".join(lists)
        long = self._reader.engine.unpivot(
            lists, lanes, self._routed(trees, parts, places, columns)
        )
        totals = "".join(f", CAST(SUM({lane}) AS BIGINT) AS {lane}" for lane in lanes)
        found = self._reader.fetch(
            f"SELECT {keys}, COUNT(*) AS n{totals} FROM ({long}) AS long GROUP BY {keys}"
        )
        cells, by_cell = found["cell"].to_numpy(np.int64, copy=True), sums.reshape(-1, n_lanes)
        if texts:
            worded = np.flatnonzero(found["word"].notna())
            starts = cells[worded] // n_outputs % n_bins
            known, codes = self._vocabulary
            at = known.get_indexer(pd.MultiIndex.from_arrays([starts, found["word"].iloc[worded]]))
            if (at < 0).any():
                raise TableChanged
            cells[worded] += (codes[at] + 1) * n_outputs
        if len(cells) and (cells.min() < 0 or cells.max() >= len(by_cell)):
            raise TableChanged
        for lane, name in enumerate(["n", *lanes]):
            np.add.at(by_cell[:, lane], cells, found[name].to_numpy(np.int64))
        if sums[:, :, -1].any():
            raise TableChanged

    def _routed(
        self,
        trees: Sequence[NodeArrays],
        parts: Sequence[Part],
        places: Sequence[Place],
        columns: Sequence[int],
    ) -> str:
        """A row, with its slot, output, lanes and cells, for each of the places that it reaches."""
        reader, lanes = self._reader, self.rows.lanes
        kept = ["y", *lanes, *(f"x{at}" for at in columns)]
        read, routes, slots, folds = set(columns), [], [], []
        for at, numbered in groupby(enumerate(places, 1), key=lambda pair: pair[1].tree):
            by_node = {place.node: slot for slot, place in numbered}
            routes.append(
                f"{slot_sql(reader, trees[at], by_node, self._schema, self.bins)} AS s{at}"
            )
            read.update(trees[at].nodes["column"][trees[at].splits()].tolist())
            fold, inside = parts[at]
            if fold is None:
                slots.append(f"s{at}")
            else:
                folds = ["fold"]
                slots.append(
                    f"CASE WHEN fold {'=' if inside else '<>'} {fold} THEN s{at} ELSE 0 END"
                )
        clean = self.rows.select(read, [*lanes, *folds])
        routed = reader.fenced(
            f"SELECT {', '.join([*kept, *folds, *routes])} FROM ({clean}) AS clean"
        )
        copies = reader.engine.unpivot({"slot": slots}, kept, f"SELECT * FROM {routed} AS routed")
        return f"SELECT * FROM ({copies}) AS copies WHERE slot > 0"

    def _is_worded(self, column: Column) -> bool:
        """Whether the engine groups by the text itself."""
        is_short = len(column.categories) <= _MOST_CODED and not column.spellings
        return bool(column.categories) and not (is_short and self._reader.engine.position)

    def _bin_sql(self, at: int) -> str:
        """Among the bins of all columns. A word is added to this afterwards."""
        column, start, x = self._schema[at], self._starts[at], f"x{at}"
        if column.kind == "number":
            return f"{start} + {self._reader.bin_of(x, self.rows.table.numbers[column.name].ruler)}"
        if column.kind == "boolean":
            return f"{start} + COALESCE({x} + 1, 0)"
        if self._is_worded(column):
            return str(start)
        words = ", ".join(map(self._reader.dialect.text, column.categories))
        # Text that the survey did not see lands in the next column, whose totals then fail.
        position, unseen = self._reader.engine.position.format(words, x), len(column.categories) + 1
        code = "1" if is_presence(column) else f"COALESCE({position}, {unseen})"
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
