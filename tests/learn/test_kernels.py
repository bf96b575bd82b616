"""The histogram and split kernels, against plain Python."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.learn import reference
from treecompile.columns.schema import Column
from treecompile.columns.table import TrainingTable, Values
from treecompile.kernels import kernel
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.histograms.node_histogram import fill, subtract
from treecompile.learn.memory.backend import MemoryBackend
from treecompile.learn.splits.impurity import Criterion


@kernel
def fill_difference(whole, part, bins, targets, rows, some, starts):
    fill(whole, bins, targets, rows, starts)
    fill(part, bins, targets, some, starts)
    subtract(whole, part)


def backend_of(columns, labels, n_classes, weights=None):
    features = [
        Values(Column(f"x{at}", "number"), data)
        if data.dtype.kind == "f"
        else Values(Column(f"x{at}", "text", tuple("abcdefgh")), data)
        for at, data in enumerate(columns)
    ]
    table = TrainingTable(None, features, "y", tuple(range(n_classes)), labels, weights=weights)
    return MemoryBackend(table)


def plain_parameters(backend):
    encoding = backend.encoding
    scales = np.full(max(encoding.n_classes, 1), 1 / encoding.one if encoding.lanes > 1 else 1.0)
    criterion = Criterion(bool(encoding.n_classes), encoding.lanes, scales)
    return GrowthParameters(criterion, np.zeros(len(backend.schema), np.int64), penalised=False)


@pytest.mark.parametrize(("n_classes", "weighted"), [(3, False), (3, True), (0, False), (0, True)])
def test_a_histogram_less_its_siblings_holds_the_sums_of_its_own_rows(n_classes, weighted):
    random = np.random.default_rng(0)
    numbers, codes = random.integers(0, 9, 500) / 2, random.integers(-1, 8, 500).astype(np.int8)
    numbers[::7] = np.nan
    labels = random.integers(0, 3, 500) if n_classes else random.uniform(-1, 1, 500)
    labels[:2] = labels[:2] if n_classes else (-1, 1)
    weights = random.choice([0.25, 0.5, 1.0], 500) if weighted else np.ones(500)
    backend = backend_of([numbers, codes], labels, n_classes, weights if weighted else None)
    bins, lanes, n_outputs = backend.bins, backend.encoding.lanes, max(n_classes, 1)
    whole, part = np.ones((2, len(bins.low) * backend.width), np.int64)
    starts = (np.append(bins.columns["first_bin"], 1) * backend.width).astype(np.uint64)
    fill_difference(whole, part, bins, backend.targets, backend.rows, backend.rows[:200], starts)
    found = whole if lanes > 1 else whole.view(np.int32)[: len(whole)]
    found = found.reshape(-1, n_outputs, lanes) / [1, *[backend.encoding.one] * 3][:lanes]
    expected = np.zeros((len(bins.low), n_outputs, 4))
    for row in range(200, 500):
        y, w = (0 if n_classes else labels[row]), weights[row]
        cells = (0 if np.isnan(numbers[row]) else 1 + int(2 * numbers[row])), 10 + codes[row] + 1
        for cell in cells:
            expected[cell, labels[row] if n_classes else 0] += 1, w, w * y, w * y * y
    assert found == pytest.approx(expected[:, :, :lanes], abs=1e-9)


def squared_error(parts):
    return sum(np.var(part) * len(part) for part in parts)


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.integers(-1, 6), st.integers(0, 5)), min_size=2, max_size=60),
    st.sampled_from(["two classes", "a number"]),
    st.sampled_from(["categories", "numbers"]),
)
def test_a_two_way_split_is_the_best_that_brute_force_finds(cells, target, kind):
    codes, outcomes = np.array(cells).T
    labels = outcomes % 2 if target == "two classes" else outcomes * 1.0
    data = codes.astype(np.int8) if kind == "categories" else np.where(codes < 0, np.nan, codes)
    backend = backend_of([data], labels, 2 * (target == "two classes"))
    stump = backend.stump(backend.rows, plain_parameters(backend))
    values = [None if c < 0 else str(c) if kind == "categories" else c for c in codes.tolist()]
    rows = [{"x": x, "y": y} for x, y in zip(values, labels.tolist(), strict=True)]
    impurity = reference.average_entropy if target == "two classes" else squared_error
    possible = [impurity(parts) for parts in reference.partitions(rows, "x", two_way=True)]
    if not possible or len(set(labels)) == 1:
        assert len(stump.nodes) == 1
    else:
        parts = [labels[stump.rows_of(child)].tolist() for child in (1, 2)]
        assert impurity(parts) == pytest.approx(min(possible), abs=1e-9)


def test_among_many_classes_two_groups_gain_nearly_all_that_the_best_do():
    random, shares = np.random.default_rng(0), []
    for _ in range(60):
        codes = random.integers(0, 7, 300).astype(np.int8)
        mixes = random.dirichlet(np.ones(5), 7)
        labels = np.array([random.choice(5, p=mixes[code]) for code in codes])
        backend = backend_of([codes], labels, 5)
        stump = backend.stump(backend.rows, plain_parameters(backend))
        rows = pd.DataFrame({"x": codes.astype(str), "y": labels}).to_dict("records")
        start = reference.entropy(labels.tolist())
        best = min(map(reference.average_entropy, reference.partitions(rows, "x", two_way=True)))
        found = reference.average_entropy([labels[stump.rows_of(c)].tolist() for c in (1, 2)])
        shares.append((start - found) / (start - best))
    assert max(shares) <= 1 + 1e-9 and np.mean(shares) > 0.99 and min(shares) > 0.8


def test_the_kernels_stay_within_their_arrays(tmp_path):
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("textbook", "thresholds")]
    files += [Path(__file__).with_name(f"test_{name}.py") for name in ("default", "scorecards")]
    checking = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *files]
    done = subprocess.run(command, env=checking, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
