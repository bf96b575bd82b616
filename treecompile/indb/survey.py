"""Finds a table's classes, categories and bins, and which columns to leave out."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treecompile.columns.identifiers import (
    Spread,
    is_identifier,
    refuse_quantity,
    report_identifier,
)
from treecompile.columns.schema import MAX_CLASSES, Column, Kind, Label
from treecompile.columns.training import WHY_LEFT_OUT, check_classes, refuse_ignored_target
from treecompile.errors import TreecompileError
from treecompile.files.notes import Notes, quoted
from treecompile.indb.ground import DatabaseGround
from treecompile.indb.numbers import Measured, survey_numbers
from treecompile.indb.reading import Reader, in_batches
from treecompile.indb.relation import Relation
from treecompile.learn.ground import Report
from treecompile.learn.lesson import Choice, Lesson
from treecompile.notices import counted, notice

MAX_CATEGORIES = 100_000

Speller = Callable[[str, dict[str, int]], Column]
"""Makes a text column from its name and the rows of each value."""


def exactly(name: str, rows: dict[str, int]) -> Column:
    return Column(name, "text", tuple(sorted(rows)))


def lesson_in_engine(
    relation: Relation, choice: Choice, report: Report, spell: Speller = exactly
) -> Lesson:
    report("finding bins")
    names = list(relation.types)
    (target,) = relation.find([names[-1] if choice.target is None else choice.target])
    ignored, kept, texts = (set(relation.find(each)) for each in choice[1:4])
    refuse_ignored_target(target, ignored)
    left_out = dict.fromkeys(ignored, "ignored")
    kinds: dict[str, Kind] = {}
    for name, kind in relation.types.items():
        if kind in ("date", "other") and not (name in (target, *kept, *texts) or choice.as_given):
            left_out.setdefault(name, "dates" if kind == "date" else "unsupported type")
        elif name not in ignored:
            kinds[name] = "text" if name in texts or kind == "date" or kind == "other" else kind
    target_kind = kinds.pop(target)
    reader = Reader(relation, target, target_kind)
    target_column, classes, class_counts = _classes(reader, target, target_kind, spell)
    if not choice.as_given:
        refuse_quantity(target, classes, int(class_counts.sum()))
    numbers = survey_numbers(reader, [name for name in kinds if kinds[name] == "number"])
    left_out |= {name: "empty" for name in kinds if kinds[name] == "number" and name not in numbers}
    for name, spread in _spreads(reader, kinds, numbers).items():
        if not spread.cells:
            left_out[name] = "empty"
        elif is_identifier(name, spread) and not choice.protects(name):
            left_out[name] = "identifier"
        elif spread.span is None and spread.distinct > MAX_CATEGORIES:
            raise TreecompileError(
                f"Column {quoted(name)} has {spread.distinct:,} different values, over the limit "
                f"of {MAX_CATEGORIES:,} in a database. Leave it out with --ignore."
            )
    _report_left_out(left_out)
    used = [name for name in kinds if name not in left_out]
    words = _words(reader, [name for name in used if kinds[name] == "text"])
    schema = [spell(n, words[n]) if n in words else Column(n, kinds[n]) for n in sorted(used)]
    ground = DatabaseGround(reader, schema, numbers, target_column, classes, class_counts, report)
    return Lesson(ground, relation.name, target, classes, used, left_out)


def _classes(
    reader: Reader, target: str, kind: Kind, spell: Speller
) -> tuple[Column, tuple[Label, ...], Any]:
    cells = f"SELECT {reader.target} AS y FROM {reader.relation.reference} AS t"
    query = f"SELECT y, COUNT(*) AS n FROM ({cells}) AS c GROUP BY y LIMIT {MAX_CLASSES + 2}"
    found = reader.fetch(query)
    if found.empty:
        raise TreecompileError(
            f"{reader.relation.title} has no rows to learn from. Add rows to it."
        )
    present = found["y"].notna()
    if unlabelled := int(found["n"][~present].sum()):
        notice(f"Left out {counted(unlabelled, 'row')} with no {quoted(target)}.")
    rows = dict(zip(found["y"][present].tolist(), found["n"][present].tolist(), strict=True))
    column = spell(target, rows) if kind == "text" else Column(target, kind)
    for spelling, category in column.spellings.items():
        rows[category] = rows.get(category, 0) + rows.pop(spelling, 0)
    levels = sorted(rows)
    check_classes(target, levels)
    whole = kind == "number" and all(level.is_integer() for level in map(float, levels))
    as_label: Callable[[Any], Label] = bool if kind == "boolean" else int if whole else lambda y: y
    return column, tuple(map(as_label, levels)), np.array([rows[y] for y in levels], np.int64)


def _spreads(
    reader: Reader, kinds: dict[str, Kind], numbers: dict[str, Measured]
) -> dict[str, Spread]:
    """Of each text column, and of the whole numbers that could be identifiers."""
    spans: dict[str, float | None] = {name: None for name in kinds if kinds[name] == "text"}
    for name, measured in numbers.items():
        rows, low, high = measured.occupied()
        bounds, cells = np.concatenate([low, high]), int(rows.sum())
        if np.isfinite(bounds).all() and (bounds == bounds.round()).all():
            span = float(high[-1] - low[0])
            if is_identifier(name, Spread(cells, int(min(cells, span + 1)), span)):
                spans[name] = span
    spreads = {}
    for batch in in_batches(list(spans)):
        cells_sql = reader.select(
            {f"x{at}": reader.cell(n, kinds[n]) for at, n in enumerate(batch)}
        )
        counts = ", ".join(
            f"COUNT(x{at}) AS n{at}, COUNT(DISTINCT x{at}) AS d{at}" for at in range(len(batch))
        )
        found = reader.fetch(f"SELECT {counts} FROM ({cells_sql}) AS c").to_numpy(np.int64)
        for name, (cells, distinct) in zip(batch, found.reshape(-1, 2).tolist(), strict=True):
            spreads[name] = Spread(cells, distinct, spans[name])
    return spreads


def _words(reader: Reader, names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Each text column's values, with their rows."""
    words: dict[str, dict[str, int]] = {name: {} for name in names}
    for batch in in_batches(names):
        cells = {f"x{at}": reader.cell(name, "text") for at, name in enumerate(batch)}
        lists = {"place": [str(at) for at in range(len(batch))], "word": list(cells)}
        long = reader.engine.unpivot(lists, [], reader.select(cells))
        found = reader.fetch(
            f"SELECT place, word, COUNT(*) AS n FROM ({long}) AS long "
            "WHERE word IS NOT NULL GROUP BY place, word"
        )
        for place, word, rows in found.itertuples(index=False):
            words[batch[place]][word] = rows
    return words


def _report_left_out(left_out: dict[str, str]) -> None:
    notes = Notes()
    for name, reason in left_out.items():
        if reason == "identifier":
            report_identifier(name)
        elif reason != "ignored":
            notes.add(WHY_LEFT_OUT[reason], name)
    notes.flush()
