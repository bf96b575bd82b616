"""Counts a table's rows in each region where two models differ."""

from collections import Counter
from dataclasses import replace

import numpy as np

from treecompile.columns.features import FeatureReader
from treecompile.columns.labels import LabelReader
from treecompile.columns.table import MISSING
from treecompile.files.layout.totals import frames_without_total
from treecompile.files.names import name_key
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.model.interpreter import TreeAnswers
from treecompile.model.model import Model
from treecompile.review.diff import Diff
from treecompile.review.overlay import Side


def count_rows(
    diff: Diff, old: Model, new: Model, source: Source, spelling: Spelling | None = None
) -> Diff:
    """The same changes, largest first, and both accuracies if the table has the target."""
    models, sides = (old, new), (Side(old), Side(new))
    readers = [FeatureReader(model.columns, source, spelling) for model in models]
    deciders = [np.array(side.deciders()) for side in sides]
    truth = LabelReader(list(dict.fromkeys([*new.classes, *old.classes])), source)
    tally = Counter[tuple[int, int, int]]()
    for frame in frames_without_total(source):
        old_nodes, new_nodes = (
            decider[TreeAnswers(model.interpreter, reader.read(frame)).nodes].tolist()
            for model, reader, decider in zip(models, readers, deciders, strict=True)
        )
        targets = [name for name in frame.columns if name_key(name) == name_key(new.target)]
        true = truth.read(frame[targets[0]]).tolist() if targets else [MISSING] * len(frame)
        tally.update(zip(old_nodes, new_nodes, true, strict=True))
    readers[1].report()
    pairs, labelled, changed, old_right, new_right = Counter[tuple[int, int]](), 0, 0, 0, 0
    for (old_node, new_node, code), rows in tally.items():
        was, now = sides[0].labels[old_node], sides[1].labels[new_node]
        pairs[old_node, new_node] += rows
        changed += rows * (was != now)
        if code != MISSING:
            labelled += rows
            old_right += rows * (was == truth.labels[code])
            new_right += rows * (now == truth.labels[code])
    changes = [replace(c, rows=sum(pairs[pair] for pair in c.pairs)) for c in diff.changes]
    changes.sort(key=lambda change: -(change.rows or 0))
    accuracies = (old_right / labelled, new_right / labelled) if labelled else (None, None)
    return Diff(changes, diff.notes, tally.total(), changed, *accuracies)
