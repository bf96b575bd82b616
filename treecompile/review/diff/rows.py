"""Compares two models on a table's rows, and counts those in each region where they differ."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.columns.features import FeatureReader
from treecompile.errors import TreecompileError
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.names import name_key
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.model.interpreter import Answers, TreeAnswers
from treecompile.review.diff.regions import Comparison
from treecompile.review.diff.result import Change, Diff
from treecompile.review.evaluation.rows import Judge

Pairs = Counter[tuple[int, int]]


def with_rows(comparison: Comparison, source: Source, spelling: Spelling | None) -> Diff:
    """The regions largest first, and both models' scores if the table has the target."""
    diff, models = comparison.without_rows(), (comparison.old, comparison.new)
    readers = [FeatureReader(model.columns, source, spelling) for model in models]
    judges = [Judge(model, source) for model in models]
    pairs, rows, changed, moved = Pairs(), 0, 0, 0
    for frame in frames_without_total(source):
        was, now = (
            model.interpreter.answer(reader.read(frame))
            for model, reader in zip(models, readers, strict=True)
        )
        is_changed, is_moved = _differences(comparison, was, now)
        rows, changed = rows + len(frame), changed + int(is_changed.sum())
        moved += int((is_moved & ~is_changed).sum())
        if isinstance(was, TreeAnswers) and isinstance(now, TreeAnswers):
            differs = is_changed | is_moved
            pairs.update(zip(was.nodes[differs].tolist(), now.nodes[differs].tolist(), strict=True))
        targets = [name for name in frame.columns if name_key(name) == name_key(models[1].target)]
        for judge, answers in zip(judges, (was, now), strict=True) if targets else ():
            judge.add(answers, frame[targets[0]], None)
    readers[1].report()
    if not (rows or diff.exact):
        raise TreecompileError(f"{source.title} has no rows to compare the models on. Check it.")
    old_scores, new_scores = (j.evaluation().scores if j.can_score else {} for j in judges)
    return replace(
        diff,
        changes=_counted(diff.changes, comparison, True, pairs),
        moves=_counted(diff.moves, comparison, False, pairs),
        rows=rows,
        changed_rows=changed,
        moved_rows=moved,
        old_scores=old_scores,
        new_scores=new_scores,
    )


def _differences(
    comparison: Comparison, was: Answers, now: Answers
) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each row, whether its label changes, and whether a figure passes the tolerance."""
    if not comparison.classes:
        is_moved = comparison.tolerance.is_passed(was.numbers, now.numbers)
        return np.zeros_like(is_moved), is_moved
    labels, figures = [], []
    for model, answers in ((comparison.old, was), (comparison.new, now)):
        places = np.array([comparison.classes.index(label) for label in model.classes])
        labels.append(places[answers.labels])
        figures.append(np.zeros((len(answers.labels), len(comparison.classes))))
        figures[-1][:, places] = answers.probabilities
    return labels[0] != labels[1], comparison.tolerance.is_passed(*figures).any(axis=1)


def _counted(
    regions: list[Change], comparison: Comparison, of_labels: bool, by_leaves: Pairs
) -> list[Change]:
    if not regions:
        return []
    old, new = (side.deciders() for side in comparison.sides(of_labels))
    rows = Pairs()
    for (was, now), count in by_leaves.items():
        rows[old[was], new[now]] += count
    found = [replace(each, rows=sum(rows[pair] for pair in each.pairs)) for each in regions]
    return sorted(found, key=lambda each: -(each.rows or 0))
