"""Reading a table, and what was read as plain lists."""

import numpy as np

from treecompile.columns.read import ReadOptions, read_features, read_training
from treecompile.columns.table import MISSING, NEW


def cells(values):
    if values.column.kind == "number":
        return [None if np.isnan(number) else number for number in values.data.tolist()]
    levels = dict(enumerate(values.column.levels)) | {MISSING: None, NEW: "<new>"}
    return [levels[code] for code in values.data.tolist()]


def trained(data, target=None, **reading):
    choices = {
        k: reading.pop(k) for k in ("ignore", "keep", "categorical", "as_given") if k in reading
    }
    table = read_training(data, target, ReadOptions(**reading), **choices)
    columns = {values.column.name: cells(values) for values in table.features}
    return columns | {table.target: [table.classes[label] for label in table.labels]}


def scored(data, *columns, **reading):
    table = read_features(data, columns, ReadOptions(**reading))
    return {name: cells(values) for name, values in table.columns.items()}
