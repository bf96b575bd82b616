"""Writes a query out within what its engine can take, or says that it cannot be."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from math import inf
from typing import NoReturn

from treecompile.emit.comments import header, range_note
from treecompile.emit.deployment import Deployment
from treecompile.emit.environment import render
from treecompile.emit.sql.case import Case, Cells
from treecompile.emit.sql.names import alias
from treecompile.emit.sql.steps import Step
from treecompile.engines.dialect import Dialect
from treecompile.errors import TreecompileError
from treecompile.model.model import Model

_WORTH_MERGING = 200
"""Tests. SQLite can copy a nested cell's guard into each, which is quicker but takes memory."""
_WORTH_HIDING = 40
"""Tests. A JIT takes longer to compile more than it takes to run them on millions of rows."""


def written(
    model: Model,
    deployment: Deployment,
    dialect: Dialect,
    cells: Cells,
    steps: Sequence[Step],
    **context: object,
) -> str:
    """The SQL, without indents and comments if it would otherwise be too long."""
    cases = [case for step in steps for case in step.cases]
    if min(dialect.max_comparisons, dialect.max_case) < inf:
        sizes = [size for case in cases for size in _case_sizes(case, cells)]
        if sum(sizes) > dialect.max_comparisons:
            _refuse(dialect, f"about {dialect.max_comparisons:,} comparisons in a query")
        if max(sizes, default=0) > dialect.max_case:
            _refuse(dialect, f"about {dialect.max_case:,} comparisons in one CASE")
    n_tests = sum(len(event.tests) for case in cases for event in case.events)
    context |= {
        "dialect": dialect,
        "cells": cells,
        "steps": steps,
        "alias": partial(alias, dialect=dialect),
        "range_note": range_note,
        "hides": bool(dialect.uncompiled) and n_tests > _WORTH_HIDING,
        "is_small": n_tests <= _WORTH_MERGING,
        "first_case": next((case for case in cases if case.events[0].tests), None),
    }
    gives = f", expression: {context['gives']}" if context["gives"] else ""
    for compact in (False, True):
        body = render("sql/query.sql.j2", **context, compact=compact)
        lines = header(model, deployment, _notes(model, dialect, cells, body))
        heading = [f"treecompile dialect: {dialect.name}{gives}", "", *lines]
        sql = "".join(f"-- {line}".rstrip() + "\n" for line in heading) + body
        if len(sql.encode()) <= dialect.max_bytes:
            return sql
    _refuse(dialect, f"{dialect.max_bytes:,} bytes of SQL")


def _notes(model: Model, dialect: Dialect, cells: Cells, sql: str) -> str:
    """Those that this SQL needs, and no others."""
    notes = ["A missing value (NULL, NaN or '') goes to ELSE, unless a WHEN takes it."]
    if any(column.kind == "text" for column in model.columns):
        notes.append("So does a new category. Text must match exactly, whatever its collation.")
    if cells.is_lateral or cells.is_nested:
        notes.append("Each column is made ready for that once, below the tests.")
    if "CASE (" in sql:
        notes.append("Where text is stored as numbers or booleans, CASE (...) turns them back.")
    return " ".join(
        notes + [note for found, note in dialect.notes.items() if re.search(found, sql)]
    )


def _case_sizes(case: Case, cells: Cells) -> Iterator[int]:
    """The number of comparisons in each CASE, without those of the CASEs inside it."""
    by_depth = Counter[int]()
    for event in case.events:
        if event.kind == "end":
            yield by_depth.pop(event.depth)
        elif event.tests:
            by_depth[event.depth] += len(re.split(" AND | OR ", cells.condition(event.tests)))


def _refuse(dialect: Dialect, limit: str) -> NoReturn:
    raise TreecompileError(
        f"This model is too large for {dialect.name}, which takes {limit}. Train a smaller one "
        "with --max-leaves, or compile it for another engine."
    )
