"""The tables at the end of predict.py, for `explain`, the checks and the script."""

import json
import re
from collections.abc import Iterator

from treecompile.columns.schema import Column
from treecompile.columns.stand_ins import may_be_typed, stand_ins
from treecompile.emit.branches import Test
from treecompile.emit.python.literals import (
    SYNTAX,
    dict_literal,
    set_literal,
    text_literal,
)
from treecompile.files.names import fold
from treecompile.model.model import Model
from treecompile.model.rules import rules
from treecompile.model.tree import Leaf
from treecompile.model.words import by_effect, present_values, reason

# How an interval from `pd.cut`, and a date, read as a category.
_END = r"-?(inf|(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?)"
_INTERVAL = re.compile(rf"[(\[]{_END}, {_END}[)\]]", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
MANY_RULES = 2000
"""Beyond this, Python reads the rules' words several times as fast from JSON as from literals."""


def may_be_objects(column: Column) -> bool:
    return may_be_typed(column) or are_intervals(column) or all(map(_DATE.match, column.categories))


def are_intervals(column: Column) -> bool:
    return bool(column.categories) and all(map(_INTERVAL.fullmatch, column.categories))


def stand_in_table(column: Column, tests: list[Test]) -> str:
    tested = {value for test in tests for value in test.values}
    if are_intervals(column):
        # pandas writes the same interval with and without a point, so it is known by its ends.
        ends = ((text[1:-1].replace("inf", "1e999"), text) for text in column.categories)
        return dict_literal((f"({pair})", text_literal(text)) for pair, text in ends)
    meanings = stand_ins(column, tested)
    return dict_literal(
        (SYNTAX.number(number), text_literal(text)) for number, text in meanings.items()
    )


def tested_texts(column: Column, tests: list[Test]) -> str:
    """The values that some test lists and the known ones that look like them, by folded form."""
    listed = {"", *(fold(str(value)) for test in tests for value in test.values)}
    alike: dict[str, list[str]] = {}
    for text in (*column.categories, *column.spellings):
        if fold(text) in listed:
            alike.setdefault(fold(text), []).append(text)
    return dict_literal(
        (text_literal(key), set_literal(texts)) for key, texts in sorted(alike.items())
    )


def wordings(model: Model) -> Iterator[tuple[Leaf, str]]:
    """Each of a lone tree's rules, with the words for what it asks of each column."""
    are_many = model.n_leaves > MANY_RULES
    for _, leaf, region in rules(model.trees[0], model.columns):
        words = {name: present_values(condition) for name, condition in region.items()}
        if are_many:
            yield leaf, f"loads({text_literal(json.dumps(words))})"
        else:
            yield (
                leaf,
                dict_literal((text_literal(name), text_literal(t)) for name, t in words.items()),
            )


def reasons(model: Model) -> list[tuple[str, str]]:
    """A scorecard's rules in words, largest effect first."""
    return [
        (model.rule_name(at, rule.leaf), text_literal(reason(model, at, rule)))
        for at, rule in by_effect(model)
    ]
