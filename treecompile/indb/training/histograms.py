"""Has the engine add up rows by (node, column, bin, output), for many nodes in one scan."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from treecompile.indb.reading import TableChanged, in_batches
from treecompile.indb.training.binning import Binning
from treecompile.indb.training.routes import slot_sql
from treecompile.indb.training.rows import Rows
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import NodeArrays

MOST_CELLS = 3_000_000
"""In one query's histograms."""


class Place(NamedTuple):
    """A node of one of several trees."""

    tree: int
    node: int


class Part(NamedTuple):
    """The rows that a tree takes: all of them, one fold, or all but one fold."""

    fold: int | None = None
    inside: bool = False

    @property
    def sql(self) -> str:
        return "1 = 1" if self.fold is None else f"fold {'=' if self.inside else '<>'} {self.fold}"


class Histograms:
    def __init__(self, rows: Rows, binning: Binning) -> None:
        self.rows, self.binning, self._reader = rows, binning, rows.reader
        # One more than there are, so that a target that was not there before shows up.
        self._outputs = max(rows.encoding.n_classes, 1) + 1

    def of_nodes(
        self, trees: Sequence[NodeArrays], parts: Sequence[Part], places: Sequence[Place]
    ) -> Iterator[tuple[Place, Array]]:
        """Each place's sums by bin. No place may lie below another."""
        bins = self.binning.bins
        unused, starts = np.isnan(bins.low), bins.columns["first_bin"]
        unused[starts] = False
        for batch, sums in self._batches(places, len(unused)):
            for columns in in_batches(range(len(self.rows.schema))):
                self._add_up(trees, parts, batch, columns, sums)
            for place, found in zip(batch, sums, strict=True):
                histogram = np.ascontiguousarray(found[:, :-1]).reshape(len(unused), -1)
                totals = np.add.reduceat(histogram, starts)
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
            "cell": [f"{base} + ({self.binning.bin_sql(at)}) * {n_outputs}" for at in columns]
            or [base]
        }
        texts = [at for at in columns if self.binning.is_worded(at)]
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
            known, codes = self.binning.vocabulary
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
        read, routes, takes = set(columns), {}, []
        for at, numbered in groupby(enumerate(places, 1), key=lambda pair: pair[1].tree):
            route = slot_sql(
                self.binning, trees[at], {place.node: slot for slot, place in numbered}
            )
            read.update(trees[at].nodes["column"][trees[at].splits()].tolist())
            takes.append(parts[at].sql)
            route = reader.engine.route.format(f"CASE WHEN {takes[-1]} THEN {route} ELSE 0 END")
            routes[f"s{at}"] = f"{route} AS s{at}"
        folds = ["fold"] * any(part.fold is not None for part in parts)
        routed = reader.fenced(
            f"SELECT {', '.join([*kept, *routes.values()])} "
            f"FROM ({self.rows.select(read, [*lanes, *folds])}) AS clean WHERE {' OR '.join(takes)}"
        )
        copies = reader.engine.unpivot(
            {"slot": list(routes)}, kept, f"SELECT * FROM {routed} AS routed"
        )
        return f"SELECT * FROM ({copies}) AS copies WHERE slot > 0"
