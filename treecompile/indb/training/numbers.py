"""Surveys columns of numbers: their bins' edges, and the values that each bin really holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecompile.indb.reading import Reader, TableChanged, in_batches
from treecompile.indb.training import bin_edges
from treecompile.indb.training.bin_edges import BinEdges
from treecompile.indb.training.rows import Rows
from treecompile.learn.binning.bins import MAX_BINS
from treecompile.learn.binning.cells import Array

_REFINEMENTS = 8


class Measured(NamedTuple):
    """By bin, from the first that is not for missing values. An empty bin has NaN bounds."""

    edges: BinEdges
    rows: Array
    low: Array
    high: Array

    @property
    def is_crowded(self) -> bool:
        return bool(bin_edges.crowded(self.rows, self.low, self.high).any())

    @property
    def may_have_few_values(self) -> bool:
        several = int((self.low < self.high).sum())
        return several > 0 and int(np.count_nonzero(self.rows)) + several <= MAX_BINS

    def occupied(self) -> tuple[Array, Array]:
        """The greatest value of each bin that has any, and its rows."""
        used = self.rows > 0
        return self.high[used], self.rows[used]


def survey_numbers(rows: Rows, columns: Sequence[int]) -> dict[int, Measured]:
    found = _measure(rows, _even_edges(rows, columns))
    for _ in range(_REFINEMENTS):
        found |= _measure(
            rows, {at: bin_edges.refined(*each) for at, each in found.items() if each.is_crowded}
        )
    few = {}
    for at in (at for at, each in found.items() if each.may_have_few_values):
        values = rows.reader.fetch(
            f"SELECT DISTINCT x{at} FROM ({rows.select([at])}) AS c "
            f"WHERE x{at} IS NOT NULL LIMIT {MAX_BINS + 1}"
        )
        if len(values) <= MAX_BINS:
            few[at] = bin_edges.by_value(values[f"x{at}"].tolist())
    found |= _measure(rows, few)
    rows.reader.log_scans("bins")
    return found


def bin_sql(reader: Reader, at: int, edges: BinEdges) -> str:
    return edges.sql(f"x{at}", reader.literal, reader.engine.floor)


def _even_edges(rows: Rows, columns: Sequence[int]) -> dict[int, BinEdges]:
    def ends(batch: Sequence[int], x: str) -> Array:
        listed = ", ".join(
            f"{end}({x.format(f'x{at}')}) AS {end}{at}" for at in batch for end in ("min", "max")
        )
        found = rows.reader.fetch(f"SELECT {listed} FROM ({rows.select(batch)}) AS c")
        return found.astype(float).to_numpy().reshape(-1, 2)

    finite = f"CASE WHEN ABS({{0}}) < {rows.reader.engine.infinity} THEN {{0}} END"
    found = {}
    for batch in in_batches(columns):
        outer = ends(batch, "{0}")
        inner = ends(batch, finite) if np.isinf(outer).any() else outer
        for at, both, (least, greatest) in zip(batch, outer, inner.tolist(), strict=True):
            found[at] = bin_edges.even(least, greatest, sorted(set(both[np.isinf(both)].tolist())))
    return found


def _measure(rows: Rows, edges: dict[int, BinEdges]) -> dict[int, Measured]:
    reader, found = rows.reader, {}
    for batch in in_batches(list(edges)):
        starts = np.cumsum([0, *(edges[at].size + 1 for at in batch)]).tolist()
        bins = [
            f"{start} + {bin_sql(reader, at, edges[at])}"
            for start, at in zip(starts, batch, strict=False)
        ]
        cells = reader.engine.unpivot(
            {"cell": bins, "x": [f"x{at}" for at in batch]}, [], rows.select(batch)
        )
        result = reader.fetch(
            "SELECT cell, COUNT(*) AS n, MIN(x) AS low, MAX(x) AS high "
            f"FROM ({cells}) AS long GROUP BY cell"
        )
        used = result["cell"].to_numpy(np.int64)
        if ((used < 0) | (used >= starts[-1])).any():
            raise TableChanged
        counts, low, high = np.zeros(starts[-1], np.int64), *np.full((2, starts[-1]), np.nan)
        counts[used] = result["n"]
        low[used], high[used] = (result[end].astype(float) + 0.0 for end in ("low", "high"))
        for at, start, stop in zip(batch, starts, starts[1:], strict=False):
            part = slice(start + 1, stop)
            found[at] = Measured(edges[at], counts[part], low[part], high[part])
    return found
