"""Surveys columns of numbers: a ruler for each, and the values that its bins really hold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecompile.indb import rulers
from treecompile.indb.reading import Reader, TableChanged, in_batches
from treecompile.learn.binning.bins import MAX_BINS
from treecompile.learn.binning.cells import Array

_REFINEMENTS = 8


class Measured(NamedTuple):
    """By bin, from the first that is not for missing values. An empty bin has NaN bounds."""

    ruler: rulers.Ruler
    rows: Array
    low: Array
    high: Array

    @property
    def is_crowded(self) -> bool:
        return bool(rulers.crowded(self.rows, self.low, self.high).any())

    @property
    def may_have_few_values(self) -> bool:
        several = int((self.low < self.high).sum())
        return several > 0 and int(np.count_nonzero(self.rows)) + several <= MAX_BINS

    def occupied(self) -> tuple[Array, Array, Array]:
        used = self.rows > 0
        return self.rows[used], self.low[used], self.high[used]


def survey_numbers(reader: Reader, names: Sequence[str]) -> dict[str, Measured]:
    """Columns without a value are left out."""
    found = _measure(reader, _first_rulers(reader, names))
    for _ in range(_REFINEMENTS):
        crowded = {name: each for name, each in found.items() if each.is_crowded}
        found |= _measure(reader, {n: rulers.refined(*m) for n, m in crowded.items()})
    few = {}
    for name in (name for name, each in found.items() if each.may_have_few_values):
        cells = reader.select({"x": reader.cell(name, "number")})
        query = f"SELECT DISTINCT x FROM ({cells}) AS c WHERE x IS NOT NULL LIMIT {MAX_BINS + 1}"
        if len(values := reader.fetch(query)["x"].tolist()) <= MAX_BINS:
            few[name] = rulers.by_value(values)
    return found | _measure(reader, few)


def _cells(reader: Reader, names: Sequence[str]) -> str:
    return reader.select({f"x{at}": reader.cell(name, "number") for at, name in enumerate(names)})


def _first_rulers(reader: Reader, names: Sequence[str]) -> dict[str, rulers.Ruler]:
    def ends(batch: Sequence[str], x: str) -> Array:
        listed = ", ".join(
            f"{end}({x.format(f'x{at}')}) AS {end}{at}"
            for at in range(len(batch))
            for end in ("min", "max")
        )
        found = reader.fetch(f"SELECT {listed} FROM ({_cells(reader, batch)}) AS c")
        return found.astype(float).to_numpy().reshape(-1, 2)

    finite = f"CASE WHEN ABS({{0}}) < {reader.engine.infinity} THEN {{0}} END"
    found = {}
    for batch in in_batches(names):
        outer = ends(batch, "{0}")
        inner = ends(batch, finite) if np.isinf(outer).any() else outer
        for name, both, (least, greatest) in zip(batch, outer, inner.tolist(), strict=True):
            if not np.isnan(both[0]):
                found[name] = rulers.even(
                    least, greatest, sorted(set(both[np.isinf(both)].tolist()))
                )
    return found


def _measure(reader: Reader, by_name: dict[str, rulers.Ruler]) -> dict[str, Measured]:
    found = {}
    for batch in in_batches(list(by_name)):
        starts = np.cumsum([0, *(by_name[name].size + 1 for name in batch)]).tolist()
        values = [f"x{at}" for at in range(len(batch))]
        bins = [
            f"{start} + {reader.bin_of(x, by_name[name])}"
            for start, x, name in zip(starts, values, batch, strict=False)
        ]
        cells = reader.engine.unpivot(
            {"cell": bins, "x": values},
            [],
            f"SELECT * FROM {reader.fenced(_cells(reader, batch))} AS c",
        )
        result = reader.fetch(
            "SELECT cell, COUNT(*) AS n, MIN(x) AS low, MAX(x) AS high "
            f"FROM ({cells}) AS long GROUP BY cell"
        )
        at = result["cell"].to_numpy(np.int64)
        if len(at) == 0 or at.min() < 0 or at.max() >= starts[-1]:
            raise TableChanged
        rows, low, high = np.zeros(starts[-1], np.int64), *np.full((2, starts[-1]), np.nan)
        rows[at] = result["n"]
        low[at], high[at] = (result[end].astype(float) + 0.0 for end in ("low", "high"))
        for name, start, stop in zip(batch, starts, starts[1:], strict=False):
            part = slice(start + 1, stop)
            found[name] = Measured(by_name[name], rows[part], low[part], high[part])
    return found
