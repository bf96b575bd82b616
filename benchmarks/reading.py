"""Reading a clean CSV file beside pandas, and scoring one as a stream."""

import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import generated
from treecompile.api.scoring import Additions, score
from treecompile.columns.policy.choice import Choice
from treecompile.columns.read import ReadOptions, read_training

ROWS = 1_000_000
SCORED_ROWS = 200_000


def run(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        generated(ROWS, numbers=13).round(4).to_csv(path, index=False)
        yield _reading("read 1,000,000 rows of CSV, 13 floats", path)
        mixed = generated(ROWS, numbers=9, texts=4).round(4)
        mixed[["x6", "x7", "x8"]] = (mixed[["x6", "x7", "x8"]] * 1000).astype(int)
        mixed.to_csv(path, index=False)
        yield _reading("read 1,000,000 rows of CSV, mixed columns", path)
        mixed.head(SCORED_ROWS).to_csv(path, index=False)
        model = tc.train(mixed.head(20_000), max_depth=8)
        yield from _scoring(model, path, Path(folder) / "scored.csv")


def _reading(work: str, path: Path) -> Row:
    frame, table = pd.read_csv(path), read_training(path, Choice(), ReadOptions())
    assert len(table.features) == frame.shape[1] - 1
    for values in table.features:
        levels = np.array(values.column.levels, object)
        cells = levels[values.data] if len(levels) else values.data
        assert (cells == frame[values.column.name].to_numpy()).all()
    times = race(lambda: read_training(path, Choice(), ReadOptions()), lambda: pd.read_csv(path))
    return Row(work, "pandas.read_csv", *times, target=1 / 1.5, note="ours also encodes the text")


def _scoring(model: tc.Model, path: Path, output: Path) -> Iterator[Row]:
    def streamed() -> None:
        score(model, path, output, Additions(), ReadOptions())

    def whole() -> None:
        frame = pd.read_csv(path)
        frame.assign(prediction=model.predict(frame)).to_csv(output, index=False)

    whole()
    expected = pd.read_csv(output)
    streamed()
    assert pd.read_csv(output).equals(expected)
    peer = "pandas.read_csv, model.predict, to_csv"
    yield Row(f"predict, {SCORED_ROWS:,} rows, CSV to CSV", peer, *race(streamed, whole, rounds=3))
    all_rows = _peak_megabytes(streamed)
    expected.drop(columns="prediction").head(SCORED_ROWS // 2).to_csv(path, index=False)
    work = f"predict's peak memory, {SCORED_ROWS:,} rows"
    yield Row(work, "itself on half the rows", all_rows, _peak_megabytes(streamed), unit="MB")


def _peak_megabytes(work: Callable[[], None]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
