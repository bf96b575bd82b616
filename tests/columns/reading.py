"""Reading a table, and what was read as plain lists."""

import numpy as np

from treecompile.columns.options import ColumnOptions
from treecompile.columns.policy.choice import Choice
from treecompile.columns.policy.strays import settle_strays
from treecompile.columns.read import ReadOptions, read_features, read_training
from treecompile.columns.schema import MISSING, NEW
from treecompile.options import keywords_of


def cells(values):
    if values.column.kind == "number":
        return [None if np.isnan(number) else number for number in values.data.tolist()]
    levels = dict(enumerate(values.column.levels)) | {MISSING: None, NEW: "<new>"}
    return [levels[code] for code in values.data.tolist()]


def training(data, target=None, task=None, as_given=False, **options):
    columns = {k: options.pop(k) for k in keywords_of(ColumnOptions) if k in options}
    choice = Choice.of(ColumnOptions(**columns), target, task, as_given)
    return read_training(data, choice, ReadOptions(**options))


def trained(data, target=None, **options):
    table = training(data, target, **options)
    columns = {values.column.name: cells(values) for values in table.features}
    settle_strays(table.strays, [values.column for values in table.features])
    labels = [table.classes[label] if table.classes else label for label in table.labels.tolist()]
    return columns | {table.target: labels}


def scored(data, *columns, **reading):
    table = read_features(data, columns, ReadOptions(**reading))
    return {name: cells(values) for name, values in table.columns.items()}
