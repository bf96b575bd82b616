"""Opens Pipelines, and follows each column through their steps."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.importers.features import Feature, refusal
from treecompile.importers.steps import encoders, monotone

_MIXING_MODULES = (
    *("cluster", "cross_decomposition", "decomposition", "discriminant_analysis", "manifold"),
    *("kernel_approximation", "random_projection"),
)
_MIXING_STEPS = ("IterativeImputer", "KNNImputer", "Normalizer", "PolynomialFeatures")


def sklearn_class(estimator: Any) -> str | None:
    """A subclass may behave otherwise, so only the libraries' own classes have a name here."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith(("sklearn.", "imblearn.")) else None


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
        elif sklearn_class(step) and hasattr(step, "fit_resample"):
            continue  # a sampler acts only in training
        elif step is not None and step != "passthrough":
            steps.append(step)
    return steps


def require_fitted(estimator: Any) -> None:
    is_stateless = sklearn_class(estimator) in ("Binarizer", "FunctionTransformer")
    if not (is_stateless or hasattr(estimator, "n_features_in_")):
        name = type(estimator).__name__
        raise TreecompileError(f"This {name} is not fitted. Call its fit method first.")


def transform(steps: list[Any], features: list[Feature]) -> list[Feature]:
    for step in steps:
        name = sklearn_class(step) or ""
        follow = _selected if name and hasattr(type(step), "get_support") else _STEPS.get(name)
        if follow is None:
            raise _unknown(step)
        require_fitted(step)
        features = follow(step, features)
    return features


def _unknown(step: Any) -> TreecompileError:
    name, module = type(step).__name__, type(step).__module__.split(".")
    if sklearn_class(step) and (name in _MIXING_STEPS or module[1] in _MIXING_MODULES):
        return refusal(f"{name}, which mixes columns, while a split can read only one")
    return refusal(name, f"A Pipeline may hold feature selectors, samplers, {', '.join(_STEPS)}")


def gives_sparse(steps: list[Any]) -> bool:
    """The last step that makes new columns decides. The others keep a matrix as it is."""
    for step in reversed(steps):
        if sklearn_class(step) == "FeatureUnion":
            return any(gives_sparse(flat_steps(inner)) for _, inner in step.transformer_list)
        if sklearn_class(step) == "KBinsDiscretizer":
            return bool(step.encode == "onehot")
        if sklearn_class(step) in ("ColumnTransformer", *encoders.ENCODERS):
            return bool(getattr(step, "sparse_output_", getattr(step, "sparse_output", False)))
    return False


def _selected(step: Any, features: list[Feature]) -> list[Feature]:
    return [features[position] for position in step.get_support(indices=True)]


def _by_columns(step: Any, features: list[Feature]) -> list[Feature]:
    positions = pd.Series(range(len(features)), getattr(step, "feature_names_in_", None))
    outputs = []
    for name, inner, columns in step.transformers_:
        keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
        by_name = any(isinstance(key, str) for key in keys)
        wanted: Any = columns if isinstance(columns, slice) else list(keys)
        chosen = [features[at] for at in (positions.loc if by_name else positions.iloc)[wanted]]
        outputs += _branch(step, name, inner, chosen)
    return outputs


def _side_by_side(step: Any, features: list[Feature]) -> list[Feature]:
    return [
        f for name, inner in step.transformer_list for f in _branch(step, name, inner, features)
    ]


def _branch(step: Any, name: str, inner: Any, features: list[Feature]) -> list[Feature]:
    outputs = transform(flat_steps(inner), features) if features and inner != "drop" else []
    if (weight := (step.transformer_weights or {}).get(name)) is None:
        return outputs
    return [feature.mapped(partial(np.multiply, weight)) for feature in outputs]


_STEPS: dict[str, Callable[[Any, list[Feature]], list[Feature]]] = {
    "ColumnTransformer": _by_columns,
    "FeatureUnion": _side_by_side,
    "SimpleImputer": encoders.imputed,
    "MissingIndicator": encoders.indicated,
    **dict.fromkeys(encoders.ENCODERS, encoders.encoded),
    **dict.fromkeys(monotone.SCALERS, monotone.scaled),
    "KBinsDiscretizer": monotone.discretized,
    "Binarizer": monotone.binarized,
    "FunctionTransformer": monotone.by_function,
}
