"""scikit-learn's encoders and imputers, followed column by column."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.importers.features import Coded, Encoding, Feature, Raw, plain_value, refusal

_SUPPORTED = (
    "A Pipeline may hold ColumnTransformer, OneHotEncoder, OrdinalEncoder and SimpleImputer"
)


def sklearn_class(estimator: Any) -> str | None:
    """A subclass may behave otherwise, so only scikit-learn's own classes have a name here."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def flat_steps(estimator: Any) -> list[Any]:
    """The steps that do something, with nested Pipelines, searches and frozen models opened."""
    steps, pending = [], [estimator]
    while pending:
        step = pending.pop()
        if sklearn_class(step) == "Pipeline":
            pending.extend(inner for _, inner in reversed(step.steps))
        elif sklearn_class(step) == "FrozenEstimator":
            pending.append(step.estimator)
        elif hasattr(step, "best_estimator_"):
            pending.append(step.best_estimator_)
        elif (sklearn_class(step) or "").endswith("SearchCV"):
            raise TreecompileError(
                f"This {type(step).__name__} has no best estimator. Fit it with refit=True."
            )
        elif sklearn_class(step) == "FunctionTransformer" and step.func is None:
            continue
        elif step is not None and step != "passthrough":
            steps.append(step)
    return steps


def require_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "n_features_in_"):
        name = type(estimator).__name__
        raise TreecompileError(f"This {name} is not fitted. Call its fit method first.")


def transform(steps: list[Any], features: list[Feature]) -> list[Feature]:
    for step in steps:
        follow = _STEPS.get(sklearn_class(step) or "")
        if follow is None:
            raise refusal(type(step).__name__, _SUPPORTED)
        require_fitted(step)
        features = follow(step, features)
    return features


def gives_sparse(steps: list[Any]) -> bool:
    for step in reversed(steps):
        if sklearn_class(step) != "SimpleImputer":
            return bool(getattr(step, "sparse_output_", getattr(step, "sparse_output", False)))
    return False


def _by_columns(step: Any, features: list[Feature]) -> list[Feature]:
    if step.transformer_weights:
        raise refusal("a ColumnTransformer with transformer_weights")
    outputs = []
    for name, inner, _ in step.transformers_:
        chosen = [features[position] for position in step._transformer_to_input_indices[name]]
        if chosen and inner != "drop":
            outputs += transform(flat_steps(inner), chosen)
    return outputs


def _impute(step: Any, features: list[Feature]) -> list[Feature]:
    if not pd.isna(step.missing_values):
        raise refusal(f"a SimpleImputer with missing_values={step.missing_values!r}")
    pairs = list(zip(features, step.statistics_, strict=True))
    outputs = [_filled(feature, plain_value(fill)) for feature, fill in pairs if not pd.isna(fill)]
    for position in step.indicator_.features_ if step.add_indicator else ():
        feature, fill = pairs[position]
        # The level only tells the column's kind, in case nothing else reads it.
        levels = (fill,) if isinstance(fill, str) and fill else ()
        outputs.append(Encoding(levels, {}, missing=1.0, other=0.0).apply(feature))
    return outputs


def _filled(feature: Feature, fill: Any) -> Feature:
    if isinstance(feature, Raw):
        return replace(feature, fill=fill) if feature.fill is None else feature
    codes = {level: fill if isnan(code) else code for level, code in feature.codes.items()}
    missing, other = (fill if isnan(code) else code for code in (feature.missing, feature.other))
    return Coded(feature.column, feature.levels, codes, missing, other)


def _encode(step: Any, features: list[Feature]) -> list[Feature]:
    """The encoder is asked about every value, so its drops and infrequent groups come out right."""
    one_hot = sklearn_class(step) == "OneHotEncoder"
    levels = [_levels(*pair) for pair in zip(step.categories_, features, strict=True)]
    answers = _ask(step, levels, one_hot)
    widths = step._n_features_outs if one_hot else [1] * len(features)
    outputs: list[Feature] = []
    for feature, (known, _), width in zip(features, levels, widths, strict=True):
        for _ in range(width):
            line = answers[:, [len(outputs)]].toarray().ravel()
            other, missing, found = float(line[0]), float(line[1]), line[2 : 2 + len(known)]
            codes = {known[at]: float(found[at]) for at in np.flatnonzero(found != other)}
            outputs.append(Encoding(known, codes, missing, other).apply(feature))
    return outputs


def _levels(categories: Any, feature: Feature) -> tuple[tuple[Any, ...], Any]:
    """The encoder's categories, and apart from them the one that stands for missing."""
    gaps = [value for value in categories if pd.isna(value) or value == ""]
    filled_otherwise = isinstance(feature, Raw) and feature.fill not in (None, *map(str, gaps))
    if len(gaps) > 1 or (gaps and filled_otherwise):
        raise refusal(
            f"an encoder that tells None, NaN or '' apart in column {feature.column!r}",
            "Write every missing value as NaN, and fit again",
        )
    known = tuple(plain_value(value) for value in categories if not (pd.isna(value) or value == ""))
    return known, gaps[0] if gaps else nan


def _ask(step: Any, levels: list[tuple[tuple[Any, ...], Any]], one_hot: bool) -> Any:
    """The encoder's output for a new value, a missing one and then each category."""
    from scipy import sparse

    asked = np.full((2 + max(len(known) for known, _ in levels), len(levels)), "\0new", object)
    for position, (known, gap) in enumerate(levels):
        asked[1 : 2 + len(known), position] = [gap, *known]
    encoder = copy.copy(step)
    encoder.__dict__.pop("feature_names_in_", None)
    encoder._sklearn_output_config = {"transform": "default"}
    # Where the encoder would raise an error, the compiled tree treats the value as unknown.
    if step.handle_unknown == "error" and one_hot:
        encoder.handle_unknown = "ignore"
    elif step.handle_unknown == "error":
        encoder.set_params(handle_unknown="use_encoded_value", unknown_value=nan, dtype=float)
    with warnings.catch_warnings(action="ignore"):
        return sparse.csc_array(encoder.transform(asked), dtype=float)


_STEPS: dict[str, Callable[[Any, list[Feature]], list[Feature]]] = {
    "ColumnTransformer": _by_columns,
    "OneHotEncoder": _encode,
    "OrdinalEncoder": _encode,
    "SimpleImputer": _impute,
}
