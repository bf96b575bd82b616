"""The learner as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.api.training import train
from treecompile.errors import import_extra
from treecompile.files.names import names_in

import_extra("sklearn", "sklearn", "TreeClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)


class TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw DataFrames, and the keywords of `train`. The fitted tree is `model_`."""

    def __init__(
        self,
        *,
        textbook: bool = False,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_leaf: int = 1,
        prune: bool = True,
        balance: bool = False,
        ignore: Sequence[str] = (),
        keep: Sequence[str] = (),
        categorical: Sequence[str] = (),
        spelling: str = "exact",
    ) -> None:
        self.textbook = textbook
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.min_leaf = min_leaf
        self.prune = prune
        self.balance = balance
        self.ignore = ignore
        self.keep = keep
        self.categorical = categorical
        self.spelling = spelling

    def fit(self, X: Any, y: Any) -> Self:
        validate_data(self, y=y, skip_check_array=True)
        frame = self._frame(X, reset=True)
        target = str(getattr(y, "name", None) or "target")
        while target in frame.columns:
            target += "_"
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_consistent_length(frame, labels)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        options = self.get_params()
        if isinstance(self.classes_[0], str):
            options["categorical"] = [*names_in(self.categorical), target]
        self.model_ = train(frame.assign(**{target: labels}), target, **options)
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
