"""Values, conditions and rules as people read them."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from math import floor, inf, log10
from typing import TYPE_CHECKING

from treecompile.columns.schema import Label
from treecompile.files.notes import quoted
from treecompile.model.conditions import ANYTHING, Condition
from treecompile.model.rules import Region, Rule, rules
from treecompile.model.tree import Category, Leaf
from treecompile.notices import counted

if TYPE_CHECKING:
    from treecompile.model.model import Model

NO_CONDITION = "every row gets this label"


def shown(value: Category) -> str:
    """Text in double quotes on one line, booleans in lower case, numbers as short as is exact."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    return quoted(value, longest=None) if isinstance(value, str) else json.dumps(value)


def plain(name: Label) -> str:
    """A column's name or a label: bare, unless it would break the line or drive a terminal."""
    if not isinstance(name, str):
        return shown(name) if isinstance(name, bool) else str(name)
    return name if name.isprintable() else shown(name)


def listed(words: Iterable[str], last_joint: str = "or") -> str:
    """`a`, `a or b`, `a, b or c`."""
    *first, last = words
    return f"{', '.join(first)} {last_joint} {last}" if first else last


def percent(share: float) -> str:
    """Two digits that matter, and never 0% or 100% for a share that is neither."""
    rest = float(f"{100 * min(share, 1 - share):.2g}")
    places = min(max(1 - floor(log10(rest)), 0), 6) if rest > 0 else 0
    return f"{100 * share:.{places}f}%"


def event_name(model: Model) -> str:
    """`bad`; or `default=1`, since a bare number or boolean after a rate says nothing."""
    label = model.classes[model.event or 0]
    return plain(label) if isinstance(label, str) else f"{plain(model.target)}={plain(label)}"


def rate(model: Model, probability: float) -> str:
    """`67% bad, 2.4x the average`, for a model of two classes."""
    text = f"{percent(probability)} {event_name(model)}"
    return f"{text}, {multiple(probability, model.average)}" if model.average else text


def multiple(probability: float, average: float) -> str:
    times = probability / average
    return f"{times:.{2 if times < 0.95 else 1 if times < 9.95 else 0}f}x the average"


def evidence(model: Model, leaf: Leaf) -> str:
    """What stands beside a rule's answer: its stated rate, and the training rows behind it.

    Two classes: `67% bad, 2.4x the average; 402 of 602 rows`. More: `65%; 402 of 602 rows`.
    A number: `602 rows, spread 12.5`. In a scorecard: `773 rows, 41% bad`.
    """
    rows = sum(leaf.counts)
    seen = counted(rows, "row") if rows else "no training rows"
    if model.is_regression:
        return seen if leaf.spread is None else f"{seen}, spread {shown(leaf.spread)}"
    if model.ensemble:
        if model.event is None or not rows:
            return seen
        return f"{seen}, {percent(leaf.counts[model.event] / rows)} {event_name(model)}"
    counted_class = model.stated_class(leaf)
    probability = leaf.probabilities[counted_class]
    stated = percent(probability) if model.event is None else rate(model, probability)
    return f"{stated}; {f'{leaf.counts[counted_class]:,} of ' * bool(rows)}{seen}"


def level_runs(levels: Collection[Category], order: Sequence[str]) -> list[str]:
    """Some of an ordered column's levels, each unbroken run by its ends: `C4 to G5`."""

    def bare(level: str) -> str:
        is_plain = re.fullmatch(r"[\w.+-]+", level) and level not in ("missing", "new")
        return level if is_plain else shown(level)

    runs = [list(run) for inside, run in groupby(order, lambda level: level in levels) if inside]
    return [f"{bare(run[0])} to {bare(run[-1])}" if run[1:] else bare(run[0]) for run in runs]


def present_values(condition: Condition) -> str:
    """What follows `age is` for a value that is not missing: `over 30 and at most 45`."""
    if condition.order and (condition.only or condition.excluded):
        levels = condition.only or set(condition.order) - condition.excluded
        return listed(level_runs(levels, condition.order) + ["new"] * (condition.only is None))
    if condition.only is not None:
        return listed(map(shown, sorted(condition.only))) if condition.only else "missing"
    parts = []
    if condition.low > -inf:
        parts.append(f"over {shown(condition.low)}")
    if condition.high < inf:
        parts.append(f"at most {shown(condition.high)}")
    if excluded := [shown(value) for value in sorted(condition.excluded)]:
        parts.append(f"neither {listed(excluded, 'nor')}" if excluded[1:] else f"not {excluded[0]}")
    return " and ".join(parts) or "not missing"


def formula(column: str, condition: Condition) -> str:
    """A condition in brief: `30 < age <= 45 (or missing)`, `home is "rent" or "other"`."""
    low, high = condition.low, condition.high
    if condition == ANYTHING:
        return f"{column} is anything"
    if condition.only is not None or condition.excluded or (low, high) == (-inf, inf):
        text = f"{column} is {present_values(condition)}"
    elif low == -inf:
        text = f"{column} <= {shown(high)}"
    elif high == inf:
        text = f"{column} > {shown(low)}"
    else:
        text = f"{shown(low)} < {column} <= {shown(high)}"
    if not condition.missing or condition.only == frozenset():
        return text
    return f"{text} (or is missing)" if condition.excluded else f"{text} (or missing)"


def in_words(region: Region) -> list[str]:
    """Each condition of a rule, as `formula` has it."""
    return [formula(plain(name), taken) for name, taken in region.items()] or ["always"]


def leaf_answer(model: Model, tree: int, leaf: Leaf) -> str:
    """The label or the number; in a scorecard, the points that the rule adds."""
    if model.ensemble:
        return points_text(model, model.points(tree, leaf))
    return shown(leaf.scores[0]) if model.is_regression else plain(model.classes[leaf.label or 0])


def points_text(model: Model, points: Sequence[float]) -> str:
    """`+142`, or among many classes `Adelie +12, Gentoo -30`."""
    if len(points) == 1:
        return f"{int(points[0]):+}"
    pairs = zip(model.classes, points, strict=True)
    return ", ".join(f"{plain(label)} {int(each):+}" for label, each in pairs if each) or "+0"


def by_effect(model: Model) -> list[tuple[int, Rule]]:
    """A scorecard's rules with their trees, from the one that moves the answer most, either way."""

    def effect(tree: int, leaf: Leaf) -> float:
        points = model.points(tree, leaf)
        return max(points) - min(points) if points[1:] else abs(points[0])

    trees = enumerate(model.trees_with_rules("Explaining"))
    found = [(at, rule) for at, tree in trees for rule in rules(tree, model.columns)]
    return sorted(found, key=lambda pair: -effect(pair[0], pair[1].leaf))


def reason(model: Model, tree: int, rule: Rule) -> str:
    """`rule 1.2 (+142): records is "yes" and income <= 142.5`."""
    name, points = model.rule_name(tree, rule.leaf), leaf_answer(model, tree, rule.leaf)
    return f"rule {name} ({points}): {' and '.join(in_words(rule.region))}"


def scorecard_explanation(answer: Label, reasons: Iterable[str]) -> str:
    """`reasons` are those of the rules that fired, largest effect first."""
    return f"{answer}, because of {'; '.join(reasons)}"


def explanation(rule: int | None, answer: Label, reasons: Mapping[str, str]) -> str:
    """`Rule 2: good, because records is "yes" and income is over 142.5`."""
    because = " and ".join(f"{column} is {words}" for column, words in reasons.items())
    return f"Rule {rule}: {answer}, because {because or NO_CONDITION}"
