"""What the templates of predict.py are filled with."""

import keyword
from functools import partial
from itertools import chain
from typing import Any

from treecompile.columns.schema import KINDS
from treecompile.emit.branches import Test
from treecompile.emit.comments import else_note, header, range_note, rule_note
from treecompile.emit.deployment import deployed
from treecompile.emit.environment import render
from treecompile.emit.lowering import Limits, lower, tests_by_column
from treecompile.emit.names import identifiers
from treecompile.emit.options import CodeOptions
from treecompile.emit.python import tables
from treecompile.emit.python.formatting import formatted, noted
from treecompile.emit.python.literals import SYNTAX, literal, set_literal
from treecompile.emit.syntax import probability_literals
from treecompile.emit.totals import LARGEST_EXPONENT, Totals
from treecompile.errors import TreecompileError
from treecompile.files.values.marks import MISSING_MARKS
from treecompile.model.model import Model
from treecompile.model.words import NO_CONDITION
from treecompile.options import from_keywords

_RESERVED = {*keyword.kwlist, "bool", "decide", "isnan", "row", "str", "type"}
_RESERVED_IN_SUMS = {"points", "rules", "total", "totals"}
_LONGEST_CHAIN = 2000
"""Python's compiler recurses at each `elif`, and gives up before 3,000."""


def to_python(model: Model, **keywords: Any) -> str:
    """The source of a module that needs only the standard library of Python 3.8."""
    options = from_keywords(CodeOptions, keywords)
    model, deployment = deployed(model, options.rename)
    columns = sorted(model.columns, key=lambda column: KINDS.index(column.kind))
    reserved = _RESERVED | _RESERVED_IN_SUMS if model.ensemble else _RESERVED
    variables = identifiers((column.name for column in columns), reserved)
    # A sum's trees share one function, so an arm cannot return early.
    limits = Limits(chain=_LONGEST_CHAIN) if model.ensemble else Limits()
    routines = [lower(model, tree, limits)[0] for tree in model.trees]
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
        always=NO_CONDITION,
        underscored={name for name in variables if from_lightgbm and "_" in name},
        answer_type=type(model.classes[0]).__name__ if model.classes else "float",
        labels=[literal(label) for label in model.classes],
        trees=trees,
        totals=totals,
        largest_exponent=LARGEST_EXPONENT,
        wordings=[] if model.ensemble else list(tables.wordings(model)),
        reasons=tables.reasons(model) if model.is_scorecard else [],
        stand_ins={
            c.name: tables.stand_in_table(c, own) for c, own in texts if tables.may_be_objects(c)
        },
        has_intervals=any(tables.are_intervals(column) for column, _ in texts),
        tested={column.name: tables.tested_texts(column, own) for column, own in texts},
        marks=set_literal(MISSING_MARKS),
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
    has_objects = any(
        column.kind == "text" and tables.may_be_objects(column) for column in model.columns
    )
    modules = {"csv": script, "re": script and numbers, "sys": script}
    names = {
        "argparse": {"ArgumentParser": script},
        "decimal": {"Decimal": bool(kinds)},
        "json": {"loads": not model.ensemble and model.n_leaves > tables.MANY_RULES},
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
