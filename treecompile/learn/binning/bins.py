"""Puts each cell in a bin, so that a node's rows can be added up by (column, bin)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column
from treecompile.kernels import in_blocks, in_parallel, kernel
from treecompile.learn.binning.cells import Array, gather
from treecompile.learn.binning.hashing import sample

MAX_BINS = 256
"""In a table too large to give each number a bin of its own."""
SAMPLE_ROWS = 8192
"""Bin edges come from this many rows. A table of no more has a bin for each value."""
_CACHED_CELLS = 200_000
"""In a block of rows that is binned while it stays in the processor's cache."""
_MARKS = 2048
"""Equal steps along a column's range, most of which then hold one edge at most."""
_GUIDE = np.dtype([("origin", "f8"), ("scale", "f8"), ("span", "i8"), ("first", "u1", (_MARKS,))])


class Bins(NamedTuple):
    columns: Array
    low: Array
    """The least and greatest value that each bin can hold. For categories, both are the code."""
    high: Array
    cells: Array
    """The bin of each (row, column)."""


def codes_of(column: Column) -> Array:
    """A column of which only presence is known has no levels, and the one code 0."""
    return np.arange(len(column.levels) or 1, dtype=np.float64)


def lay_out(columns: Array, spans: Sequence[tuple[Array, Array]], n_rows: int) -> Bins:
    """Bins from each column's (lows, highs), with room for the cells of `n_rows` rows."""
    sizes = np.array([len(high) + 1 for _, high in spans], np.int64)
    columns["n_bins"], columns["first_bin"] = sizes, sizes.cumsum() - sizes
    missing = np.array([np.nan])
    low, high = (
        np.concatenate([missing[:0], *(part for span in spans for part in (missing, span[side]))])
        for side in (0, 1)
    )
    narrow = sizes.max(initial=0) <= 2**16
    return Bins(columns, low, high, np.empty((n_rows, len(spans)), "u2" if narrow else "u4"))


def bin_table(columns: Array, schema: Sequence[Column], arrays: list[Array], hashes: Array) -> Bins:
    sampled = sample(hashes, SAMPLE_ROWS)

    def span(position: int) -> tuple[Array, Array]:
        if not columns["categorical"][position]:
            return _number_bins(arrays[position], sampled)
        codes = codes_of(schema[position])
        return codes, codes

    positions = range(len(schema))
    large = len(hashes) > SAMPLE_ROWS
    spans = in_parallel(span, positions) if large else [span(position) for position in positions]
    columns["coarse"] = [low is not high for low, high in spans]
    bins = lay_out(columns, spans, len(hashes))
    guides = _guides(bins)

    def bin_block(block: slice) -> None:
        rows = np.arange(block.start, block.stop, dtype=np.uint32)
        _fill(bins, guides, rows, np.empty(len(rows)), np.empty_like(rows))

    in_blocks(bin_block, len(hashes), max(256, _CACHED_CELLS // max(len(schema), 20)))
    return bins


def _number_bins(numbers: Array, sampled: Array) -> tuple[Array, Array]:
    """A bin for each value where there are few, or else bins of about equal numbers of rows."""
    ordered = _present(numbers[sampled])
    distinct = np.unique(ordered)
    if len(sampled) == len(numbers) <= SAMPLE_ROWS:
        return distinct, distinct
    if len(distinct) <= MAX_BINS:
        distinct = _present(pd.unique(numbers))
        if len(distinct) <= MAX_BINS:
            return distinct, distinct
        ordered = np.sort(np.concatenate([ordered, distinct]))
    edges = ordered[len(ordered) * np.arange(1, MAX_BINS) // MAX_BINS]
    high = np.unique(np.append(edges, np.inf))
    return np.append(-np.inf, np.nextafter(high[:-1], np.inf)), high


def _present(numbers: Array) -> Array:
    ordered = np.sort(numbers).astype(np.float64) + 0.0
    return ordered[: np.searchsorted(ordered, np.nan)]


def _guides(bins: Bins) -> Array:
    """For each column of numbers, a table that nearly finds a value's bin by arithmetic alone."""
    guides = np.zeros(len(bins.columns), _GUIDE)
    guides["span"] = bins.columns["n_bins"] - 1
    if len(bins.cells) <= SAMPLE_ROWS:
        return guides
    for guide, column in zip(guides, bins.columns, strict=True):
        edges = bins.high[column["first_bin"] + 1 : column["first_bin"] + column["n_bins"] - 1]
        if not column["categorical"] and len(edges) > 1 and np.abs(edges).max() < 1e300:
            guide["origin"], guide["scale"] = edges[0], (_MARKS - 1) / max(np.ptp(edges), 1e-300)
            marks = ((edges - guide["origin"]) * guide["scale"]).astype(np.int64)
            guide["first"] = np.searchsorted(marks, np.arange(_MARKS))
            guide["span"] = np.bincount(marks).max() + 1
    return guides


@kernel
def _fill(bins: Bins, guides: Array, rows: Array, values: Array, found: Array) -> None:
    cells = bins.cells[rows[0] :]
    for index in range(len(guides)):
        column, guide = bins.columns[index], guides[index]
        gather(column, rows, values)
        if column["categorical"]:
            for row in range(len(rows)):
                cells[row, index] = np.int64(values[row]) + 1
            continue
        origin, scale, first = guide["origin"], guide["scale"], guide["first"]
        for row in range(len(rows)):
            mark = (values[row] - origin) * scale
            found[row] = first[np.uint32(min(mark if mark > 0 else 0.0, _MARKS - 1.0))]
        # A binary search does the rest, one step for all rows at a time, so that none waits.
        high, last = bins.high[column["first_bin"] :], np.uint32(column["n_bins"] - 1)
        span = guide["span"]
        while span > 1:
            half = np.uint32(span // 2)
            for row in range(len(rows)):
                step = min(np.uint32(found[row] + half), last)
                found[row] += half * (high[step] < values[row])
            span -= span // 2
        for row in range(len(rows)):
            cells[row, index] = (found[row] + 1) * (values[row] == values[row])
