"""What a library's model sees in each of its input positions, in terms of a raw column."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column, Kind
from treecompile.errors import TreecompileError
from treecompile.importers.edges import Curve
from treecompile.model.tree import Category


@dataclass(frozen=True, eq=False)
class Raw:
    """The column's own value, or a monotone function of it."""

    column: str
    fill: Category | None = None
    """What the model sees in place of a missing value."""
    curve: Curve | None = None
    undefined: float = nan
    """What the model sees where the curve has no value."""
    marks: Mapping[float, float] = field(default_factory=dict)
    """Raw numbers that stand for missing, each with what the model sees."""
    as_missing: float | None = None
    """A value of the curve that the model takes for missing."""
    is_single: bool = False
    """Whether it is a float32, which steps work on in single precision."""

    def mapped(self, function: Curve) -> "Raw":
        if isinstance(self.fill, str):
            raise refusal(f"column {self.column!r} as both text and numbers", "Use one type")
        fill, earlier = nan if self.fill is None else float(self.fill), self.curve
        fill, undefined, *seen = _applied(function, [fill, self.undefined, *self.marks.values()])
        curve = (lambda x: function(earlier(x))) if earlier else function
        marks = dict(zip(self.marks, seen, strict=True))
        return Raw(
            self.column,
            None if isnan(fill) else fill,
            curve,
            undefined,
            marks,
            None,
            self.is_single,
        )

    def filled(self, fill: Any) -> "Raw":
        """With `fill` wherever the model would have seen NaN."""
        marks = {mark: fill if isnan(seen) else seen for mark, seen in self.marks.items()}
        undefined = fill if self.curve and isnan(self.undefined) else self.undefined
        fill = fill if self.fill is None else self.fill
        return replace(self, fill=fill, undefined=undefined, marks=marks)

    def emptied(self, value: float) -> "Raw":
        """With NaN wherever the model would have seen `value`."""
        marks = {mark: nan if seen == value else seen for mark, seen in self.marks.items()}
        emptied = replace(self, fill=None if self.fill == value else self.fill, marks=marks)
        if self.curve:
            return replace(emptied, as_missing=value)
        return replace(emptied, marks={value: nan, **marks})


@dataclass(frozen=True, eq=False)
class Coded:
    """A number that is looked up by the column's value."""

    column: str
    levels: tuple[Category, ...]
    """The values that the library knows."""
    codes: dict[Category, float]
    """The number for each level that does not give `other`."""
    missing: float
    other: float
    cuts: tuple[float, ...] | None = None
    """Makes the levels bins of numbers, counted from 0: each but the last ends at its cut."""

    def mapped(self, function: Curve) -> "Coded":
        missing, other, *seen = _applied(function, [self.missing, self.other, *self.codes.values()])
        codes = dict(zip(self.codes, seen, strict=True))
        return replace(self, codes=codes, missing=missing, other=other)

    def filled(self, fill: Any) -> "Coded":
        return self.mapped(lambda codes: np.where(np.isnan(codes), fill, codes))

    def emptied(self, value: float) -> "Coded":
        return self.mapped(lambda codes: np.where(codes == value, nan, codes))


def _applied(function: Curve, values: list[float]) -> list[float]:
    return [float(value) for value in function(np.array(values, np.float64))]


Feature = Raw | Coded


@dataclass(frozen=True)
class Encoding:
    """One output of an encoder."""

    levels: tuple[Category, ...]
    codes: dict[Category, float]
    missing: float = nan
    other: float = nan

    def code(self, value: Category | None) -> float:
        if value is None or (isinstance(value, float) and isnan(value)):
            return self.missing
        return self.codes.get(value, self.other)

    def apply(self, feature: Feature) -> Coded:
        if isinstance(feature, Coded):
            return feature.mapped(lambda codes: np.array([self.code(code) for code in codes]))
        if feature.curve:
            raise refusal(f"column {feature.column!r} as categories once it has been rescaled")
        is_text = any(isinstance(level, str) for level in self.levels)
        codes = dict(self.codes)
        codes.update((mark, self.code(seen)) for mark, seen in feature.marks.items() if not is_text)
        return Coded(feature.column, self.levels, codes, self.code(feature.fill), self.other)


def refusal(what: str, advice: str = "Train without it") -> TreecompileError:
    return TreecompileError(
        f"Cannot import {what}: its answers cannot be matched exactly. {advice}."
    )


def by_position(categories: Iterable[Any]) -> Encoding:
    """A pandas category column, as LightGBM and XGBoost read it."""
    codes = {plain_value(value): float(code) for code, value in enumerate(categories)}
    missing = codes.pop("", nan)
    return Encoding(tuple(codes), codes, missing)


def plain_value(value: Any) -> Category:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, bool | int | float | str):
        raise refusal(f"a category or class of type {type(value).__name__}", "Use text or numbers")
    return value


def as_boolean(feature: Feature) -> Feature:
    """A library takes false and true as 0 and 1."""
    if isinstance(feature, Coded) and feature.cuts is None:
        return feature
    if isinstance(feature, Coded):
        seen = [
            feature.codes.get(bisect_left(feature.cuts or (), x), feature.other) for x in (0, 1)
        ]
        missing = feature.missing
    else:
        plain = _applied(feature.curve or np.asarray, [0, 1])
        seen = [
            feature.marks.get(x, nan if v == feature.as_missing else v) for x, v in enumerate(plain)
        ]
        missing = nan if feature.fill is None else float(feature.fill)
    return Coded(feature.column, (False, True), {False: seen[0], True: seen[1]}, missing, nan)


def raw_features(names: Sequence[str] | None, count: int, example: Any) -> list[Feature]:
    """Named by the example, else by the model, else x0, x1, ..."""
    if example is not None:
        if not isinstance(example, pd.DataFrame) or example.shape[1] != count:
            raise TreecompileError(
                f"`example` must be a DataFrame of the {count:,} columns that the model was "
                "fitted on, in order. Pass the training frame, without its target."
            )
        given = [str(name) for name in example.columns]
        names = names if names is not None and set(names) == set(given) else given
    singles = () if example is None else set(map(str, example.select_dtypes("float32")))
    names = [f"x{at}" for at in range(count)] if names is None else list(map(str, names))
    return [Raw(name, is_single=name in singles) for name in names]


def example_categories(example: Any) -> dict[str, list[Any]]:
    columns = () if example is None else example.items()
    return {str(name): s.cat.categories.tolist() for name, s in columns if s.dtype == "category"}


def columns_of(features: Sequence[Feature]) -> dict[str, Column]:
    """Each raw column's kind, from every use that is made of it."""
    kinds: dict[str, set[Kind]] = {}
    texts: dict[str, set[str]] = {}
    uses = {(f.column, id(f.levels) if isinstance(f, Coded) else 0): f for f in features}
    for feature in uses.values():
        values = feature.levels if isinstance(feature, Coded) else [0]
        kinds.setdefault(feature.column, set()).update(map(_kind, values))
        texts.setdefault(feature.column, set()).update(v for v in values if isinstance(v, str))
    columns = {}
    for name, found in kinds.items():
        if len(found) > 1:
            raise refusal(f"column {name!r} as both {' and '.join(sorted(found))}", "Use one type")
        columns[name] = Column(name, next(iter(found), "number"), tuple(sorted(texts[name])))
    return columns


def _kind(value: Category) -> Kind:
    return "text" if isinstance(value, str) else "boolean" if isinstance(value, bool) else "number"
