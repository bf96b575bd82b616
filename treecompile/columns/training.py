"""A frame as rows to learn from: its target, its features and the columns left out."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.infer import Inferred, infer
from treecompile.columns.schema import MAX_CLASSES, Column, Label
from treecompile.columns.table import MISSING, TrainingTable, Values
from treecompile.errors import TreecompileError
from treecompile.files.cells import Cells, Unpacked, unpack
from treecompile.files.names import UNNAMED, find_columns
from treecompile.files.notes import quoted
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.notices import counted, notice

_ROW_NUMBER_NAME = re.compile(
    r"#|n[or]\.?|n°|index|idx|line|s\.? ?no\.?|row[ _.]?(?:n[or]\.?|num|number|id|names?|#)?",
    re.IGNORECASE,
)
WHY_LEFT_OUT = {
    "empty": "Left out {}: no row has a value.",
    "row numbers": "Left out {} as row numbers. --keep overrides that.",
    "unsupported type": "Left out {} for its type. --categorical reads it as text.",
    "dates": "Left out {} as dates. To use one, derive a number from it, such as an age in days.",
}


def training_table(
    frame: pd.DataFrame,
    source: Source,
    target: str | None,
    spelling: Spelling | None,
    *,
    ignore: Sequence[str],
    keep: Sequence[str],
    categorical: Sequence[str],
    as_given: bool,
) -> TrainingTable:
    names: list[str] = frame.columns.tolist()
    if not len(frame) or not names:
        raise TreecompileError(f"{source.title} has no rows to learn from. Add data rows to it.")
    ignored, kept, texts = (
        set(find_columns(wanted, names, source.title)) for wanted in (ignore, keep, categorical)
    )
    target = names[-1] if target is None else find_columns([target], names, source.title)[0]
    refuse_ignored_target(target, ignored)
    classes, labels = _target(frame[target], source, spelling, target in texts)
    if labels.min() == MISSING:
        present = labels != MISSING
        notice(f"Left out {counted(int((~present).sum()), 'row')} with no {quoted(target)}.")
        frame, labels = frame[present], labels[present]
    columns = [series for name, series in frame.items() if name != target and name not in ignored]
    features, left_out = [], dict.fromkeys(sorted(ignored), "ignored")
    for inferred in _typed(columns, source, spelling, texts):
        name = inferred.values.column.name
        # A column without a name is part of a file's layout, which even --textbook sets aside.
        wanted = name in kept or (as_given and not name.startswith(UNNAMED))
        if reason := None if wanted else _reason_to_leave_out(inferred):
            left_out[name] = reason
            source.notes.add(WHY_LEFT_OUT[reason], name)
        else:
            features.append(inferred.values)
    return TrainingTable(source.name, features, target, classes, labels, left_out)


def refuse_ignored_target(target: str, ignored: Collection[str]) -> None:
    if target in ignored:
        raise TreecompileError(
            f"{quoted(target)} is the target, so it cannot be ignored. Name another with --target."
        )


def _typed(
    columns: list[pd.Series[Any]], source: Source, spelling: Spelling | None, texts: Collection[str]
) -> list[Inferred]:
    def typed(series: pd.Series[Any], content: Unpacked) -> Inferred:
        if isinstance(content, Cells):
            return infer(series, content, source, spelling, series.name in texts)
        return Inferred(Values(Column(str(series.name), "number"), content))

    return list(map(typed, columns, unpack(columns, [series.name in texts for series in columns])))


def _target(
    series: pd.Series[Any], source: Source, spelling: Spelling | None, as_text: bool
) -> tuple[tuple[Label, ...], NDArray[np.int32]]:
    """The sorted classes, and each row's position among them or MISSING."""
    name = str(series.name)
    if (
        isinstance(series.dtype, pd.CategoricalDtype)
        and series.dtype.categories.dtype.kind in "iuf"
    ):
        series = pd.Series(np.asarray(series), series.index, name=name)
    inferred = _typed([series], source, spelling, [name] if as_text else [])[0]
    column, data = inferred.values.column, inferred.values.data
    levels: Sequence[Any] = column.levels
    if column.kind == "number":
        data, distinct = _number_codes(data)
        levels = distinct.tolist()
        # pandas turns whole numbers into floats as soon as one is missing.
        were_whole = inferred.is_whole or data.min() == MISSING
        if were_whole and (np.abs(distinct) <= 2**53).all() and not (distinct % 1).any():
            levels = [int(level) for level in levels]
    elif column.kind == "boolean":
        data, used = _number_codes(np.where(data == MISSING, np.nan, data))
        levels = [bool(level) for level in used]
    check_classes(name, levels)
    return tuple(levels), data.astype(np.int32, copy=False)


def check_classes(name: str, levels: Sequence[Label]) -> None:
    if np.inf in levels or -np.inf in levels:
        raise TreecompileError(f"The target {quoted(name)} holds infinity. Correct that cell.")
    if not levels:
        raise TreecompileError(
            f"The target {quoted(name)} is empty in every row. Name another with --target."
        )
    if len(levels) > MAX_CLASSES:
        raise TreecompileError(
            f"The target {quoted(name)} has more different values than the limit of "
            f"{MAX_CLASSES:,} classes: it looks like a quantity or an identifier, not a class. "
            "Group its values into a few classes, or name another column with --target."
        )


def _number_codes(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Codes into the sorted distinct numbers."""
    if numbers.dtype.kind == "i" and numbers.min() >= 0 and numbers.max() < MAX_CLASSES:
        used = np.bincount(numbers) > 0
        codes = numbers if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[numbers]
        return codes, np.flatnonzero(used)
    return pd.factorize(numbers + 0, sort=True)


def _reason_to_leave_out(inferred: Inferred) -> str | None:
    column, data = inferred.values.column, inferred.values.data
    if column.kind == "number":
        is_empty = bool(np.isnan(data[0]) and np.isnan(data[:1000]).all() and np.isnan(data).all())
    else:
        is_empty = not column.levels
    if is_empty:
        return "empty"
    if inferred.are_dates:
        return "dates"
    unnamed = column.name in ("", f"{UNNAMED}0")
    if (unnamed or _ROW_NUMBER_NAME.fullmatch(column.name)) and len(data) > 1:
        in_order = np.sort(np.nan_to_num(data.astype(np.float64), nan=0.5))
        steps = np.diff(in_order)
        counts_up = column.kind == "number" and in_order[0] in (0, 1) and (steps == 1).all()
        if counts_up or (unnamed and (steps > 0).all() and not np.modf(in_order)[0].any()):
            return "row numbers"
    return None
