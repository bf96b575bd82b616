"""Reads the columns that play a part beside the predictors: amounts, times and groups."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.features import read_numbers
from treecompile.columns.inference.times import date_format, seconds
from treecompile.columns.policy import demands
from treecompile.columns.schema import MISSING
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells, as_categorical, as_text
from treecompile.files.values.numbers import is_missing_mark, is_number, parse_numbers
from treecompile.files.values.unpacking import unpack

Floats = NDArray[np.float64]


def read_amounts(series: pd.Series[Any], source: Source, demand: demands.Demand) -> Floats:
    """Weights, or the numbers to predict."""
    (numbers,) = unpack([series], [False], source)
    if isinstance(numbers, Cells):
        numbers = read_numbers(series, numbers, source, demand.problem)
    check_demand(series, numbers, source, demand)
    return numbers.astype(np.float64, copy=False)


def read_times(series: pd.Series[Any], source: Source, form: str | None = None) -> Floats:
    """Dates become seconds. `form` is their format, if these rows are only some of them."""
    if series.dtype.kind in "mM":
        epoch = pd.Timestamp(0, unit="s", tz="UTC")
        spans = series if series.dtype.kind == "m" else pd.to_datetime(series, utc=True) - epoch
        times = spans.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    elif not isinstance(cells := unpack([series], [False], source)[0], Cells):
        times = cells
    elif form := form or time_format(str(series.name), cells.texts):
        times = cells.numbers(seconds(cells.texts, form))
    else:
        times = read_numbers(series, cells, source, demands.TIME.problem)
    check_demand(series, times, source, demands.TIME)
    return np.asarray(times, np.float64)


def time_format(name: str, texts: list[str]) -> str | None:
    """None if they are numbers."""
    some = [text for text in texts[:100] if not is_missing_mark(text)]
    return None if 2 * sum(map(is_number, some)) >= len(some) else date_format(name, texts)


def read_groups(series: pd.Series[Any], source: Source) -> NDArray[np.intp]:
    """Numbered in the order of their values, so that the order of rows plays no part."""
    (cells,) = unpack([series], [False], source)
    if not isinstance(cells, Cells):
        return pd.factorize(cells, sort=True)[0]
    parsed = parse_numbers(cells.texts, source.notation)
    texts = np.array([text.strip() or None for text in cells.texts], object)
    are_exact = not parsed.strays and not (np.abs(parsed.numbers) >= 2**53).any()
    codes = pd.factorize(parsed.numbers if are_exact else texts, sort=True)[0]
    return np.asarray(np.append(codes, MISSING)[cells.codes])


def ordered_levels(series: pd.Series[Any]) -> list[str] | None:
    dtype = as_categorical(series).dtype
    is_ordered = isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    return list(map(as_text, dtype.categories)) if is_ordered else None  # type: ignore[union-attr]


def check_demand(
    series: pd.Series[Any], numbers: NDArray[Any], source: Source, demand: demands.Demand
) -> None:
    # As NumPy's doubles, the limits are not rounded to a column's narrower type.
    wrong = (numbers < np.float64(demand.least)) | (numbers > np.float64(demand.most))
    if not demand.may_be_empty:
        wrong |= np.isnan(numbers)
    if wrong.any():
        raise source.row_error(series, int(wrong.argmax()), demand.problem)
