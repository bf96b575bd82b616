"""How a column's training values were spread, kept so that drift can be told later."""

from collections.abc import Sequence
from decimal import Decimal
from math import floor, isfinite, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.schema import MISSING, NEW, Column, Distribution
from treecompile.columns.table import Values
from treecompile.kernels import in_parallel

_QUANTILES = np.array([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99])
_FEWEST_ROWS = 5
"""On either side of an edge, so that none is one row's own."""
_BLOCK_ROWS = 65_536


def edges_of(values: NDArray[Any], rows: NDArray[Any]) -> tuple[float, ...]:
    """Rounded quantiles, given rising values and the rows of each.

    Each ends in a 5 that few values will have, so that how they are stored plays no part.
    """
    if not len(values):
        return ()
    below = rows.cumsum()
    ranks = np.clip(_QUANTILES * below[-1], _FEWEST_ROWS, max(below[-1] - _FEWEST_ROWS, 0))
    found = sorted({x for x in values[below.searchsorted(ranks)].tolist() if abs(x) < 1e300})
    gaps, is_whole = np.diff(found).tolist(), not (np.modf(values)[0]).any()
    edges = set()
    for at, quantile in enumerate(found):
        gap = min(gaps[max(at - 1, 0) : at + 1], default=abs(quantile) or 1)
        power = max(floor(log10(gap) - 0.3), 0 if is_whole else -300)
        if isfinite(steps := quantile / 10.0**power):
            rounded, half = (
                Decimal(round(steps)).scaleb(power),
                Decimal(5).scaleb(min(power, 0) - 1),
            )
            edges.add(float(rounded + half))
            # Training may have had nothing below its commonest low value.
            if quantile == values[0]:
                edges.add(float(rounded - half))
    return tuple(sorted(edges))


def count_cells(values: Values, edges: Sequence[float]) -> NDArray[np.int64]:
    """The cells that are missing, that are a new category, and that are at most each edge."""
    counts, data = np.zeros(2 + len(edges), np.int64), values.data
    if values.column.kind != "number":
        counts[:] = np.count_nonzero(data == MISSING), np.count_nonzero(data == NEW)
        return counts
    for start in range(0, len(data), _BLOCK_ROWS):
        block = np.ascontiguousarray(data[start : start + _BLOCK_ROWS], np.float64)
        counts[0] += np.count_nonzero(np.isnan(block))
        counts[2:] += np.array([np.count_nonzero(block <= edge) for edge in edges], np.int64)
    return counts


def distribution_of(
    rows: int, edges: tuple[float, ...], counts: NDArray[np.int64], rare: float
) -> Distribution:
    """`counts` are those of `count_cells`."""
    missing, _, *at_most = counts.tolist()
    shares = tuple(round(count / max(rows - missing, 1), 5) for count in at_most)
    return Distribution(rows, round(missing / rows, 5), round(rare, 5), edges, shares)


def distributions_in_memory(
    features: Sequence[Values], used: Sequence[Column], rows: NDArray[Any], for_edges: NDArray[Any]
) -> dict[str, Distribution]:
    """Of these rows. The edges come from those of them at the positions `for_edges`."""

    def describe(values: Values) -> Distribution:
        column, data = values.column, values.data[rows]
        edges, seen_once = tuple[float, ...](), 0
        if column.kind == "number":
            some = data[for_edges].astype(np.float64)
            edges = edges_of(*np.unique(some[~np.isnan(some)], return_counts=True))
        elif column.categories:
            seen_once = int((np.bincount(data + np.intp(1))[1:] == 1).sum())
        counts = count_cells(Values(column, data), edges)
        return distribution_of(len(data), edges, counts, seen_once / len(data))

    by_name = {values.column.name: values for values in features}
    chosen = [by_name[column.name] for column in used if column.name in by_name]
    found = in_parallel(describe, chosen) if len(rows) > _BLOCK_ROWS else map(describe, chosen)
    return {values.column.name: each for values, each in zip(chosen, found, strict=True)}
