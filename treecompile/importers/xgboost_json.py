"""XGBoost's models, read from the JSON that it saves. XGBoost itself is not needed."""

import json
from functools import partial
from itertools import pairwise
from math import log
from typing import Any

import numpy as np

from treecompile.columns.schema import MAX_CLASSES
from treecompile.errors import import_extra
from treecompile.files.names import MAX_COLUMNS
from treecompile.importers.features import (
    Feature,
    as_boolean,
    by_position,
    example_categories,
    refusal,
)
from treecompile.importers.foreign import Foreign, ForeignTree, Test, boosted, single_precision
from treecompile.model.model import Ensemble
from treecompile.model.tree import Leaf
from treecompile.notices import notice

_ERRORS = ("squarederror", "squaredlogerror", "absoluteerror", "pseudohubererror", "quantileerror")
_LINKS: dict[str, Any] = {
    **dict.fromkeys(("binary:logistic", "multi:softprob", "multi:softmax"), "softmax"),
    **dict.fromkeys((f"reg:{loss}" for loss in (*_ERRORS, "linear")), "identity"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
}


def read_xgboost(content: bytes, example: Any = None, stop_early: bool | None = None) -> Foreign:
    """XGBClassifier stops at the best round and Booster does not; a file says which saved it."""
    learner = json.loads(content)["learner"]
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    if booster["name"] not in ("gbtree", "dart"):
        raise refusal(f"XGBoost's {booster['name']} booster", "Use gbtree")
    if int(settings.get("num_target", 1)) > 1:
        raise refusal("a model with several targets", "Fit a model for each")
    link = _link(learner["objective"]["name"])
    base, model = _base(learner, link), booster.get("gbtree", booster)["model"]
    # Dropout's weights lie beside the model up to XGBoost 3.2, and inside it later.
    dropout = booster.get("weight_drop") or model.get("weight_drop")
    weights = _singles(dropout or [1] * len(model["trees"]))
    kept = list(zip(model["trees"], weights, model["tree_info"], strict=True))
    if (best := learner.get("attributes", {}).get("best_iteration")) is not None:
        if stop_early or (stop_early is None and "scikit_learn" in learner["attributes"]):
            per_round = len(base) * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
            kept = kept[: (int(best) + 1) * per_round]
        else:
            notice(f"Kept every round, as Booster.predict does, although the best was {best}.")
    trees = [
        ForeignTree(_nodes(tree, weight), 1 if len(base) == 1 and link == "softmax" else output)
        for tree, weight, output in kept
    ]
    names, count = learner.get("feature_names") or None, int(settings["num_feature"])
    if count > MAX_COLUMNS:
        raise ValueError(f"it has over {MAX_COLUMNS:,} columns")
    saved = model.get("cats", {}).get("enc", [])
    encode = partial(_encode, learner.get("feature_types", []), saved, example)
    classes, ensemble = range(max(len(base), 2)), boosted(base)
    if link != "softmax":
        classes, ensemble = range(0), Ensemble(link, tuple(base))
    # Only the oldest estimators saved their own settings.
    missing = json.loads(learner.get("attributes", {}).get("scikit_learn", "{}")).get("missing")
    return Foreign("XGBoost", classes, trees, ensemble, names, count, encode, True, missing)


def json_of_ubj(content: bytes) -> bytes:
    xgboost = import_extra("xgboost", "xgboost", "Reading XGBoost's .ubj format")
    if not content.endswith(b"}"):
        raise ValueError("it is cut short")
    try:
        return bytes(xgboost.Booster(model_file=bytearray(content)).save_raw("json"))
    except xgboost.core.XGBoostError:
        raise ValueError("XGBoost cannot read it") from None


def _singles(numbers: list[Any]) -> list[float]:
    singles: list[float] = np.array(numbers, np.float32).tolist()
    return singles


def _link(objective: str) -> Any:
    if objective not in _LINKS:
        raise refusal(f"XGBoost's {objective} objective", f"Use one of {', '.join(_LINKS)}")
    return _LINKS[objective]


def _base(learner: dict[str, Any], link: str) -> list[float]:
    settings = learner["learner_model_param"]
    scores = _singles(settings["base_score"].strip("[]").split(","))
    if learner["objective"]["name"] == "binary:logistic":
        return [log(scores[0] / (1 - scores[0]))]
    if link != "softmax":
        return [log(scores[0]) if link == "exp" else scores[0]]
    return scores if len(scores) > 1 else scores * min(int(settings["num_class"]), MAX_CLASSES + 1)


def _nodes(tree: dict[str, Any], weight: float) -> list[Test | Leaf]:
    """Left takes `float32(value) < condition`, or the categories that are not listed."""
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise refusal("XGBoost's multi_output_tree")
    conditions = _singles(tree["split_conditions"])
    spans = zip(tree.get("categories_segments", []), tree.get("categories_sizes", []), strict=True)
    listed = {
        node: frozenset(tree["categories"][start : start + size])
        for node, (start, size) in zip(tree.get("categories_nodes", []), spans, strict=True)
    }
    fields = [tree[key] for key in ("split_indices", "left_children", "right_children")]
    tests = map(
        Test, *fields, map(bool, tree["default_left"]), single_precision(conditions, strict=True)
    )
    nodes: list[Test | Leaf] = []
    for at, test in enumerate(tests):
        if test.left < 0:
            nodes.append(Leaf(scores=(conditions[at] * weight,)))
        elif at in listed:
            missing_left = not test.missing_left
            nodes.append(Test(test.feature, test.right, test.left, missing_left, 0.0, listed[at]))
        else:
            nodes.append(test)
    return nodes


def _encode(
    types: list[str], saved: list[dict[str, Any]], example: Any, features: list[Feature]
) -> list[Feature]:
    known, encoded = example_categories(example), list(features)
    for position, (kind, feature) in enumerate(zip(types, features, strict=False)):
        if kind == "i":
            encoded[position] = as_boolean(feature)
        elif kind == "c":
            entry = saved[position] if saved else {"values": []}
            categories = _categories(entry) or known.get(feature.column)
            if categories:
                encoded[position] = by_position(categories).apply(feature)
            elif entry["values"]:
                raise refusal(
                    f"column {feature.column!r}, whose non-ASCII categories XGBoost saves garbled",
                    "Pass example=training_frame to treecompile.load or from_model",
                )
            else:
                notice(
                    f"The model names no categories for {feature.column!r}, so its values are "
                    "taken to be their codes 0, 1, 2, ... If they are not, pass "
                    "example=training_frame to treecompile.load or from_model."
                )
    return encoded


def _categories(entry: dict[str, Any]) -> list[Any] | None:
    values: list[Any] = entry["values"]
    if "offsets" not in entry:
        return values
    # XGBoost 3.2 cuts the bytes at offsets that count characters, so only ASCII can be trusted.
    if not all(0 <= byte < 128 for byte in values):
        return None
    return [bytes(values[start:stop]).decode() for start, stop in pairwise(entry["offsets"])]
