"""A frame as rows to learn from: the in-memory side of `policy/`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from treecompile.columns.inference.kinds import Inferred, infer_all
from treecompile.columns.inference.spelling import comparison
from treecompile.columns.outcomes import read_target
from treecompile.columns.policy import demands, target
from treecompile.columns.policy.choice import Choice, Roles
from treecompile.columns.policy.identifiers import worth_counting
from treecompile.columns.policy.known import with_known_spellings
from treecompile.columns.policy.order import in_order
from treecompile.columns.policy.predictors import choose_predictors
from treecompile.columns.policy.profile import Profile
from treecompile.columns.roles import (
    ordered_levels,
    read_amounts,
    read_groups,
    read_times,
)
from treecompile.columns.schema import MISSING, Column
from treecompile.columns.table import TrainingTable, Values
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells


def training_table(
    frame: pd.DataFrame, source: Source, choice: Choice, spelling: Spelling | None
) -> TrainingTable:
    names: list[str] = frame.columns.tolist()
    if not len(frame) or not names:
        target.check_rows("", 0, 0, source.title)
    roles = choice.roles(names, source.title)
    classes, labels, labelled = read_target(frame[roles.target], source, choice, roles, spelling)
    if not labelled.all():
        frame, labels = frame[labelled], labels[labelled]
    weights = None
    if roles.weight is not None:
        weights = read_amounts(frame[roles.weight], source, demands.WEIGHT)
        demands.check_weights(roles.weight, weights.max())
    candidates = set(roles.candidates(names))
    columns = [series for name, series in frame.items() if name in candidates]
    typed = {i.values.column.name: i for i in infer_all(columns, source, spelling, roles.texts)}
    verdict = choose_predictors(list(map(_profile, typed.values())), roles, source.notes)
    features = [
        _presence(inferred.values)
        if name in verdict.presence_only
        else _as_known(inferred.values, frame, roles, spelling)
        for name, inferred in typed.items()
        if name not in verdict.left_out
    ]
    return TrainingTable(
        source.name,
        features,
        roles.target,
        classes,
        labels,
        verdict.left_out,
        weights=weights,
        groups=None if verdict.group is None else read_groups(frame[verdict.group], source),
        group=verdict.group,
        times=None if roles.time is None else read_times(frame[roles.time], source),
        strays={name: each.stray for name, each in typed.items() if each.stray},
    )


def _profile(inferred: Inferred) -> Profile:
    column, data = inferred.values.column, inferred.values.data
    name, rows = column.name, len(data)
    if column.kind != "number":
        cells = int(np.count_nonzero(data != MISSING))
        holds = "date" if inferred.are_dates else column.kind
        texts = column.categories
        ends = (min(texts), max(texts)) if texts else ()
        return Profile(name, holds, rows, cells, distinct=len(column.levels), ends=ends)
    # A fraction among the first rows settles every verdict, and spares a pass over the rest.
    if (np.abs(np.modf(data[:100])[0]) > 0).any():
        return Profile(name, "number", rows, rows)
    present = data[~np.isnan(data)] if data.dtype.kind == "f" else data
    profile = Profile(name, "number", rows, len(present))
    if len(present) and (data.dtype.kind != "f" or (present == present.round()).all()):
        profile = profile._replace(whole=(float(present.min()), float(present.max())))
    return profile._replace(distinct=len(pd.unique(present)) if worth_counting(profile) else None)


def _presence(values: Values) -> Values:
    column = Column(values.column.name, "text", spellings=values.column.blanks)
    return Values(column, np.minimum(values.data, 0).astype(np.int8))


def _as_known(
    values: Values, frame: pd.DataFrame, roles: Roles, spelling: Spelling | None
) -> Values:
    """With the spellings and the order that the options or a base model give its levels."""
    if values.column.kind != "text":
        return values
    name = values.column.name
    column = with_known_spellings(values.column, roles.known.get(name), comparison(spelling))
    column = in_order(column, roles, ordered_levels(frame[name]))
    if not column.ordered:
        return Values(column, values.data)
    place = {category: code for code, category in enumerate(column.categories)}
    codes = [place[category] for category in values.column.categories]
    return Values(column, Cells(values.data, [], "string").coded(codes, len(place)))
