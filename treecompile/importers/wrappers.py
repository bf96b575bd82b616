"""scikit-learn's estimators that wrap others: bagging, calibration, cut-offs, scaled targets."""

import copy
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import inf, nextafter
from typing import Any

import numpy as np
from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.importers.edges import Doubles, last_alike
from treecompile.importers.features import Feature, plain_value, refusal
from treecompile.importers.foreign import averaged
from treecompile.importers.scikit_learn import log_odds_per_score
from treecompile.importers.steps.pipelines import flat_steps
from treecompile.model.model import Ensemble, Model
from treecompile.model.tree import Leaf

Importer = Callable[[Any, list[Feature]], Model]
"""Imports a wrapped estimator, given what it sees."""


def _bagged(estimator: Any, features: list[Feature], imported: Importer) -> Model:
    classes = tuple(map(plain_value, getattr(estimator, "classes_", ())))
    members = []
    for member, seen in zip(estimator.estimators_, estimator.estimators_features_, strict=True):
        model = imported(member, [features[at] for at in seen])
        # A member's classes are positions, and it lacks those that its sample did not hold.
        places = [int(place) for place in model.classes] or [0]
        members.append(_rescored(model, lambda s, to=places: s @ np.eye(len(classes) or 1)[to]))  # type: ignore[misc]
    return _averaged(estimator, members, classes)


def _calibrated(estimator: Any, features: list[Feature], imported: Importer) -> Model:
    folds = estimator.calibrated_classifiers_
    classes = tuple(map(plain_value, estimator.classes_))
    models = [replace(imported(fold.estimator, features), classes=classes) for fold in folds]
    first, last = models[0], flat_steps(folds[0].estimator)[-1]
    if not first.ensemble:
        pairs = zip(folds, models, strict=True)
        members = [_rescored(model, _asked(fold, "predict_proba")) for fold, model in pairs]
        return _averaged(estimator, members, classes) if members[1:] else members[0]
    is_linear = estimator.method != "isotonic" and hasattr(last, "decision_function")
    if folds[1:] or not (is_linear and _has_log_odds(first)):
        raise refusal(
            f"this calibration of a {type(last).__name__}, which is no sum over its trees",
            "Calibrate a single tree; or a booster of two classes that has a decision_function, "
            "with method='sigmoid' and ensemble=False",
        )
    shares = _asked(folds[0], "decision_function")(np.array([0, 1 / log_odds_per_score(last)]))
    intercept, at_one = np.log(shares[:, 1] / shares[:, 0]).tolist()
    slope = at_one - intercept
    ensemble = Ensemble("softmax", (0.0, first.ensemble.base[1] * slope + intercept))
    return replace(_rescored(first, lambda scores: scores * slope), ensemble=ensemble)


def _asked(fold: Any, method: str) -> Callable[[Doubles], Doubles]:
    """What a fold's calibration makes of an estimator's answers."""
    from sklearn.base import BaseEstimator, ClassifierMixin

    def repeat(self: object, given: Doubles) -> Doubles:
        return given

    repeat.__name__ = method
    echo = type("Echo", (ClassifierMixin, BaseEstimator), {method: repeat})()
    echo.classes_ = fold.estimator.classes_
    asked = copy.copy(fold)
    asked.estimator = echo
    return asked.predict_proba  # type: ignore[no-any-return]


def _with_cutoff(estimator: Any, features: list[Feature], imported: Importer) -> Model:
    inner = getattr(estimator, "estimator_", estimator.estimator)
    model, by_score = imported(inner, features), estimator.response_method == "decision_function"
    threshold = getattr(estimator, "best_threshold_", None)
    if threshold is None:
        threshold, label = estimator.threshold, estimator.pos_label
        threshold = (0.0 if by_score else 0.5) if threshold == "auto" else threshold
    else:
        label = estimator._curve_scorer._get_pos_label()
    event, threshold = 1 if label is None else model.classes.index(label), float(threshold)
    model = replace(model, positive=event, threshold=None if by_score else threshold)
    if not model.ensemble:
        return _with_leaves(model, lambda leaves: [_labelled(n, event, threshold) for n in leaves])
    if by_score:
        cutoff = threshold * log_odds_per_score(flat_steps(inner)[-1])
    elif _has_log_odds(model):
        cutoff = _least(lambda lead: 1 / (1 + np.exp(-lead)) >= threshold, -700, 700)
    else:
        # The two totals add up to the number of trees.
        n_trees = len(model.trees)
        lead = 2 * Fraction(_least(lambda total: total / n_trees >= threshold, 0, n_trees + 1))
        cutoff = float(lead - n_trees)
        cutoff = nextafter(cutoff, inf) if cutoff < lead - n_trees else cutoff
    return replace(model, ensemble=replace(model.ensemble, cutoff=cutoff))


def _least(passes: Callable[[Doubles], Any], low: float, high: float) -> float:
    start, stop = np.array([[low], [high]], np.float64)
    return low if passes(start)[0] else nextafter(float(last_alike(passes, start, stop)[0]), inf)


def _labelled(leaf: Leaf, event: int, threshold: float) -> Leaf:
    return replace(leaf, label=event if leaf.probabilities[event] >= threshold else 1 - event)


def _with_scaled_target(estimator: Any, features: list[Feature], imported: Importer) -> Model:
    model = imported(estimator.regressor_, features)
    if not model.ensemble:
        model = _rescored(model, estimator.transformer_.inverse_transform)
        return _with_leaves(model, lambda leaves: [replace(n, spread=None) for n in leaves])
    if estimator.inverse_func is np.exp and model.ensemble.link == "identity":
        return replace(model, ensemble=replace(model.ensemble, link="exp"))
    raise refusal(
        "this TransformedTargetRegressor",
        "Wrap a single tree, or a booster with inverse_func=np.exp",
    )


def _has_log_odds(model: Model) -> bool:
    return len(model.classes) == 2 and bool(model.ensemble and model.ensemble.link == "softmax")


def _with_leaves(model: Model, changed: Callable[[list[Leaf]], list[Leaf]]) -> Model:
    trees = (tree.with_leaves(changed(list(tree.leaves()))) for tree in model.trees)
    return replace(model, trees=tuple(trees))


def _rescored(model: Model, function: Callable[[Doubles], Doubles]) -> Model:
    """`function` takes and gives a row of scores for each leaf."""

    def changed(leaves: list[Leaf]) -> list[Leaf]:
        rows = np.asarray(function(np.array([leaf.probabilities for leaf in leaves])))
        return [
            replace(
                leaf, scores=tuple(row), label=None if leaf.label is None else row.index(max(row))
            )
            for leaf, row in zip(leaves, rows.tolist(), strict=True)
        ]

    return _with_leaves(model, changed)


def _averaged(estimator: Any, members: Sequence[Model], classes: tuple[Any, ...]) -> Model:
    if any(member.ensemble for member in members):
        raise refusal(f"a {type(estimator).__name__} of ensembles", "Wrap single trees")
    known: dict[tuple[str, Any], set[str]] = {}
    for column in (column for member in members for column in member.columns):
        known.setdefault((column.name, column.kind), set()).update(column.categories)
    bare = (_with_leaves(m, lambda ns: [Leaf(scores=n.scores) for n in ns]) for m in members)
    return replace(
        members[0],
        classes=classes,
        columns=tuple(Column(*key, tuple(sorted(texts))) for key, texts in sorted(known.items())),
        trees=tuple(member.trees[0] for member in bare),
        ensemble=averaged(len(classes)),
    )


WRAPPERS: dict[str, Callable[[Any, list[Feature], Importer], Model]] = {
    "BaggingClassifier": _bagged,
    "BaggingRegressor": _bagged,
    "BalancedBaggingClassifier": _bagged,
    "CalibratedClassifierCV": _calibrated,
    "FixedThresholdClassifier": _with_cutoff,
    "TunedThresholdClassifierCV": _with_cutoff,
    "TransformedTargetRegressor": _with_scaled_target,
}
