"""What a library's model sees in each of its input positions, in terms of a raw column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from treecompile.columns.schema import Column, Kind
from treecompile.errors import TreecompileError
from treecompile.model.tree import Category


@dataclass(frozen=True)
class Raw:
    """The column's own value."""

    column: str
    fill: Category | None = None
    """What an imputer puts in place of a missing value."""
    zero_is_missing: bool = False


@dataclass(frozen=True)
class Coded:
    """A number that is looked up by the column's value."""

    column: str
    levels: tuple[Category, ...]
    """The values that the library knows."""
    codes: dict[Category, float] = field(hash=False)
    """The number for each level that does not give `other`."""
    missing: float
    other: float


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
        if isinstance(feature, Raw):
            return Coded(
                feature.column, self.levels, self.codes, self.code(feature.fill), self.other
            )
        codes = {level: self.code(code) for level, code in feature.codes.items()}
        missing, other = self.code(feature.missing), self.code(feature.other)
        return Coded(feature.column, feature.levels, codes, missing, other)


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
    return by_position([False, True]).apply(feature) if isinstance(feature, Raw) else feature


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
    return [
        Raw(str(name)) for name in (map("x{}".format, range(count)) if names is None else names)
    ]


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
