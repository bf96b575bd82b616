"""LightGBM's models, read from the text that it saves. LightGBM itself is not needed."""

import json
import re
from collections.abc import Iterable
from functools import partial
from math import inf, nextafter
from typing import Any

from treecompile.columns.schema import MAX_CLASSES
from treecompile.importers.features import Feature, by_position, example_categories, refusal
from treecompile.importers.foreign import Foreign, ForeignTree, Test, boosted
from treecompile.model.model import Ensemble
from treecompile.model.tree import Leaf

# LightGBM reads anything this near to zero as zero: 1e-35 in single precision.
_ZERO = 1.0000000180025095e-35
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING = 0, 1
_LINKS: dict[str, Any] = {
    **dict.fromkeys(("binary", "multiclass", "cross_entropy"), "softmax"),
    **dict.fromkeys(
        ("regression", "regression_l1", "huber", "fair", "quantile", "mape"), "identity"
    ),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
}


def read_lightgbm(text: str, example: Any = None) -> Foreign:
    body, end, footer = text.replace("\r\n", "\n").partition("\nend of trees")
    if not end or ("\nparameters:" in footer and "\nend of parameters" not in footer):
        raise ValueError("it is cut short")
    header, *blocks = map(_fields, body.split("\nTree="))
    objective, *settings = header.get("objective", "custom").split()
    if objective not in _LINKS or "sqrt" in settings:
        raise refusal(
            f"LightGBM's {header.get('objective', objective)} objective",
            f"Use one of {', '.join(_LINKS)}",
        )
    link = _LINKS[objective]
    width = int(header["num_tree_per_iteration"])
    if not 0 < width <= MAX_CLASSES or len(blocks) % width:
        raise ValueError("its trees do not fit its classes")
    scale = float(dict(setting.split(":") for setting in settings).get("sigmoid", 1))
    if "average_output" in header:
        scale /= len(blocks) // width
    trees = [
        ForeignTree(
            _nodes(block, scale), 1 if width == 1 and link == "softmax" else position % width
        )
        for position, block in enumerate(blocks)
    ]
    names = header["feature_names"].split(" ")
    unnamed = names == [f"Column_{position}" for position in range(len(names))]
    encode = partial(_encode, header["feature_infos"].split(" "), footer, example)
    classes, ensemble = range(max(width, 2)), boosted([0.0] * width)
    if link != "softmax":
        classes, ensemble = range(0), Ensemble(link, (0.0,))
    return Foreign(
        "LightGBM", classes, trees, ensemble, None if unnamed else names, len(names), encode
    )


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _nodes(block: dict[str, str], scale: float) -> list[Test | Leaf]:
    def whole(key: str) -> list[int]:
        return [int(word) for word in block.get(key, "").split()]

    if block.get("is_linear", "0") != "0":
        raise refusal("LightGBM's linear leaves (linear_tree)")
    values = [float(word) * scale for word in block["leaf_value"].split()]
    starts, words = whole("cat_boundaries"), whole("cat_threshold")
    # Leaf k is written as ~k; here the leaves follow the splits.
    lefts, rights = (
        [child if child >= 0 else len(values) - 1 + ~child for child in whole(key)]
        for key in ("left_child", "right_child")
    )
    thresholds = map(float, block.get("threshold", "").split())
    nodes: list[Test | Leaf] = []
    for feature, left, right, flags, threshold in zip(
        whole("split_feature"), lefts, rights, whole("decision_type"), thresholds, strict=True
    ):
        if flags & _CATEGORICAL:
            bitset = words[starts[int(threshold)] : starts[int(threshold) + 1]]
            chosen = (
                32 * at + b for at, word in enumerate(bitset) for b in range(32) if word >> b & 1
            )
            nodes.append(Test(feature, left, right, False, categories=frozenset(chosen)))
        else:
            nodes.append(Test(feature, left, right, *_number_rule(flags, threshold)))
    if len(nodes) != len(values) - 1:
        raise ValueError("a tree's splits do not fit its leaves")
    return nodes + [Leaf(scores=(value,)) for value in values]


def _number_rule(flags: int, threshold: float) -> tuple[bool, float]:
    """Whether missing values go left, and the threshold on raw values."""
    if flags >> 2 == _ZERO_MISSING:
        raise refusal("LightGBM's zero_as_missing")
    missing_left = threshold >= 0 if flags >> 2 == _NOTHING_MISSING else flags & _DEFAULT_LEFT
    if abs(threshold) <= _ZERO:
        threshold = _ZERO if threshold >= 0 else nextafter(-_ZERO, -inf)
    return bool(missing_left), threshold


def _encode(infos: list[str], footer: str, example: Any, features: list[Feature]) -> list[Feature]:
    """pandas category columns reach the trees as their codes."""
    saved = re.search(r"^pandas_categorical:(.*)", footer, re.MULTILINE)
    lists = (saved and json.loads(saved[1])) or []
    known = example_categories(example)
    positions = [at for at, feature in enumerate(features) if feature.column in known]
    if len(positions) != len(lists):
        positions = _category_positions(infos, footer, lists)
    encoded = list(features)
    for position, categories in zip(positions, lists, strict=True):
        encoded[position] = by_position(categories).apply(features[position])
    return encoded


def _category_positions(infos: list[str], footer: str, lists: list[list[Any]]) -> list[int]:
    """The file lists each category column's values, in order, but not which columns they are."""

    def fits(position: int, categories: list[Any]) -> bool:
        seen = [] if infos[position] == "none" else infos[position].strip("[]").split(":")
        return all(re.fullmatch(r"-1|\d+", code) and int(code) < len(categories) for code in seen)

    def first_fit(positions: Iterable[int], wanted: Iterable[list[Any]]) -> list[int | None]:
        left = iter(positions)
        return [next((at for at in left if fits(at, categories)), None) for categories in wanted]

    declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", footer, re.MULTILINE)
    flagged = {at for at, info in enumerate(infos) if info[:1] != "[" and info != "none"}
    flagged.update(map(int, declared[1].split(",")) if declared else ())
    for candidates in (sorted(flagged), list(range(len(infos)))):
        earliest = first_fit(candidates, lists)
        latest = first_fit(reversed(candidates), reversed(lists))[::-1]
        if earliest == latest and None not in earliest:
            return [position for position in earliest if position is not None]
    raise refusal(
        "a LightGBM model that does not record which columns were pandas categories",
        "Pass example=training_frame to treecompile.load or from_model",
    )
