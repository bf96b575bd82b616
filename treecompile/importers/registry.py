"""Finds the importer for a fitted estimator or a saved file, and builds the Model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan, nan
from os import PathLike
from typing import Any

import msgspec
import pandas as pd

from treecompile.errors import TreecompileError
from treecompile.importers import features as inputs
from treecompile.importers.example import refuse_differences, with_whole_thresholds
from treecompile.importers.features import Feature, refusal
from treecompile.importers.folding import fold_trees
from treecompile.importers.foreign import Foreign
from treecompile.importers.lightgbm_text import read_lightgbm
from treecompile.importers.scikit_learn import ESTIMATORS
from treecompile.importers.steps import pipelines
from treecompile.importers.wrappers import WRAPPERS
from treecompile.importers.xgboost_json import json_of_ubj, read_xgboost
from treecompile.model.model import Model
from treecompile.model.training import Training
from treecompile.model.tree import Leaf
from treecompile.model.validate import validate
from treecompile.notices import notice

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def from_model(
    estimator: Any,
    *,
    target: str = "target",
    example: Any = None,
    missing: float | None = None,
    whole_numbers: bool | Sequence[str] = False,
) -> Model:
    """A fitted scikit-learn, LightGBM or XGBoost model, alone or in a Pipeline.

    `example` is the training DataFrame, or some rows of it. It supplies what libraries do not
    record, and the import is checked on it. `missing` is the number that XGBoost took for missing.
    The columns in `whole_numbers` get whole thresholds; True finds them in `example`.
    """
    if isinstance(estimator, str | PathLike):
        raise TreecompileError("from_model takes a fitted estimator. Open a file with `load`.")
    importer, name = _Importer(example, missing), type(estimator).__name__
    try:
        features = importer.inputs(estimator)
        model = _finished(importer.imported(estimator, features), features, target)
    except msgspec.ValidationError as error:
        raise refusal(f"this {name}, since {error}", "Fit it again") from None
    except AttributeError as error:
        raise refusal(
            f"this {name}, whose library no longer keeps it as treecompile expects ({error})",
            "Upgrade treecompile, or fit it with an earlier version of that library",
        ) from None
    model = with_whole_thresholds(model, whole_numbers, example)
    # The estimator would not take `missing` for missing in a DataFrame.
    is_told = missing is not None and model.training.source == "XGBoost"
    if example is not None and len(example) and not is_told:
        refuse_differences(model, estimator, example)
    return model


def from_saved(
    content: bytes, title: str, example: Any = None, missing: float | None = None
) -> Model:
    """LightGBM's saved text, or XGBoost's saved JSON or UBJSON."""
    library = "XGBoost" if content.lstrip().startswith(b"{") else "LightGBM"
    try:
        if library == "LightGBM":
            foreign = read_lightgbm(content.decode(), example)
        else:
            foreign = read_xgboost(
                json_of_ubj(content) if content[1:2] == b"L" else content, example
            )
        features = inputs.raw_features(foreign.names, foreign.n_features, example)
        model = _Importer(example, missing).folded(foreign, features, None)
        return _finished(model, features, "target")
    except TreecompileError:
        raise
    except _DAMAGE as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        reason = "it is not text" if isinstance(error, UnicodeError) else reason
        raise TreecompileError(
            f"{title} is not a valid {library} model: {reason}. Save it again with save_model."
        ) from None


@dataclass(frozen=True)
class _Importer:
    example: Any
    missing: float | None

    def inputs(self, estimator: Any) -> list[Feature]:
        """The raw columns, as the first step that records them has them."""
        for step in pipelines.flat_steps(estimator) or [None]:
            name = pipelines.sklearn_class(step)
            if name is None and not hasattr(step, "transform"):
                foreign = self._read(step)
                return inputs.raw_features(foreign.names, foreign.n_features, self.example)
            if name and name.endswith(("ThresholdClassifier", "ThresholdClassifierCV")):
                return self.inputs(getattr(step, "estimator_", step.estimator))
            if hasattr(step, "n_features_in_"):
                names = getattr(step, "feature_names_in_", None)
                return inputs.raw_features(names, step.n_features_in_, self.example)
            pipelines.require_fitted(step)
        raise refusal("a Pipeline that ends in no model")

    def imported(
        self, estimator: Any, features: list[Feature], sparse: bool | None = None
    ) -> Model:
        """`sparse` tells of the matrix that it is given, where an earlier step has made that."""
        *steps, last = pipelines.flat_steps(estimator)
        features = pipelines.transform(steps, features)
        if steps:
            sparse = sparse or pipelines.gives_sparse(steps)
        if wrapper := WRAPPERS.get(pipelines.sklearn_class(last) or ""):
            return wrapper(last, features, lambda inner, seen: self.imported(inner, seen, sparse))
        return self.folded(self._read(last), features, sparse)

    def folded(self, foreign: Foreign, features: list[Feature], sparse: bool | None) -> Model:
        features = foreign.encode(features)
        for mark in self._marks(foreign, sparse) if foreign.absent_is_missing else ():
            features = [feature.emptied(mark) for feature in features]
        cells = () if self.example is None else self.example.items()
        booleans = {str(n) for n, s in cells if pd.api.types.infer_dtype(s) == "boolean"}
        features = [inputs.as_boolean(f) if f.column in booleans else f for f in features]
        columns = inputs.columns_of(features)
        trees = fold_trees(foreign.trees, features, columns)
        used = {node.column for tree in trees for node in tree.nodes if not isinstance(node, Leaf)}
        classes = tuple(map(inputs.plain_value, foreign.classes))
        read = tuple(columns[name] for name in sorted(used))
        return Model("", classes, read, tuple(trees), foreign.ensemble, Training(foreign.library))

    def _marks(self, foreign: Foreign, sparse: bool | None) -> set[float]:
        """The numbers that XGBoost takes for missing."""
        may_be_sparse = sparse is None and foreign.names is None
        if self.missing is None and (foreign.missing is None or may_be_sparse):
            notice(
                "XGBoost does not record whether a number stood for missing, so none is taken to. "
                "If it was fitted with missing=-999 or the like, or on a sparse matrix (0), pass "
                "that number as missing= to treecompile.load or from_model."
            )
        marks = (self.missing, foreign.missing, 0.0 if sparse else nan)
        return {float(mark) for mark in marks if mark is not None and not isnan(mark)}

    def _read(self, estimator: Any) -> Foreign:
        name, library = type(estimator).__name__, type(estimator).__module__.partition(".")[0]
        if (library, name) == ("lightgbm", "Booster"):
            return read_lightgbm(estimator.model_to_string(), self.example)
        if (library, name) == ("xgboost", "Booster"):
            return read_xgboost(estimator.save_raw("json"), self.example, stop_early=False)
        if library == "treecompile":
            raise TreecompileError(f"A {name} needs no importing. Its tree is its `model_`.")
        is_booster = library in ("lightgbm", "xgboost") and name.endswith(
            ("Classifier", "Regressor")
        )
        if not is_booster and pipelines.sklearn_class(estimator) not in ESTIMATORS:
            choices = ", ".join([*ESTIMATORS, *WRAPPERS, "and LightGBM's and XGBoost's"])
            raise refusal(f"a {name}", f"These can be imported: {choices}")
        pipelines.require_fitted(estimator)
        return self._read_booster(estimator, library) if is_booster else ESTIMATORS[name](estimator)

    def _read_booster(self, estimator: Any, library: str) -> Foreign:
        name, classes = type(estimator).__name__, list(getattr(estimator, "classes_", ()))
        if callable(estimator.objective):
            raise refusal(f"a {name} with a custom objective")
        if library == "lightgbm":
            foreign = read_lightgbm(estimator.booster_.model_to_string(), self.example)
        else:
            saved = estimator.get_booster().save_raw("json")
            mark = nan if estimator.missing is None else estimator.missing
            foreign = replace(read_xgboost(saved, self.example, stop_early=True), missing=mark)
        if bool(classes) != bool(foreign.classes):
            raise refusal(f"a {name} with the objective {estimator.objective}")
        return replace(foreign, classes=classes)


def _finished(model: Model, features: list[Feature], target: str) -> Model:
    scores = [score for tree in model.trees for leaf in tree.leaves() for score in leaf.scores]
    if not all(map(isfinite, [*scores, *(model.ensemble.base if model.ensemble else ())])):
        raise msgspec.ValidationError("a score is not a finite number")
    if model.classes and any(leaf.scores and any(leaf.counts) for leaf in model.trees[0].leaves()):
        notice("Where the tree was fitted with weights, a leaf's rows are shared out by weight.")
    unused = {feature.column for feature in features} - {column.name for column in model.columns}
    training = Training(model.training.source, unused=tuple(sorted(unused)))
    model = msgspec.structs.replace(model, target=target, training=training)
    validate(model)
    return model
