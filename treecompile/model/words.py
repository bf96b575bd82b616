"""Values, conditions and rules as people read them."""

import json
from collections.abc import Iterable, Mapping
from math import inf

from treecompile.columns.schema import Label
from treecompile.files.notes import quoted
from treecompile.model.conditions import ANYTHING, Condition
from treecompile.model.tree import Category, Leaf
from treecompile.notices import counted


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


def support(leaf: Leaf) -> str:
    """`402 of 602 rows`."""
    rows = sum(leaf.counts)
    if not rows or leaf.label is None:
        return "no training rows"
    return f"{leaf.counts[leaf.label]:,} of {counted(rows, 'row')}"


def present_values(condition: Condition) -> str:
    """What follows `age is` for a value that is not missing: `over 30 and at most 45`."""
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


def explanation(rule: int | None, label: Label, reasons: Mapping[str, str]) -> str:
    """`Rule 2: good, because records is "yes" and income is over 142.5`."""
    because = " and ".join(f"{column} is {words}" for column, words in reasons.items())
    return f"Rule {rule}: {label}, because {because or 'every row gets this label'}"
