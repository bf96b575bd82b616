"""Reads the target of a training table in memory: its classes, or its numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.inference.kinds import Inferred, infer_all
from treecompile.columns.options import Task
from treecompile.columns.policy import demands, target
from treecompile.columns.policy.choice import Choice, Roles
from treecompile.columns.roles import check_demand, read_amounts
from treecompile.columns.schema import MAX_CLASSES, Column, Label
from treecompile.columns.table import Values
from treecompile.files.options import Spelling
from treecompile.files.source import Source


def read_target(
    series: pd.Series[Any], source: Source, choice: Choice, roles: Roles, spelling: Spelling | None
) -> tuple[tuple[Label, ...], NDArray[Any], NDArray[np.bool_]]:
    """The classes, each row's position among them or else its number, and which rows have one."""
    name, task = roles.target, choice.task
    if (
        isinstance(dtype := series.dtype, pd.CategoricalDtype)
        and dtype.categories.dtype.kind in "iuf"
    ):
        series = pd.Series(np.asarray(series), series.index, name=name)
        task = task or "classification"
    if task == "regression":
        numbers = read_amounts(series, source, demands.TARGET)
        inferred = Inferred(Values(Column(name, "number"), numbers))
    else:
        strict = target.reading_labels(source, task)
        (inferred,) = infer_all([series], strict, spelling, roles.texts)
    if inferred.stray and not source.strays_are_missing:
        raise inferred.stray.error(demands.TARGET.problem)
    column, data = inferred.values.column, inferred.values.data
    labelled = ~inferred.values.is_missing()
    target.check_rows(name, len(data), int(np.count_nonzero(labelled)), source.title)
    levels: Sequence[Any] = column.levels
    if column.kind == "number":
        check_demand(series, data, source, demands.TARGET)
        # Many values among the first rows settle the task, and spare coding the rest.
        if (task or _task_of(data[:1000], choice)) == "regression":
            return (), data.astype(np.float64, copy=False), labelled
        codes, distinct = _number_codes(data)
        if (task or _task_of(distinct[:MAX_CLASSES], choice)) == "regression":
            return (), data.astype(np.float64, copy=False), labelled
        data = codes
        levels = distinct.tolist()
        # pandas turns whole numbers into floats as soon as one is missing.
        were_whole = inferred.is_whole or not labelled.all()
        if were_whole and (np.abs(distinct) <= 2**53).all() and not (distinct % 1).any():
            levels = [int(level) for level in levels]
    elif column.kind == "boolean":
        data, used = _number_codes(np.where(labelled, data, np.nan))
        levels = [bool(level) for level in used]
    target.check_classes(name, len(levels), int(np.count_nonzero(labelled)), choice)
    return tuple(levels), data.astype(np.int32, copy=False), labelled


def _task_of(numbers: NDArray[Any], choice: Choice) -> Task:
    return target.task_of("number", pd.unique(numbers[~np.isnan(numbers)]).tolist(), choice)


def _number_codes(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Codes into the sorted distinct numbers."""
    if numbers.dtype.kind == "i" and numbers.min() >= 0 and numbers.max() < MAX_CLASSES:
        used = np.bincount(numbers) > 0
        codes = numbers if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[numbers]
        return codes, np.flatnonzero(used)
    return pd.factorize(numbers + 0, sort=True)
