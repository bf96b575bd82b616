"""scikit-learn's trees, forests and boosted models."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from treecompile.importers.features import Feature, refusal
from treecompile.importers.foreign import (
    Foreign,
    ForeignTree,
    Test,
    averaged,
    boosted,
    single_precision,
)
from treecompile.importers.steps.pipelines import sklearn_class, transform
from treecompile.model.model import Ensemble
from treecompile.model.tree import Leaf


def _classes(estimator: Any) -> list[Any]:
    return list(getattr(estimator, "classes_", ()))


def _foreign(
    estimator: Any, trees: list[ForeignTree], ensemble: Ensemble | None, **more: Any
) -> Foreign:
    names, count = getattr(estimator, "feature_names_in_", None), estimator.n_features_in_
    return Foreign("scikit-learn", _classes(estimator), trees, ensemble, names, count, **more)


def _tree(estimator: Any, leaf: Callable[[int], Leaf], output: int = 0) -> ForeignTree:
    """These trees cast each value to float32 and compare it with a double."""
    tree = estimator.tree_
    if tree.n_outputs > 1:
        raise refusal("a model with several targets", "Fit a model for each")
    if np.any(getattr(estimator, "is_categorical_", None)):
        raise refusal(f"{type(estimator).__name__} with categorical_features", "Use OneHotEncoder")
    tests = map(
        Test,
        tree.feature.tolist(),
        tree.children_left.tolist(),
        tree.children_right.tolist(),
        tree.missing_go_to_left.astype(bool).tolist(),
        single_precision(tree.threshold),
    )
    return ForeignTree([leaf(at) if t.left < 0 else t for at, t in enumerate(tests)], output)


def _scored_tree(estimator: Any, scale: float = 1.0, output: int = 0) -> ForeignTree:
    scores = (estimator.tree_.value[:, 0] * scale).tolist()
    return _tree(estimator, lambda at: Leaf(scores=tuple(scores[at])), output)


def _decision_tree(estimator: Any) -> Foreign:
    tree = estimator.tree_
    shares, rows = tree.value[:, 0], tree.n_node_samples[:, None]
    # Rounding the running total keeps each leaf's number of rows.
    counts = np.diff(np.rint(shares.cumsum(axis=1) * rows), prepend=0).astype(int)
    weighted = not np.allclose(counts / rows, shares, rtol=0, atol=1e-12)

    def leaf(at: int) -> Leaf:
        scores = tuple(shares[at].tolist()) if weighted else ()
        return Leaf(None, int(shares[at].argmax()), tuple(counts[at].tolist()), scores)

    return _foreign(estimator, [_tree(estimator, leaf)], None)


def _regression_tree(estimator: Any) -> Foreign:
    tree, has_variance = estimator.tree_, estimator.criterion in ("squared_error", "friedman_mse")
    values, rows = tree.value[:, 0, 0].tolist(), tree.n_node_samples.tolist()
    spreads = np.sqrt(np.maximum(tree.impurity, 0)).tolist()

    def leaf(at: int) -> Leaf:
        spread = float(f"{spreads[at]:.3g}") if has_variance else None
        return Leaf(counts=(rows[at],), scores=(values[at],), spread=spread)

    return _foreign(estimator, [_tree(estimator, leaf)], None)


def _forest(estimator: Any) -> Foreign:
    trees = [_scored_tree(member) for member in estimator.estimators_]
    return _foreign(estimator, trees, averaged(len(_classes(estimator))))


def _gradient_boosting(estimator: Any) -> Foreign:
    start = estimator.init_
    is_constant = (sklearn_class(start) or "").startswith(
        "Dummy"
    ) and start.strategy != "stratified"
    if start != "zero" and not is_constant:
        raise refusal(f"{type(estimator).__name__} with init={type(start).__name__}")
    scale = log_odds_per_score(estimator)
    blank = np.zeros((1, estimator.n_features_in_), np.float32)
    base = (estimator._raw_predict_init(blank)[0] * scale).tolist()
    trees = [
        _scored_tree(member, estimator.learning_rate * scale, output)
        for stage in estimator.estimators_
        for output, member in enumerate(stage, len(_classes(estimator)) == 2)
    ]
    if not _classes(estimator):
        return _foreign(estimator, trees, Ensemble("identity", tuple(base)))
    return _foreign(estimator, trees, boosted(base, ties_last=len(base) == 1))


def log_odds_per_score(estimator: Any) -> float:
    """The exponential loss's probability is the sigmoid of twice the score."""
    return 2.0 if getattr(estimator, "loss", None) == "exponential" else 1.0


def _histogram_boosting(estimator: Any) -> Foreign:
    base = estimator._baseline_prediction.ravel().tolist()
    trees = [
        _histogram_tree(predictor, output)
        for stage in estimator._predictors
        for output, predictor in enumerate(stage, len(_classes(estimator)) == 2)
    ]
    link: Any = "exp" if estimator.loss in ("gamma", "poisson") else "identity"
    ensemble = boosted(base) if _classes(estimator) else Ensemble(link, tuple(base))
    return _foreign(estimator, trees, ensemble, encode=partial(_categories_first, estimator))


def _histogram_tree(predictor: Any, output: int) -> ForeignTree:
    """These trees compare doubles."""
    bits = np.unpackbits(predictor.raw_left_cat_bitsets.view(np.uint8), axis=1, bitorder="little")
    left_sets = [frozenset(np.flatnonzero(row).tolist()) for row in bits]
    fields = ["feature_idx", "left", "right", "missing_go_to_left", "num_threshold"]
    fields += ["is_categorical", "bitset_idx", "is_leaf", "value"]
    nodes = [
        Leaf(scores=(value,))
        if is_leaf
        else Test(feature, left, right, bool(gap), threshold, left_sets[at] if by_set else None)
        for feature, left, right, gap, threshold, by_set, at, is_leaf, value in predictor.nodes[
            fields
        ].tolist()
    ]
    return ForeignTree(nodes, output)


def _categories_first(estimator: Any, features: list[Feature]) -> list[Feature]:
    """The estimator encodes its categorical columns itself, and moves them to the front."""
    if estimator.is_categorical_ is None:
        return features
    flagged = list(zip(features, estimator.is_categorical_, strict=True))
    encoder = estimator._preprocessor.named_transformers_["encoder"]
    encoded = transform([encoder], [feature for feature, flag in flagged if flag])
    return encoded + [feature for feature, flag in flagged if not flag]


ESTIMATORS: dict[str, Callable[[Any], Foreign]] = {
    "DecisionTreeClassifier": _decision_tree,
    "DecisionTreeRegressor": _regression_tree,
    "ExtraTreeClassifier": _decision_tree,
    "ExtraTreeRegressor": _regression_tree,
    "RandomForestClassifier": _forest,
    "RandomForestRegressor": _forest,
    "BalancedRandomForestClassifier": _forest,
    "ExtraTreesClassifier": _forest,
    "ExtraTreesRegressor": _forest,
    "GradientBoostingClassifier": _gradient_boosting,
    "GradientBoostingRegressor": _gradient_boosting,
    "HistGradientBoostingClassifier": _histogram_boosting,
    "HistGradientBoostingRegressor": _histogram_boosting,
}
