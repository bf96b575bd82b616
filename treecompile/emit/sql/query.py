"""A Model as a SQL query or expression."""

from collections.abc import Callable
from functools import partial
from typing import Any

from treecompile.emit.comments import comment
from treecompile.emit.lowering import Limits, lower
from treecompile.emit.sql import ensemble as sql_ensemble
from treecompile.emit.sql.dialect import Dialect
from treecompile.emit.sql.dialects import find_dialect
from treecompile.emit.sql.names import (
    Outputs,
    alias,
    outputs,
    refuse_shadowing,
    refuse_twins,
    table_reference,
)
from treecompile.emit.sql.size import fitted
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.tree import Leaf
from treecompile.model.words import shown, support
from treecompile.notices import notice

DEFAULT_TABLE = "rows_to_score"


def to_sql(
    model: Model,
    dialect: str | Dialect,
    *,
    table: str | None = None,
    proba: bool = False,
    rule: bool = False,
    expression: bool = False,
    output_column: str = "prediction",
) -> str:
    """A SELECT of `table` with the label added, and on request the rule and probabilities.

    Probabilities come with the rule number, by which they are looked up. With `expression` the
    result is the bare CASE, which gives the label, or with `rule` the rule number.
    """
    engine = find_dialect(dialect) if isinstance(dialect, str) else dialect
    if rule or expression:
        model.only_tree("--rule" if rule else "--expression")
    if expression and proba:
        raise TreecompileError("An expression has one value. Leave out --proba or --expression.")
    refuse_twins(model, engine)
    limits = Limits(engine.max_nesting, strict_nesting=True, chain=float("inf"))
    trees = [lower(model, tree, limits)[0].events for tree in model.trees]
    quote = (engine.bare_quote if expression else None) or engine.quote
    names = {column.name: "t." * (not expression) + quote(column.name) for column in model.columns}
    context: dict[str, Any] = {
        "model": model,
        "dialect": engine,
        "condition": partial(engine.syntax.condition, names=names),
        "events": trees[0],
        "answer": _answer(model, engine, by_rule=rule or proba),
        "gives": ("rule" if rule else "label") if expression else None,
    }
    if expression:
        return fitted("sql/expression.sql.j2", context, engine, trees)
    added = outputs(model, output_column)
    chosen = [added.label, *added.probabilities * proba]
    chosen += added.scores if model.ensemble else [added.rule] * (rule or proba)
    refuse_shadowing(
        [model.target, *names, *model.training.left_out, *model.training.unused], chosen
    )
    context |= {"table": _table(table or model.training.table, engine), "added": added}
    context["alias"] = partial(alias, dialect=engine)
    if model.ensemble:
        context |= sql_ensemble.context(model, engine, trees, added, proba)
        return fitted("sql/ensemble.sql.j2", context, engine, trees)
    if rule or proba:
        return fitted(
            "sql/rules.sql.j2", context | _lookup(model, engine, added, proba), engine, trees
        )
    return fitted("sql/select.sql.j2", context, engine, trees)


def _table(name: str | None, dialect: Dialect) -> str:
    if name is None:
        notice(f"The SQL reads a table called {DEFAULT_TABLE}. Name yours with --score-table.")
    return table_reference(name or DEFAULT_TABLE, dialect)


def _answer(model: Model, dialect: Dialect, by_rule: bool) -> Callable[[Leaf], tuple[str, str]]:
    """Gives a leaf's value in the CASE, and the comment beside it."""
    if by_rule:
        words = [comment(shown(label)) for label in model.classes]
        return lambda leaf: (str(leaf.rule), f"{words[leaf.label or 0]}: {support(leaf)}")
    labels = [dialect.label(label) for label in model.classes]
    return lambda leaf: (labels[leaf.label or 0], f"rule {leaf.rule}: {support(leaf)}")


def _lookup(model: Model, dialect: Dialect, added: Outputs, proba: bool) -> dict[str, object]:
    """Each rule's label and probabilities, so that the tree stands once and runs once."""
    names = [alias(name, dialect) for name in (added.label, *added.probabilities * proba)]
    labels = [dialect.label(label) for label in model.classes]
    cells = {
        leaf.rule or 0: [labels[leaf.label or 0], *map(dialect.double, leaf.probabilities * proba)]
        for leaf in model.trees[0].leaves()
    }
    last = max(cells)
    if dialect.indexes_lists and last <= 10 * len(cells) + 1000:
        rows = [cells.get(number, ["NULL"] * len(names)) for number in range(1, last + 1)]
        return {"lists": list(zip(names, zip(*rows, strict=True), strict=True))}
    rows = [[str(number), *cells[number]] for number in sorted(cells)]
    rules = dialect.rows.write(["treecompile_rule", *names], rows)
    return {"lists": None, "names": names, "rules": rules}
