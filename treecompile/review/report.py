"""One HTML page, needing no network, on which a person can review a model."""

from typing import Any

import msgspec

from treecompile.emit.environment import render
from treecompile.emit.python import to_python
from treecompile.emit.sql.query import chosen_dialect, to_sql
from treecompile.model.entropy import entropy
from treecompile.model.model import Model
from treecompile.model.words import plain, support
from treecompile.review.colours import class_colours, stripes
from treecompile.review.outline import importance, mix, outline
from treecompile.review.rule_list import MISSING_NOTE, listed_rules

_NODES_UNFOLDED = 40


def to_html(model: Model, sql: dict[str, Any] | None = None) -> str:
    """`sql` holds the keywords of `to_sql`; with a dialect, the page shows the SQL too."""
    entries = list(outline(model, "The report"))
    totals, colours = entries[0].counts, class_colours(entries[0].counts)
    code = {"Python": to_python(model, **sql or {})}
    if sql and (sql.get("dialect") or sql.get("db")):
        dialect = chosen_dialect(sql.get("dialect"), sql.get("db"))
        code[f"SQL for {dialect.name}"] = to_sql(model, **sql)
    depths = sorted(entry.depth for entry in entries)
    weights = importance(model)
    return render(
        "report/report.html.j2",
        model=model,
        entries=entries,
        rules=listed_rules(model),
        labels=[plain(label) for label in model.classes],
        colours=colours,
        totals=totals,
        right=sum(leaf.counts[leaf.label or 0] for leaf in model.trees[0].leaves()),
        depth=depths[-1],
        folded_from=max(depths[_NODES_UNFOLDED] - 1, 1) if len(depths) > _NODES_UNFOLDED else None,
        importance=weights,
        columns=sorted(model.columns, key=lambda column: -weights[column.name]),
        code=code,
        nodes=msgspec.to_builtins(model.trees[0].nodes),
        missing_note=MISSING_NOTE,
        stripes=lambda counts: stripes(colours, counts),
        mix=lambda counts: mix(model.classes, counts),
        entropy=entropy,
        plain=plain,
        support=support,
    )
