"""What a frame of the user's own rows adds to an import: whole numbers, and a check."""

import warnings
from collections.abc import Sequence
from math import floor
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from treecompile.errors import TreecompileError
from treecompile.files.names import find_columns, names_in
from treecompile.importers.features import refusal
from treecompile.model.model import Model
from treecompile.model.tree import Split, ThresholdSplit
from treecompile.notices import counted, notice

_TOLERANCE = 1e-4
"""For probabilities, and numbers by their size. XGBoost adds its trees in single precision."""


def with_whole_thresholds(model: Model, wanted: bool | Sequence[str], example: Any) -> Model:
    """Among whole numbers, `<= 2.5000001` is `<= 2`."""
    if wanted is True and example is None:
        raise TreecompileError("whole_numbers=True needs `example`. Or list the columns instead.")
    if isinstance(wanted, bool):
        numbers = example.select_dtypes("number").items() if wanted else ()
        names = {str(name) for name, cells in numbers if (cells.dropna() % 1 == 0).all()}
    else:
        known = [*(column.name for column in model.columns), *model.training.unused]
        names = set(find_columns(names_in(wanted), known, "The model"))

    def rounded(node: Split) -> Split:
        if isinstance(node, ThresholdSplit) and node.column in names and node.threshold:
            return replace(node, threshold=float(floor(node.threshold)))
        return node

    trees = (tree.with_splits(rounded) for tree in model.trees)
    return replace(model, trees=tuple(trees)) if names else model


def refuse_differences(model: Model, estimator: Any, example: pd.DataFrame) -> None:
    name = type(estimator).__name__
    try:
        with warnings.catch_warnings(action="ignore"):
            answers, shares = _answers(model, estimator, example)
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        notice(f"The import is unchecked, as the {name} itself cannot score `example`: {reason}")
        return
    ours = model.predict(example).to_numpy()
    if model.is_regression:
        size = np.abs(answers).mean() * _TOLERANCE
        wrong = ~np.isclose(ours, answers, rtol=_TOLERANCE, atol=size)
    else:
        close = np.isclose(model.predict_proba(example), shares, rtol=0, atol=_TOLERANCE)
        wrong = (ours != answers) | ~close.all(axis=1)
    if wrong.any():
        at = int(wrong.argmax())
        raise refusal(
            f"this {name}, which differs from its import on {counted(int(wrong.sum()), 'row')} of "
            f"`example`, first at index {example.index[at]} ({answers[at]} against {ours[at]})",
            "Look there for float32 columns, empty text, or fractions in whole_numbers",
        )


def _answers(model: Model, estimator: Any, example: pd.DataFrame) -> tuple[Any, Any]:
    """The estimator's labels or numbers, and its probabilities."""
    names = getattr(estimator, "feature_names_in_", None)
    rows = example if names is None or set(names) != set(example) else example[list(names)]
    if type(estimator).__name__ != "Booster":
        shares = estimator.predict_proba(rows) if model.classes else None
        return np.asarray(estimator.predict(rows)).ravel(), shares
    answers = getattr(estimator, "inplace_predict", estimator.predict)(rows)
    if model.is_regression:
        return answers, None
    if answers.ndim == 1 and len(model.classes) > 2:  # multi:softmax gives only labels
        return answers, model.predict_proba(example)
    shares = np.column_stack([1 - answers, answers]) if answers.ndim == 1 else answers
    return shares.argmax(axis=1), shares
