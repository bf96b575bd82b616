"""Reading a clean CSV file beside pandas, and scoring and evaluating one as a stream."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

import treecompile as tc
from benchmarks.commands import TREECOMPILE, process
from benchmarks.harness import Row, race
from benchmarks.tables import generated
from treecompile.api.scoring import Additions, score
from treecompile.columns.policy.choice import Choice
from treecompile.columns.read import ReadOptions, read_training
from treecompile.files.options import TableOptions

ROWS = 1_000_000


def run(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        generated(ROWS, numbers=13).round(4).to_csv(path, index=False)
        yield _reading("read 1,000,000 rows of CSV, 13 floats", path)
        mixed = generated(ROWS, numbers=9, texts=4).round(4)
        mixed[["x6", "x7", "x8"]] = (mixed[["x6", "x7", "x8"]] * 1000).astype(int)
        mixed.to_csv(path, index=False)
        yield _reading("read 1,000,000 rows of CSV, mixed columns", path)
        model = tc.train(mixed.head(20_000), max_depth=8)
        yield from _scoring(model, path, Path(folder))


def _reading(work: str, path: Path) -> Row:
    frame, table = pd.read_csv(path), read_training(path, Choice(), ReadOptions())
    assert len(table.features) == frame.shape[1] - 1
    for values in table.features:
        levels = np.array(values.column.levels, object)
        cells = levels[values.data] if len(levels) else values.data
        assert (cells == frame[values.column.name].to_numpy()).all()
    times = race(lambda: read_training(path, Choice(), ReadOptions()), lambda: pd.read_csv(path))
    return Row(work, "pandas.read_csv", *times, target=1 / 1.5, note="ours also encodes the text")


def _scoring(model: tc.Model, path: Path, folder: Path) -> Iterator[Row]:
    ours, theirs, saved = folder / "ours.csv", folder / "theirs.csv", folder / "model.json"
    tc.save(model, saved)
    copy = (
        f"CREATE VIEW t AS FROM read_csv('{path}'); "
        f"COPY (\n{tc.to_sql(model, 'duckdb', table='t').rstrip().rstrip(';')}\n) TO '{theirs}'"
    )
    work, peer = f"predict, {ROWS:,} rows, CSV to CSV", "DuckDB running our SQL"
    times = race(
        lambda: score(model, path, ours, Additions(), TableOptions()),
        lambda: duckdb.connect().execute(copy),
    )
    assert pd.read_csv(ours).equals(pd.read_csv(theirs))
    yield Row(work, peer, *times, target=1.5)
    times = race(
        process(TREECOMPILE, "predict", saved, path, "-o", ours),
        process(sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", copy),
        rounds=3,
    )
    yield Row(f"{work}, as whole processes", peer, *times)
    times = race(
        lambda: tc.evaluate(model, path), lambda: read_training(path, Choice(), ReadOptions())
    )
    yield Row(f"evaluate, {ROWS:,} rows of CSV", "our own read for training", *times, target=0.7)
    longer = folder / "longer.csv"
    header, rows = path.read_bytes().split(b"\n", 1)
    longer.write_bytes(header + b"\n" + rows * 3)
    peaks = [_peak_megabytes("predict", saved, each, "-o", ours) for each in (longer, path)]
    yield Row(f"predict's peak memory, {3 * ROWS:,} rows", "itself on a third", *peaks, unit="MB")


def _peak_megabytes(*arguments: object) -> float:
    """Measured from a small process, since a child starts with its parent's peak."""
    program = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", program, str(TREECOMPILE), *map(str, arguments)]
    return int(subprocess.check_output(command)) / 1024
