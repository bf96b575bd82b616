"""The geometry of the report's charts, from bands of rows that were given much the same answer."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import ceil, floor, log10
from typing import NamedTuple

from treecompile.model.model import Model
from treecompile.model.training import Band
from treecompile.model.words import event_name, plain
from treecompile.notices import counted
from treecompile.review.figures import figure, share_interval

WIDTH, HEIGHT = 340, 210
"""Of the area inside the axes."""


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    """Each as a share of the axis's length."""

    def at(self, value: float) -> float:
        return (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)


class Mark(NamedTuple):
    """In shares of the axes' lengths. A dot has a whisker from `bottom` to `top`."""

    left: float
    right: float
    y: float
    bottom: float
    top: float
    title: str


class Chart(NamedTuple):
    name: str
    caption: str
    x: Axis
    y: Axis
    bars: list[Mark]
    dots: list[Mark]
    guide: tuple[float, float]
    """The dashed line's heights at the left and right."""


def charts(model: Model, bands: Sequence[Band]) -> list[Chart]:
    if len(bands) < 2:
        return []
    has_lift = model.is_regression or (model.event is not None and any(b.observed for b in bands))
    return [*([_lift(model, bands)] if has_lift else []), _calibration(model, bands)]


def _lift(model: Model, bands: Sequence[Band]) -> Chart:
    rows = sum(band.rows for band in bands)
    average = sum(band.rows * band.observed for band in bands) / rows
    if model.event is None:
        unit, title, words = 1.0, f"mean {plain(model.target)}", _short
    else:
        event = event_name(model)
        unit, title, words = average, f"{event}, times the average", _times
    heights = [band.observed / unit for band in bands]
    x = _axis("share of rows, highest answer first", [0, 1], _percent)
    y = _axis(title, [0, *heights], words)
    ends = [0, *accumulate(band.rows / rows for band in bands)]
    bars = [
        Mark(left, right, 0, y.at(min(height, 0)), y.at(max(height, 0)), _title(model, band))
        for left, right, height, band in zip(ends, ends[1:], heights, bands, strict=False)
    ]
    caption = "The steeper the steps, the better the rules rank. The dashed line is the average."
    return Chart("Lift", caption, x, y, bars, [], (y.at(average / unit),) * 2)


def _calibration(model: Model, bands: Sequence[Band]) -> Chart:
    spans = [
        (band.observed,) * 2 if model.is_regression else share_interval(band.observed, band.rows)
        for band in bands
    ]
    values = [*(band.stated for band in bands), *(end for span in spans for end in span)]
    x = _axis("stated", values, _short if model.is_regression else _percent)
    dots = [
        Mark(at := x.at(b.stated), at, x.at(b.observed), x.at(low), x.at(high), _title(model, b))
        for b, (low, high) in zip(bands, spans, strict=True)
    ]
    caption = "On the dashed line, what the model stated is what happened."
    caption += " Whiskers are 95% intervals." * (not model.is_regression)
    return Chart("Calibration", caption, x, x._replace(title="observed"), [], dots, (0, 1))


def _title(model: Model, band: Band) -> str:
    stated, observed = (figure(each, model.spread) for each in (band.stated, band.observed))
    return f"{counted(band.rows, 'row')}: stated {stated}, observed {observed}"


def _axis(title: str, values: Sequence[float], words: Callable[[float], str]) -> Axis:
    """From one round number to another, in at most six steps."""
    extent = max(values) - min(values) or abs(values[0]) or 1
    power = 10.0 ** floor(log10(extent / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= extent)
    first = floor(min(values) / step)
    steps = max(ceil(max(values) / step - 1e-9) - first, 1)
    ticks = [(n / steps, words((first + n) * step)) for n in range(steps + 1)]
    return Axis(title, first * step, (first + steps) * step, ticks)


def _times(number: float) -> str:
    return f"{number:g}x"


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _short(number: float) -> str:
    return f"{number:,.7g}"
