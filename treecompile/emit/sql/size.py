"""Keeps a query within what its engine can take, or says that it cannot be."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from math import inf
from typing import Any, NoReturn

from treecompile.emit.branches import Test
from treecompile.emit.comments import sql_header
from treecompile.emit.environment import render
from treecompile.emit.lowering import Event
from treecompile.emit.sql.dialect import Dialect
from treecompile.errors import TreecompileError


def fitted(
    template: str, context: dict[str, Any], dialect: Dialect, trees: list[list[Event]]
) -> str:
    """The SQL, without indents and comments if it would otherwise be too long."""
    if min(dialect.max_comparisons, dialect.max_case) < inf:
        cases = [size for events in trees for size in _case_sizes(events, context["condition"])]
        if sum(cases) > dialect.max_comparisons:
            _refuse(dialect, f"about {dialect.max_comparisons:,} comparisons in a query")
        if max(cases, default=0) > dialect.max_case:
            _refuse(dialect, f"about {dialect.max_case:,} comparisons in one CASE")
    for compact in (False, True):
        body = render(template, **context, compact=compact)
        header = sql_header(context["model"], dialect, body)
        sql = render("sql/heading.sql.j2", **context, header=header) + body
        if len(sql.encode()) <= dialect.max_bytes:
            return sql
    _refuse(dialect, f"{dialect.max_bytes:,} bytes of SQL")


def _case_sizes(events: list[Event], condition: Callable[[tuple[Test, ...]], str]) -> Iterator[int]:
    """The number of comparisons in each CASE, without those of the CASEs inside it."""
    by_depth = Counter[int]()
    for event in events:
        if event.kind == "end":
            yield by_depth.pop(event.depth)
        elif event.tests:
            by_depth[event.depth] += len(re.split(" AND | OR ", condition(event.tests)))


def _refuse(dialect: Dialect, limit: str) -> NoReturn:
    raise TreecompileError(
        f"This model is too large for {dialect.name}, which takes {limit}. Train a smaller one "
        "with --max-leaves, or compile it for another engine."
    )
