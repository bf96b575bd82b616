"""A Model as predict.py."""

import json
import keyword
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from treecompile.columns.schema import Column, Label
from treecompile.columns.stand_ins import may_be_typed, stand_ins
from treecompile.emit.branches import Test
from treecompile.emit.comments import else_note, header, range_note, rule_note
from treecompile.emit.deployment import deployed
from treecompile.emit.environment import render
from treecompile.emit.formatting import formatted, noted
from treecompile.emit.lowering import Limits, lower, tests_by_column
from treecompile.emit.names import identifiers
from treecompile.emit.options import CodeOptions
from treecompile.emit.syntax import Syntax, probability_literals
from treecompile.emit.totals import LARGEST_EXPONENT, Totals
from treecompile.engines.literals import decimal
from treecompile.errors import TreecompileError
from treecompile.files.names import fold
from treecompile.files.values.marks import MISSING_MARKS
from treecompile.model.model import Model
from treecompile.model.rules import rules
from treecompile.model.tree import Leaf
from treecompile.model.words import effect, explanation, present_values, reason, shown
from treecompile.options import from_keywords

_RESERVED = {*keyword.kwlist, "bool", "decide", "isnan", "row", "str", "type"}
_RESERVED_IN_SUMS = {"points", "rules", "total", "totals"}
_KINDS = ("number", "text", "boolean")
# How an interval from `pd.cut`, and a date, read as a category.
_END = r"-?(inf|(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?)"
_INTERVAL = re.compile(rf"[(\[]{_END}, {_END}[)\]]", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
_LONGEST_CHAIN = 2000
"""Python's compiler recurses at each `elif`, and gives up before 3,000."""
_MANY_RULES = 2000
"""Beyond this, Python reads the rules' words several times as fast from JSON as from literals."""


def text_literal(text: str) -> str:
    """In the quotes that black prefers."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
    return quote + text + quote


def literal(value: Label) -> str:
    if isinstance(value, str):
        return text_literal(value)
    return decimal(value) if isinstance(value, float) else str(value)


SYNTAX = Syntax(
    {
        "at_most": "{x} <= {v}",
        "above": "{x} > {v}",
        "is": "{x} == {v}",
        "is_not": "{x} != {v}",
        "in": "{x} in {{{v}}}",
        "not_in": "{x} not in {{{v}}}",
        "true": "{x} is True",
        "false": "{x} is False",
        "number.missing": "isnan({x})",
        "number.present": "not isnan({x})",
        "text.missing": '{x} == ""',
        "text.present": '{x} != ""',
        "boolean.missing": "{x} is None",
    },
    text_literal,
    lambda number: shown(number).replace("e+", "e"),
    either=" or ",
    both=" and ",
)


def to_python(model: Model, **keywords: Any) -> str:
    """The source of a module that needs only the standard library of Python 3.8."""
    options = from_keywords(CodeOptions, keywords)
    model, deployment = deployed(model, options.rename)
    columns = sorted(model.columns, key=lambda column: _KINDS.index(column.kind))
    reserved = _RESERVED | _RESERVED_IN_SUMS if model.ensemble else _RESERVED
    variables = identifiers((column.name for column in columns), reserved)
    # A sum's trees share one function, so an arm cannot return early.
    limits = Limits(chain=_LONGEST_CHAIN) if model.ensemble else Limits()
    routines = [lower(model.columns, tree, limits)[0] for tree in model.trees]
    if model.ensemble and any(routine.falls_through for routine in routines):
        raise TreecompileError(
            f"Python cannot compile a run of over {_LONGEST_CHAIN:,} branches in a sum of trees. "
            "Train shallower trees, or compile the model to another language."
        )
    trees = [routine.events for routine in routines]
    tests, totals = tests_by_column(chain(*trees)), Totals(model) if model.ensemble else None
    texts = [(c, tests.get(c.name, [])) for c in columns if c.kind == "text"]
    from_lightgbm = "lightgbm" in model.training.source.lower()
    source = render(
        "python/predict.py.j2",
        model=model,
        model_id=deployment.model_id,
        header=header(model, deployment),
        script=options.script,
        imports=_imports(model, tests, options.script),
        columns=columns,
        kinds={column.kind for column in columns},
        types={"number": "float", "text": "str", "boolean": "bool | None"},
        variables=variables,
        longest_name=max(map(len, variables), default=0),
        always=explanation(1, "", {}).partition("because ")[2],
        underscored={name for name in variables if from_lightgbm and "_" in name},
        answer_type=type(model.classes[0]).__name__ if model.classes else "float",
        labels=[literal(label) for label in model.classes],
        trees=trees,
        totals=totals,
        largest_exponent=LARGEST_EXPONENT,
        wordings=[] if model.ensemble else list(_wordings(model)),
        reasons=_reasons(model) if model.is_scorecard else [],
        stand_ins={c.name: _stand_ins(c, own) for c, own in texts if _may_be_objects(c)},
        has_intervals=any(_are_intervals(column) for column, _ in texts),
        tested={column.name: _tested(column, own) for column, own in texts},
        marks=_set(MISSING_MARKS),
        condition=partial(SYNTAX.condition, names=variables),
        else_note=partial(else_note, names=variables),
        range_note=partial(range_note, names=variables),
        rule_note=partial(rule_note, model),
        noted=noted,
        literal=literal,
        probabilities=probability_literals,
    )
    return formatted(source)


def _imports(model: Model, tests: dict[str, list[Test]], script: bool) -> list[str]:
    kinds = {column.kind for column in model.columns}
    numbers, link = "number" in kinds, model.ensemble and model.ensemble.link
    calls_isnan = any(
        test.column.kind == "number" and (test.missing or test.operator == "not_in")
        for test in chain(*tests.values())
    )
    has_objects = any(column.kind == "text" and _may_be_objects(column) for column in model.columns)
    modules = {"csv": script, "re": script and numbers, "sys": script}
    names = {
        "argparse": {"ArgumentParser": script},
        "decimal": {"Decimal": bool(kinds)},
        "json": {"loads": not model.ensemble and model.n_leaves > _MANY_RULES},
        "math": {"exp": link in ("softmax", "exp"), "isnan": calls_isnan, "nan": numbers},
        "numbers": {"Integral": numbers, "Real": bool(kinds)},
        "tempfile": {"TemporaryFile": script},
        "typing": {"Any": True, "Hashable": has_objects, "Iterator": script}
        | {"Mapping": True, "TypedDict": True},
        "unicodedata": {"normalize": script},
    }
    return [f"import {module}" for module, needed in modules.items() if needed] + [
        f"from {module} import {', '.join(filter(needed.get, needed))}"
        for module, needed in names.items()
        if any(needed.values())
    ]


def _may_be_objects(column: Column) -> bool:
    return (
        may_be_typed(column) or _are_intervals(column) or all(map(_DATE.match, column.categories))
    )


def _are_intervals(column: Column) -> bool:
    return bool(column.categories) and all(map(_INTERVAL.fullmatch, column.categories))


def _stand_ins(column: Column, tests: list[Test]) -> str:
    tested = {value for test in tests for value in test.values}
    if _are_intervals(column):
        # pandas writes the same interval with and without a point, so it is known by its ends.
        ends = ((text[1:-1].replace("inf", "1e999"), text) for text in column.categories)
        return _dict((f"({pair})", text_literal(text)) for pair, text in ends)
    meanings = stand_ins(column, tested)
    return _dict((SYNTAX.number(number), text_literal(text)) for number, text in meanings.items())


def _tested(column: Column, tests: list[Test]) -> str:
    """The values that some test lists and the known ones that look like them, by folded form."""
    listed = {"", *(fold(str(value)) for test in tests for value in test.values)}
    alike: dict[str, list[str]] = {}
    for text in (*column.categories, *column.spellings):
        if fold(text) in listed:
            alike.setdefault(fold(text), []).append(text)
    return _dict((text_literal(key), _set(texts)) for key, texts in sorted(alike.items()))


def _wordings(model: Model) -> Iterator[tuple[Leaf, str]]:
    """Each of a lone tree's rules, with the words for what it asks of each column."""
    are_many = model.n_leaves > _MANY_RULES
    for _, leaf, region in rules(model.trees[0], model.columns):
        words = {name: present_values(condition) for name, condition in region.items()}
        if are_many:
            yield leaf, f"loads({text_literal(json.dumps(words))})"
        else:
            yield leaf, _dict((text_literal(name), text_literal(t)) for name, t in words.items())


def _reasons(model: Model) -> list[tuple[str, str]]:
    """A scorecard's rules in words, largest effect first."""
    found = [(at, r) for at, tree in enumerate(model.trees) for r in rules(tree, model.columns)]
    found.sort(key=lambda pair: -effect(model, pair[0], pair[1].leaf))
    return [(model.rule_name(at, r.leaf), text_literal(reason(model, at, r))) for at, r in found]


def _dict(pairs: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in pairs) + "}"


def _set(texts: Iterable[str]) -> str:
    return "{" + ", ".join(map(text_literal, sorted(texts))) + "}"
