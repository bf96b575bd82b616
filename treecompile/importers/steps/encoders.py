"""Steps that give each category its numbers, and steps that fill in missing values."""

import copy
import re
import warnings
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from treecompile.importers.features import Encoding, Feature, Raw, plain_value, refusal

ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


def imputed(step: Any, features: list[Feature]) -> list[Feature]:
    features = _with_marks(step, features)
    pairs = list(zip(features, step.statistics_, strict=True))
    outputs = [feature.filled(plain_value(fill)) for feature, fill in pairs if not pd.isna(fill)]
    indicated = step.indicator_.features_ if step.add_indicator else ()
    return outputs + [_indicator(*pairs[position]) for position in indicated]


def indicated(step: Any, features: list[Feature]) -> list[Feature]:
    features = _with_marks(step, features)
    return [_indicator(features[position], None) for position in step.features_]


def _with_marks(step: Any, features: list[Feature]) -> list[Feature]:
    mark = step.missing_values
    if pd.isna(mark):
        return features
    if isinstance(mark, str) or any(isinstance(f, Raw) and f.curve for f in features):
        raise refusal(f"a {type(step).__name__} with missing_values={mark!r} at this step")
    return [feature.emptied(float(mark)) for feature in features]


def _indicator(feature: Feature, fill: object) -> Feature:
    if isinstance(feature, Raw) and feature.curve:
        return feature.mapped(lambda x: np.where(np.isnan(x), nan, 0.0)).filled(1.0)
    # The level only tells the column's kind, in case nothing else reads it.
    levels = (fill,) if isinstance(fill, str) and fill else ()
    return Encoding(levels, {}, missing=1.0, other=0.0).apply(feature)


def encoded(step: Any, features: list[Feature]) -> list[Feature]:
    """The encoder is asked about every value, so its drops and infrequent groups come out right."""
    levels = [_levels(*pair) for pair in zip(step.categories_, features, strict=True)]
    encoder = _lenient(step)
    answers, outputs = _ask(encoder, levels), []
    for place, name in enumerate(encoder.get_feature_names_out()):
        source = int(re.split(r"\D", name)[1])  # x0, or x0_rent
        known, line = levels[source][0], answers[:, [place]].toarray().ravel()
        other, missing, found = float(line[0]), float(line[1]), line[2 : 2 + len(known)]
        codes = {known[at]: float(found[at]) for at in np.flatnonzero(found != other)}
        outputs.append(Encoding(known, codes, missing, other).apply(features[source]))
    return list(outputs)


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


def _lenient(step: Any) -> Any:
    """Where the encoder would raise an error, the compiled tree treats the value as unknown."""
    encoder = copy.copy(step)
    vars(encoder).pop("feature_names_in_", None)
    encoder._sklearn_output_config = {"transform": "default"}
    is_strict = getattr(step, "handle_unknown", None) == "error"
    if type(step).__name__ == "OneHotEncoder":
        encoder.feature_name_combiner = "concat"
        encoder.handle_unknown = "ignore" if is_strict else step.handle_unknown
    elif is_strict:
        encoder.set_params(handle_unknown="use_encoded_value", unknown_value=nan, dtype=float)
    return encoder


def _ask(encoder: Any, levels: list[tuple[tuple[Any, ...], Any]]) -> Any:
    """The encoder's output for a new value, a missing one and then each category."""
    from scipy import sparse

    asked = np.full((2 + max(len(known) for known, _ in levels), len(levels)), "\0new", object)
    for position, (known, gap) in enumerate(levels):
        asked[1 : 2 + len(known), position] = [gap, *known]
    with warnings.catch_warnings(action="ignore"):
        return sparse.csc_array(encoder.transform(asked), dtype=float)
