"""A Model as a SQL query, view, dbt model or expression."""

from functools import partial
from itertools import chain
from typing import Any

from treecompile.emit.deployment import Deployment, renamed, renames_of
from treecompile.emit.options import CodeOptions
from treecompile.emit.sql.case import Cells, events_of
from treecompile.emit.sql.layout import written
from treecompile.emit.sql.names import alias, outputs, refuse_shadowing, refuse_twins
from treecompile.emit.sql.source import DBT_TABLE, ScoreTable, dbt_model
from treecompile.emit.sql.steps import Step, Value, keeping
from treecompile.emit.sql.sums import SumQuery
from treecompile.emit.sql.tree import TreeQuery
from treecompile.engines.dialect import Dialect
from treecompile.engines.registry import ENGINES, connect, dialect_of, find_engine
from treecompile.errors import TreecompileError
from treecompile.files.names import names_in
from treecompile.model.model import Model
from treecompile.notices import notice
from treecompile.options import flag_of, from_keywords

DEFAULT_TABLE = "rows_to_score"


def to_sql(model: Model, dialect: str | None = None, **keywords: Any) -> str:
    """A SELECT of a table with the answer added. The keywords are those of `CodeOptions`."""
    options = from_keywords(CodeOptions, {"dialect": dialect, **keywords})
    engine = chosen_dialect(options.dialect, options.db)
    name = options.score_table or options.table or options.dbt or model.training.table
    if options.db is None:
        return query(model, engine, ScoreTable(name), options)
    if name is None:
        raise TreecompileError("--db needs the table that is to be scored. Give --score-table.")
    with connect(options.db) as database:
        return query(model, engine, ScoreTable(name, database.columns(name)), options)


def chosen_dialect(name: str | None, db: object = None) -> Dialect:
    if db is not None and name not in (None, found := dialect_of(db)):
        raise TreecompileError(f"--db is a {found} database, not {name}. Leave out --dialect.")
    if name is None and db is None:
        raise TreecompileError(
            "SQL needs --dialect or --db, since no SQL is right on every engine. "
            f"Choose from {', '.join(ENGINES)}."
        )
    return find_engine(name or dialect_of(db)).dialect


def query(model: Model, dialect: Dialect, table: ScoreTable, options: CodeOptions) -> str:
    _refuse_conflicts(model, options)
    model, deployment = _fitted_to(table, model, dialect, options)
    trees = [events_of(model, tree, dialect) for tree in model.trees]
    cells = Cells(dialect, model.columns, chain(*trees), table.columns, bare=options.expression)
    answers = (SumQuery if model.ensemble else TreeQuery)(model, dialect, trees)
    if options.expression:
        gives = "rule" if options.rule else "probability" if options.proba else "label"
        steps = [Step("", [Value("", answers.expression(options))])]
        return written(model, deployment, dialect, cells, steps, gives=gives)
    steps = answers.steps(outputs(model, options.output_column), options)
    training, read = model.training, [column.name for column in model.columns]
    existing = table.columns or [model.target, *read, *training.left_out, *training.unused]
    added = [value.name for step in steps for value in step.values]
    refuse_shadowing(deployment.selected or existing, added)
    if table.name is None:
        notice(f"The SQL reads a table called {DEFAULT_TABLE}. Name yours with --score-table.")
    source = DBT_TABLE if options.dbt else dialect.table(table.name or DEFAULT_TABLE)
    view = options.view and dialect.table(options.view)
    if view == source:
        raise TreecompileError("The view would replace the table it reads. Choose another --view.")
    selected = [dialect.column(name) for name in deployment.selected]
    steps = keeping(steps, selected, partial(alias, dialect=dialect))
    sql = written(model, deployment, dialect, cells, steps, gives=None, table=source, view=view)
    return dbt_model(sql, options.dbt) if options.dbt else sql


def _fitted_to(
    table: ScoreTable, model: Model, dialect: Dialect, options: CodeOptions
) -> tuple[Model, Deployment]:
    """The model with its columns spelt as the table spells them."""
    asked, own = renames_of(model, options.rename), [column.name for column in model.columns]
    found = table.find([asked.get(name, name) for name in own])
    renames = {old: new for old, new in zip(own, found, strict=True) if old != new}
    fitted = renamed(model, renames)
    refuse_twins(fitted, dialect)
    table.refuse_unfit(fitted, dialect)
    never_nan = [
        column.name
        for column in (fitted.columns if table.columns and dialect.guards.without_nan else ())
        if column.kind == "number"
        and table.columns[column.name].plain
        and table.columns[column.name].kind != "text"
    ]
    return fitted, Deployment(model.id, renames, table.find(names_in(options.select)), never_nan)


def _refuse_conflicts(model: Model, options: CodeOptions) -> None:
    if options.rule:
        model.trees_with_rules("--rule")
    if options.reasons < 0 or (options.reasons and not model.is_scorecard):
        raise TreecompileError("--reasons takes a count, and is for scorecards. A tree has --rule.")
    if options.proba and model.is_regression:
        raise TreecompileError("This model predicts a number, and has no classes for --proba.")
    if options.view and options.dbt:
        raise TreecompileError("dbt creates the view itself. Leave out --view or --dbt.")
    if not options.expression:
        return
    for keyword in ("select", "view", "dbt", "reasons"):
        if getattr(options, keyword):
            raise TreecompileError(f"An expression is no query. Leave out {flag_of(keyword)}.")
    if options.proba and (options.rule or model.event is None):
        raise TreecompileError(
            "An expression has one value: the label, the rule, or the probability of one of two "
            "classes. Leave out --proba or --expression."
        )
