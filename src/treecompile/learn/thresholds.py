"""Spells a threshold as a short decimal that no value of its column is likely to equal."""

import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from math import inf, nextafter

import numpy as np

from treecompile.learn.columns import Array

_MOST_PLACES = 6
_HUGE = 1e38
_EXACT = Context(prec=60)
_HALF = Decimal("0.5")


def decimal_places(values: Array) -> int | None:
    """How finely a column is written, from some of its values. None if it is continuous."""
    values = values[np.abs(values) < 1e30]
    # A column that passed through single precision has 0.1 as 0.10000000149.
    precision = np.float32 if (values.astype(np.float32) == values).all() else np.float64
    for places in range(_MOST_PLACES + 1):
        on_grid = values.round(places).astype(precision) == values
        # Whole numbers must all be whole; on a finer grid, a few strays do not set the scale.
        if on_grid.sum() >= len(values) * (0.95 if places else 1):
            return places
    return None


def short_threshold(below: float, above: float, places: int | None) -> float:
    """A number at least `below` and less than `above`, near the middle."""
    # Beside an infinity, every number that a table can sensibly hold falls on the other side.
    if above == inf:
        return max(below, _HUGE)
    if below == -inf:
        return -_HUGE if above > -_HUGE else -sys.float_info.max
    low, high = Decimal(repr(below)), Decimal(repr(above))
    width = _EXACT.subtract(high, low)
    middle = _EXACT.fma(width, _HALF, low)
    if places == 0 and width >= 1:
        choice = _roundest(middle, width / 4, finest=0)
    elif places:
        step = Decimal(1).scaleb(-places)
        # Rounding to half steps undoes the error that single precision put into the two ends.
        halves = (2 * middle / step).to_integral_value()
        choice = ((halves / 2).to_integral_value(ROUND_CEILING) - _HALF) * step
    else:
        choice = low
    if places != 0 and not low + width / 8 <= choice <= high - width / 8:
        choice = _roundest(middle, width / 4, finest=None)
    for threshold in (float(choice), float(middle)):
        if below <= threshold < above and (places == 0 or threshold > below):
            return threshold + 0.0
    return nextafter(above, -inf)


def _roundest(middle: Decimal, reach: Decimal, finest: int | None) -> Decimal:
    """The number with fewest digits within `reach` of `middle`."""
    power = reach.adjusted() + 2
    while finest is None or power > finest:
        nearest = middle.scaleb(-power, _EXACT).to_integral_value().scaleb(power, _EXACT)
        if abs(_EXACT.subtract(nearest, middle)) <= reach:
            return nearest
        power -= 1
    return middle.to_integral_value(ROUND_FLOOR)
