"""A table in an engine as rows to learn from: the database's side of `columns/policy/`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.policy import demands, target
from treecompile.columns.policy.choice import Choice, Roles
from treecompile.columns.policy.known import with_known_spellings
from treecompile.columns.policy.order import in_order
from treecompile.columns.policy.predictors import choose_predictors
from treecompile.columns.schema import MAX_CLASSES, Column, Kind, Label
from treecompile.columns.table import Stray
from treecompile.errors import TreecompileError
from treecompile.files.notes import Notes, quoted
from treecompile.indb.profiles import profiles_of, texts_of
from treecompile.indb.reading import Reader
from treecompile.indb.relation import Relation, open_relation
from treecompile.indb.roles import check_demand, check_is_number, time_sql, weight_sql

MAX_CATEGORIES = 100_000

Speller = Callable[[str, dict[str, int]], Column]
"""Makes a text column from its name and the rows of each value."""


@dataclass(frozen=True)
class SurveyedTable:
    """As `TrainingTable`, with SQL on the table `t` in place of each array."""

    name: str | None
    target: Column
    classes: tuple[Label, ...]
    class_counts: NDArray[np.int64]
    """Where the target is a number, one count of all rows."""
    predictors: list[Column]
    left_out: dict[str, str]
    reader: Reader
    weight_sql: str | None
    group_sql: str | None
    time_sql: str | None
    group: str | None
    seen_once: dict[str, int]
    """By column of text, the values that only one row has."""
    strays: dict[str, Stray] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return int(self.class_counts.sum())


@contextmanager
def survey_database(data: Any, table: str | None, choice: Choice) -> Iterator[SurveyedTable]:
    with open_relation(data, table) as relation:
        yield survey(relation, choice, _exactly)


def _exactly(name: str, rows: dict[str, int]) -> Column:
    return Column(name, "text", tuple(sorted(rows)))


def survey(
    relation: Relation,
    choice: Choice,
    spell: Speller,
    own_orders: Mapping[str, Sequence[str]] | None = None,
    spelling_key: Callable[[str], str] = str,
) -> SurveyedTable:
    roles = choice.roles(list(relation.types), relation.title)
    kinds = {name: _kind(relation, name, roles) for name in relation.types}
    if choice.task == "regression":
        check_is_number(relation, roles.target, demands.TARGET)
        kinds[roles.target] = "number"
    reader = Reader(relation, roles.target, kinds[roles.target])
    column, classes, counts = _target(reader, roles.target, kinds[roles.target], choice, spell)
    weights = None if roles.weight is None else weight_sql(reader, roles.weight)
    times = None if roles.time is None else time_sql(reader, roles.time)
    candidates = {name: kinds[name] for name in roles.candidates(list(kinds))}
    (profiles, listed), notes = profiles_of(reader, candidates, roles, int(counts.sum())), Notes()
    verdict = choose_predictors(profiles, roles, notes)
    notes.flush()
    # A column of numbers that has none cannot be split, even if the user insists on it.
    left_out = {p.name: "empty" for p in profiles if p.holds == "number" and not p.cells}
    left_out |= verdict.left_out
    used = [profile for profile in profiles if profile.name not in left_out]
    worded = [p for p in used if kinds[p.name] == "text" and p.name not in verdict.presence_only]
    if crowded := next((p for p in worded if (p.distinct or 0) > MAX_CATEGORIES), None):
        raise TreecompileError(
            f"Column {quoted(crowded.name)} has {crowded.distinct:,} different values, over the "
            f"limit of {MAX_CATEGORIES:,} in a database. Leave it out with --ignore."
        )
    listed |= texts_of(reader, [profile.name for profile in worded if profile.name not in listed])
    counted = {profile.name: listed[profile.name] for profile in worded}
    texts = {}
    for name, rows in counted.items():
        spelt = with_known_spellings(spell(name, rows), roles.known.get(name), spelling_key)
        texts[name] = in_order(spelt, roles, (own_orders or {}).get(name))
    left_out |= {name: "empty" for name, column in texts.items() if not column.categories}
    group = verdict.group
    return SurveyedTable(
        relation.name,
        column,
        classes,
        counts,
        [texts.get(p.name, Column(p.name, kinds[p.name])) for p in used if p.name not in left_out],
        left_out,
        reader,
        weights,
        None if group is None else reader.cell(group, kinds[group]),
        times,
        group,
        {name: list(rows.values()).count(1) for name, rows in counted.items()},
    )


def _kind(relation: Relation, name: str, roles: Roles) -> Kind:
    holds = relation.types[name]
    return "text" if name in roles.texts or holds == "date" or holds == "other" else holds


def _target(
    reader: Reader, name: str, kind: Kind, choice: Choice, spell: Speller
) -> tuple[Column, tuple[Label, ...], NDArray[np.int64]]:
    cells = f"(SELECT {reader.target} AS y FROM {reader.relation.reference} AS t) AS c"
    found = reader.fetch(f"SELECT y, COUNT(*) AS n FROM {cells} GROUP BY y LIMIT {MAX_CLASSES + 2}")
    present = found[found["y"].notna()]
    n_rows, labelled = int(found["n"].sum()), int(present["n"].sum())
    rows = dict(zip(present["y"].tolist(), present["n"].tolist(), strict=True))
    if is_cut_short := len(rows) > MAX_CLASSES:
        totals = reader.fetch(f"SELECT COUNT(*) AS n, COUNT(y) AS labelled FROM {cells}")
        n_rows, labelled = totals.to_numpy(np.int64)[0].tolist()
    target.check_rows(name, n_rows, labelled, reader.relation.title)
    if kind == "number" and (is_cut_short or max(map(abs, rows)) > demands.TARGET.most):
        check_demand(reader.relation, name, reader.target, demands.TARGET)
    if target.task_of(kind, list(rows), choice) == "regression":
        return Column(name, kind), (), np.array([labelled], np.int64)
    column = spell(name, rows) if kind == "text" and not is_cut_short else Column(name, kind)
    for spelling, category in column.spellings.items():
        rows[category] = rows.get(category, 0) + rows.pop(spelling, 0)
    levels = sorted(rows)
    target.check_classes(name, len(levels), labelled, choice)
    whole = kind == "number" and all(level.is_integer() for level in map(float, levels))
    as_label: Callable[[Any], Label] = bool if kind == "boolean" else int if whole else lambda y: y
    return column, tuple(map(as_label, levels)), np.array([rows[y] for y in levels], np.int64)
