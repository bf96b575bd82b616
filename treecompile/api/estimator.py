"""The learner as a scikit-learn classifier and regressor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.api.training import train
from treecompile.columns.options import ColumnOptions, Task
from treecompile.errors import TreecompileError, import_extra
from treecompile.files.names import names_in
from treecompile.files.options import Spelling
from treecompile.learn.options import ClassOptions, TreeOptions

import_extra("sklearn", "sklearn", "TreeClassifier and TreeRegressor")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(TreeOptions, ColumnOptions, BaseEstimator):  # type: ignore[misc]
    spelling: Spelling = "exact"

    def _checked(self, X: Any, y: Any, dtype: str | None) -> tuple[pd.DataFrame, NDArray[Any]]:
        validate_data(self, y=y, skip_check_array=True)
        frame = self._frame(X, reset=True)
        outcomes = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y"
        )
        check_consistent_length(frame, outcomes)
        return frame, outcomes

    def _train(
        self, frame: pd.DataFrame, y: Any, outcomes: NDArray[Any], weights: Any, task: Task
    ) -> None:
        options = self.get_params()
        target = _free_name(str(getattr(y, "name", None) or "target"), frame)
        frame = frame.assign(**{target: outcomes})
        if isinstance(outcomes[0], str):
            options["categorical"] = [*names_in(self.categorical), target]
        if weights is not None:
            if self.weight is not None:
                raise TreecompileError("Give weights as sample_weight or as weight=, not both.")
            weights = np.asarray(weights)
            if weights.shape not in ((), outcomes.shape):
                raise TreecompileError(
                    f"sample_weight has shape {weights.shape}, not {outcomes.shape}."
                )
            options["weight"] = _free_name("sample_weight", frame)
            frame = frame.assign(**{options["weight"]: weights})
        self.model_ = train(frame, target, task=task, **options)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Columns are known by position once fitted, as scikit-learn has it."""
        is_table = hasattr(X, "columns")
        if not is_table:
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if is_table and not isinstance(X, pd.DataFrame):
            X = pd.DataFrame.from_arrow(X)  # type: ignore[attr-defined]
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(self.n_features_in_)])
        return pd.DataFrame(X, copy=False).set_axis(list(names), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(ClassifierMixin, ClassOptions, _Estimator):  # type: ignore[misc]
    """Takes raw DataFrames, and the keywords of `train`. The fitted model is `model_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, labels = self._checked(X, y, None)
        check_classification_targets(labels)
        if labels.dtype.kind in "mM":
            raise TreecompileError("The labels are dates or durations. Give them as text.")
        self.classes_ = np.unique(labels)
        self._train(frame, y, labels, sample_weight, "classification")
        known = {label: place for place, label in enumerate(self.classes_.tolist())}
        self._places = np.array([known[label] for label in self.model_.classes])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        labels = self.model_.predict(self._frame(X, reset=False))
        return np.asarray(labels, dtype=self.classes_.dtype)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        found = self.model_.predict_proba(self._frame(X, reset=False))
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._places] = found
        return probabilities


class TreeRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Takes raw DataFrames, and the keywords of `train`. The fitted model is `model_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, numbers = self._checked(X, y, "float64")
        self._train(frame, y, numbers, sample_weight, "regression")
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return np.array(self.model_.predict(self._frame(X, reset=False)), np.float64)


def _free_name(name: str, frame: pd.DataFrame) -> str:
    while name in frame.columns:
        name += "_"
    return name
