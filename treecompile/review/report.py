"""One HTML page, needing no network, on which people can review a model and sign it off."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from markupsafe import Markup, escape

from treecompile.emit.environment import render
from treecompile.emit.python.source import to_python
from treecompile.emit.sql.query import chosen_dialect, to_sql
from treecompile.model.entropy import entropy
from treecompile.model.model import Model
from treecompile.model.words import event_name, leaf_answer, multiple, percent, plain, shown
from treecompile.notices import counted
from treecompile.review import charts, figures
from treecompile.review.colours import Palette
from treecompile.review.outline import Entry, counts_entropy, importance, mix, outlines
from treecompile.review.provenance import typed_options
from treecompile.review.rule_list import Listed, how_to_read, listed_rules

if TYPE_CHECKING:
    from treecompile.review.evaluation.result import Evaluation, RuleScore

_NODES_UNFOLDED = 40
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT = re.compile(f"{_LETTER}(?:[ _]*{_LETTER})*")


class RuleRow(NamedTuple):
    rule: Listed
    rows: int
    stated: float | None
    """As `Model.stated`; in a scorecard, the event's rate among the rule's training rows."""
    hits: int | None
    """The training rows that have the event, or else the label."""
    interval: figures.Interval | None
    now: RuleScore | None


def to_html(
    model: Model, sql: dict[str, Any] | None = None, checked: tuple[str, Evaluation] | None = None
) -> str:
    """With a dialect in `sql` the page shows the SQL too; `checked` is a named table's scores."""
    trees = outlines(model, "The report")
    code = {"Python": to_python(model, **sql or {})}
    if sql and (sql.get("dialect") or sql.get("db")):
        dialect = chosen_dialect(sql.get("dialect"), sql.get("db"))
        code[f"SQL for {dialect.name}"] = to_sql(model, **sql)
    depths = sorted(entry.depth for entries in trees for entry in entries)
    weights, validation = importance(model), model.training.validation
    columns = sorted(model.columns, key=lambda column: -weights[column.name])
    name, evaluation = checked or (None, None)
    return render(
        "report/report.html.j2",
        model=model,
        trees=trees,
        rules=_rule_rows(model, evaluation),
        notes=how_to_read(model),
        labels=[plain(label) for label in model.classes],
        event=None if model.event is None else event_name(model),
        palette=Palette(model, trees),
        depth=depths[-1],
        folded_from=max(depths[_NODES_UNFOLDED] - 1, 1) if len(depths) > _NODES_UNFOLDED else None,
        importance=weights,
        in_bits=counts_entropy(model),
        columns=columns,
        scores=_scores(model, evaluation),
        checked_name=name,
        evaluation=evaluation,
        charts=charts.charts(model, validation.bands if validation else ()),
        chart_size=(charts.WIDTH, charts.HEIGHT),
        options=typed_options(model),
        code=code,
        scoring=_scoring(model, [column.name for column in columns]),
        answer=lambda tree, leaf: leaf_answer(model, tree, leaf),
        describe=lambda entry: _describe(model, entry),
        mix=lambda counts: mix(model.classes, counts),
        figure=lambda value: figures.figure(value, model.spread),
        span=lambda interval: figures.span(interval, model.spread),
        typeable=_typeable,
        text=lambda value: _isolated(plain(value)),
        counted=counted,
        entropy=entropy,
        multiple=multiple,
    )


def _rule_rows(model: Model, evaluation: Evaluation | None) -> list[RuleRow]:
    """Highest rate or amount first; a scorecard's by tree, and those of many classes by label."""
    now = {str(score.rule): score for score in evaluation.rules} if evaluation else {}
    found = []
    for rule in listed_rules(model):
        leaf, rows = rule.leaf, sum(rule.leaf.counts)
        counted_class = leaf.label if model.event is None else model.event
        count = None if counted_class is None else leaf.counts[counted_class]
        stated, interval = None if model.ensemble else model.stated(leaf), None
        if count is not None and rows:
            stated = count / rows if stated is None else stated
            # Counts know nothing of weights.
            is_weighted = "weight" in model.training.options
            interval = figures.share_interval(stated if is_weighted else count / rows, rows)
        elif stated is not None and leaf.spread is not None:
            interval = figures.mean_interval(stated, leaf.spread, rows)
        found.append(RuleRow(rule, rows, stated, count, interval, now.get(rule.name)))

    def rank(row: RuleRow) -> tuple[float, float]:
        rule = row.rule
        if model.ensemble:
            return rule.tree, -model.points(rule.tree, rule.leaf)[0]
        return (rule.leaf.label or 0) * (model.event is None), -(row.stated or 0)

    return sorted(found, key=rank)


def _scores(model: Model, evaluation: Evaluation | None) -> dict[str, list[str]]:
    """By name: the score and the one to beat, on held-out rows and then on the checked table."""
    training, sources = model.training, []
    if training.validation:
        pair = training.validation.scores, training.validation.constant
        found, to_beat = (s | {"gini": 2 * s["auc"] - 1} if "auc" in s else s for s in pair)
        sources.append((found, to_beat))
    elif training.accuracy is not None:
        commonest = max(model.class_counts) / sum(model.class_counts)
        sources.append(({"accuracy": training.accuracy}, {"accuracy": commonest}))
    if evaluation:
        sources.append((evaluation.scores, evaluation.constant))
    return {
        title: [figures.score_text(name, each.get(name)) for pair in sources for each in pair]
        for name, title in figures.SCORE_NAMES.items()
        if any(name in scores for scores, _ in sources)
    }


def _describe(model: Model, entry: Entry) -> str:
    rows = counted(sum(entry.counts), "row")
    if model.ensemble:
        return rows
    if model.is_regression:
        return f"{rows}, mean {figures.amount(entry.means[0], model.spread)}"
    if model.event is not None:
        return f"{rows}, {percent(entry.means[model.event])} {event_name(model)}"
    return f"{rows}, gain {entry.gain:.3f}"


def _scoring(model: Model, names: list[str]) -> dict[str, Any]:
    """What the page's form needs to answer as the interpreter does."""
    by_name = {column.name: column for column in model.columns}
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "categories": column.categories,
            "spellings": list(column.spellings.items()),
            "escaped": [(_typeable(c), c) for c in column.categories if _typeable(c) != c],
        }
        for column in map(by_name.__getitem__, names)
    ]
    scoring = {"trees": model.trees, "ensemble": model.ensemble, "event": model.event}
    built: dict[str, Any] = msgspec.to_builtins(scoring)
    return built | {"columns": columns, "classes": [plain(label) for label in model.classes]}


def _typeable(category: str) -> str:
    """A field cannot hold a line break, nor show spaces at the ends, so those are spelt out."""
    return category if category.isprintable() and category == category.strip() else shown(category)


def _isolated(text: str) -> Markup:
    """Hebrew or Arabic would otherwise turn the numbers and signs around it back to front."""
    return Markup(_RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(text))))
