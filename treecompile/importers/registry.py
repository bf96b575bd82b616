"""Finds the importer for a fitted estimator or a saved file, and builds the Model."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite, nan
from os import PathLike
from typing import Any

import pandas as pd
from msgspec import ValidationError

from treecompile.errors import TreecompileError
from treecompile.importers import features as inputs
from treecompile.importers import pipelines
from treecompile.importers.features import Coded, Feature, Raw, refusal
from treecompile.importers.folding import fold_tree
from treecompile.importers.foreign import Foreign
from treecompile.importers.lightgbm_text import read_lightgbm
from treecompile.importers.scikit_learn import CLASSIFIERS
from treecompile.importers.xgboost_json import read_xgboost
from treecompile.model.model import Model
from treecompile.model.training import Training
from treecompile.model.tree import Leaf
from treecompile.model.validate import validate

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def from_model(estimator: Any, *, target: str = "target", example: Any = None) -> Model:
    """A fitted scikit-learn, LightGBM or XGBoost classifier, alone or in a Pipeline.

    `example` is the training DataFrame, or some rows of it. It supplies what libraries do not
    record: the columns' own names, which of them are booleans, and their categories.
    """
    if isinstance(estimator, str | PathLike):
        raise TreecompileError("from_model takes a fitted estimator. Open a file with `load`.")
    *steps, last = pipelines.flat_steps(estimator) or [None]
    foreign = _read(last, example)
    names, count = foreign.names, foreign.n_features
    if steps:
        names = getattr(steps[0], "feature_names_in_", None)
        count = getattr(steps[0], "n_features_in_", count)
    features = foreign.encode(
        pipelines.transform(steps, inputs.raw_features(names, count, example))
    )
    if example is not None:
        booleans = {str(n) for n, s in example.items() if pd.api.types.infer_dtype(s) == "boolean"}
        features = [inputs.as_boolean(f) if f.column in booleans else f for f in features]
    if foreign.absent_is_missing and pipelines.gives_sparse(steps):
        features = [_with_zero_missing(feature) for feature in features]
    try:
        return _build(foreign, features, target)
    except ValidationError as error:
        raise refusal(f"this {type(last).__name__}, since {error}", "Fit it again") from None


def from_saved(content: bytes, title: str) -> Model:
    """LightGBM's saved text or XGBoost's saved JSON."""
    library = "XGBoost" if content.lstrip().startswith(b"{") else "LightGBM"
    try:
        foreign = read_xgboost(content) if library == "XGBoost" else read_lightgbm(content.decode())
        features = foreign.encode(inputs.raw_features(foreign.names, foreign.n_features, None))
        return _build(foreign, features, "target")
    except TreecompileError:
        raise
    except _DAMAGE as error:
        how = "as .json, not .ubj" if library == "XGBoost" else "with save_model"
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        reason = "it is not text" if isinstance(error, UnicodeError) else reason
        raise TreecompileError(
            f"{title} is not a valid {library} model: {reason}. Save it again {how}."
        ) from None


def _read(estimator: Any, example: Any) -> Foreign:
    name, library = type(estimator).__name__, type(estimator).__module__.partition(".")[0]
    if (library, name) == ("lightgbm", "Booster"):
        return read_lightgbm(estimator.model_to_string(), example)
    if (library, name) == ("xgboost", "Booster"):
        return read_xgboost(estimator.save_raw("json"), example, stop_early=False)
    if (library, name) == ("treecompile", "TreeClassifier"):
        raise TreecompileError("A TreeClassifier needs no importing. Its tree is its `model_`.")
    is_booster = library in ("lightgbm", "xgboost") and name.endswith("Classifier")
    if not is_booster and pipelines.sklearn_class(estimator) not in CLASSIFIERS:
        choices = ", ".join([*CLASSIFIERS, "LGBMClassifier", "XGBClassifier"])
        raise refusal(f"a {name}", f"These classifiers can be imported: {choices}")
    pipelines.require_fitted(estimator)
    if not is_booster:
        return CLASSIFIERS[name](estimator)
    if callable(estimator.objective):
        raise refusal(f"a {name} with a custom objective")
    if library == "lightgbm":
        foreign = read_lightgbm(estimator.booster_.model_to_string(), example)
    elif pd.isna(estimator.missing):
        foreign = read_xgboost(estimator.get_booster().save_raw("json"), example, stop_early=True)
    else:
        raise refusal(f"a {name} with missing={estimator.missing!r}")
    return replace(foreign, classes=list(estimator.classes_))


def _with_zero_missing(feature: Feature) -> Feature:
    if isinstance(feature, Raw):
        return replace(feature, zero_is_missing=True)
    codes = {level: code or nan for level, code in feature.codes.items()}
    return Coded(
        feature.column, feature.levels, codes, feature.missing or nan, feature.other or nan
    )


def _build(foreign: Foreign, features: Sequence[Feature], target: str) -> Model:
    columns = inputs.columns_of(features)
    trees = [fold_tree(tree, features, columns, not foreign.ensemble) for tree in foreign.trees]
    scores = [score for tree in trees for leaf in tree.leaves() for score in leaf.scores]
    if not all(map(isfinite, [*scores, *(foreign.ensemble.base if foreign.ensemble else ())])):
        raise ValidationError("a score is not a finite number")
    used = {node.column for tree in trees for node in tree.nodes if not isinstance(node, Leaf)}
    model = Model(
        target,
        tuple(map(inputs.plain_value, foreign.classes)),
        tuple(columns[name] for name in sorted(used)),
        tuple(trees),
        foreign.ensemble,
        Training(foreign.library),
    )
    validate(model)
    return model
