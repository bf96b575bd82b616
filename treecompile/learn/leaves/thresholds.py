"""Spells a threshold as a short decimal that no value of its column is likely to equal."""

import sys
from math import floor, inf, log10, nextafter

import numpy as np

from treecompile.learn.binning.cells import Array

_MOST_PLACES = 6
"""A column written more finely is taken as continuous."""
_HUGE = 1e38
"""About the largest number that single precision holds."""
_GRID_LIMIT = 1e15
"""Above this, a double has no room for a half step."""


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
    middle, reach = below / 2 + above / 2, above / 4 - below / 4
    if places == 0 and reach >= 0.25:
        choice = _roundest(middle, reach)
        choice = choice if choice.is_integer() else float(floor(middle))
    elif places and abs(middle) < _GRID_LIMIT:
        # Rounding to half steps undoes the error that single precision put into the two ends.
        halves = round(2 * middle * 10**places)
        choice = (halves - 1 + halves % 2) / (2 * 10**places)
        if not abs(choice - middle) <= 1.5 * reach:
            choice = _roundest(middle, reach)
    else:
        choice = _roundest(middle, reach)
    for threshold in (choice, middle):
        if below <= threshold < above and (places == 0 or threshold > below):
            return threshold + 0.0
    return nextafter(above, -inf)


def _roundest(middle: float, reach: float) -> float:
    """The number with fewest digits within `reach` of `middle`."""
    if reach <= 0 or abs(middle) + reach > _HUGE:
        return middle
    digits = -floor(log10(reach)) - 2
    while abs((nearest := round(middle, digits)) - middle) > reach:
        digits += 1
    return nearest
