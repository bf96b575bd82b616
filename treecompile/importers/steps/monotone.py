"""Steps that keep or reverse the order of one column's numbers, and so only move thresholds."""

import copy
import warnings
from dataclasses import replace
from functools import partial
from math import inf, nextafter
from typing import Any

import numpy as np

from treecompile.importers.edges import LARGEST, Curve, Doubles, crossings, domain
from treecompile.importers.features import Coded, Encoding, Feature, Raw, refusal

SCALERS = (
    "MaxAbsScaler",
    "MinMaxScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
)
_FUNCTIONS = (
    *(np.log, np.log1p, np.log2, np.log10, np.exp, np.exp2, np.expm1, np.sqrt, np.cbrt),
    *(np.tanh, np.arctan, np.sinh, np.arcsinh, np.negative, np.sign),
    *(np.floor, np.ceil, np.rint, np.round, np.trunc, np.clip, np.asarray, np.array),
)


def scaled(step: Any, features: list[Feature]) -> list[Feature]:
    dtype, features = _precision(features)
    return [feature.mapped(_asked(step, at, dtype)) for at, feature in enumerate(features)]


def _precision(features: list[Feature]) -> tuple[Any, list[Feature]]:
    """A step works in single precision if all its columns are, and otherwise widens them all."""
    if all(isinstance(feature, Raw) and feature.is_single for feature in features):
        return np.float32, features
    return np.float64, [replace(f, is_single=False) if isinstance(f, Raw) else f for f in features]


def by_function(step: Any, features: list[Feature]) -> list[Feature]:
    keywords = step.kw_args or {}
    if step.func not in _FUNCTIONS or not all(map(_is_scalar, keywords.values())):
        known = ", ".join(function.__name__ for function in _FUNCTIONS)
        raise refusal(
            f"a FunctionTransformer of {getattr(step.func, '__name__', step.func)}",
            f"Only NumPy's own {known} are known to keep a column's order",
        )

    dtype, features = _precision(features)

    def curve(x: Doubles) -> Doubles:
        with np.errstate(all="ignore"):
            return np.asarray(step.func(x.astype(dtype), **keywords), np.float64)

    return [feature.mapped(curve) for feature in features]


def _is_scalar(value: object) -> bool:
    return value is None or isinstance(value, int | float)


def binarized(step: Any, features: list[Feature]) -> list[Feature]:
    return [_binned(feature, [float(step.threshold)]) for feature in features]


def discretized(step: Any, features: list[Feature]) -> list[Feature]:
    outputs: list[Feature] = []
    for at, feature in enumerate(features):
        n_bins, asked = int(step.n_bins_[at]), _asked(step, at, np.float64, encode="ordinal")
        ends = crossings(asked, list(range(n_bins - 1)), (-LARGEST, LARGEST))
        bins = _binned(feature, ends)
        if step.encode == "ordinal":
            outputs.append(bins)
        else:
            outputs += (Encoding((), {b: 1.0}, other=0.0).apply(bins) for b in range(n_bins))
    return outputs


def _binned(feature: Feature, ends: list[float]) -> Coded:
    """The number of the first bin whose end the feature does not pass."""

    def bin_of(x: Doubles) -> Doubles:
        return np.where(np.isnan(x), np.nan, np.searchsorted(ends, x))

    if isinstance(feature, Coded):
        return feature.mapped(bin_of)
    if feature.marks:
        raise refusal(f"bins of column {feature.column!r}, in which a number stands for missing")
    curve: Curve = feature.curve or np.asarray
    low, high = domain(curve)
    outside = [nextafter(low, -inf)] * (low > -LARGEST)
    cuts = sorted({*outside, *crossings(curve, ends, (low, high))} - {LARGEST})
    binned: Raw = feature.mapped(bin_of)
    seen = bin_of(curve(np.array([*cuts, LARGEST])))
    codes: Any = dict(enumerate(np.where(np.isnan(seen), binned.undefined, seen).tolist()))
    missing = np.nan if binned.fill is None else float(binned.fill)
    return Coded(feature.column, (0,), codes, missing, np.nan, tuple(cuts))


def _asked(step: Any, position: int, dtype: Any, **settings: object) -> Curve:
    """The fitted step's own answers for one column."""
    alone = _for_one_column(step, position)
    vars(alone).update(settings)
    return partial(_answers, alone, dtype)


def _for_one_column(step: Any, position: int) -> Any:
    """A copy with each of its statistics cut down to one column's, so that asking is quick."""
    alone, width = copy.copy(step), step.n_features_in_
    for name, value in vars(step).items():
        if isinstance(value, np.ndarray) and name != "references_" and value.shape[-1:] == (width,):
            setattr(alone, name, value[..., [position]])
        elif type(value).__name__ in SCALERS:
            setattr(alone, name, _for_one_column(value, position))
    vars(alone).pop("feature_names_in_", None)
    alone.n_features_in_, alone._sklearn_output_config = 1, {"transform": "default"}
    return alone


def _answers(step: Any, dtype: Any, x: Doubles) -> Doubles:
    from sklearn import config_context

    # Box-Cox raises an error below this, so any answer will do there.
    least = np.finfo(dtype).tiny if getattr(step, "method", None) == "box-cox" else -inf
    given = np.maximum(np.where(np.isnan(x), 1.0, x), least)[:, None]
    with config_context(assume_finite=True), warnings.catch_warnings(action="ignore"):
        return np.where(
            np.isnan(x), np.nan, step.transform(given.astype(dtype))[:, 0].astype(float)
        )
