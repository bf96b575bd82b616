"""A file counted on disk means what it means in memory."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.columns.inference import sketch
from treecompile.files import source

N = np.arange(240)
LABELS = np.where(N % 40 > 20, "high", "low").astype(object)
SIZES = pd.Categorical(np.array(["s", "l", "xl"])[N % 40 // 14], ["s", "m", "l", "xl"], True)
TABLES = {
    "amounts": {"x": [f"${n % 40}.50" for n in N]},
    "dates": {"day": [f"2024-03-{n % 28 + 1:02}" for n in N], "x": N % 40},
    "timestamps": {"day": pd.date_range("2024-01-01", periods=240), "x": N % 40},
    "blank targets": {"x": N % 40, "y": np.where(N % 9, LABELS, np.where(N % 2, " ", ""))},
    "a total": {"kind": [*"ab" * 119, "a", "Total"], "x": N % 40},
    "huge whole numbers": {"x": 2**60 + N % 40 * 100},
    "the largest doubles": {"x": np.where(N % 40 > 20, 1e308, -1e308) * (1 - N % 7 / 9)},
    "decimals": {"x": [Decimal(int(n % 40)) / 4 for n in N]},
    "a late word": {"x": [*map(str, N[:-1] % 40 // 7), "other"]},
    "a late leading zero": {"x": [*map(str, N[:-1] % 40), "07"]},
    "a late stray": {"x": N % 40, "z": [*map(str, N[:-1] * 7 % 111), "n.k."]},
    "labels with a point": {"x": N % 40, "y": (N % 40 > 20) * 1.0},
    "ordered levels": {"x": SIZES},
    "row numbers": {"row": N, "x": N % 40},
    "booleans as text": {"x": np.where(N % 40 > 20, "TRUE", "false")},
}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("case", TABLES)
def test_on_disk_gives_the_columns_classes_and_counts_of_memory(
    case, suffix, tmp_path, monkeypatch
):
    monkeypatch.setattr(source, "BATCH_CELLS", 200)
    monkeypatch.setattr(sketch, "_MOST_TEXTS", 30)
    frame, path = pd.DataFrame({"y": LABELS} | TABLES[case]), tmp_path / f"rows.{suffix}"
    frame = frame[[*frame.columns[1:], "y"]]
    getattr(frame, f"to_{suffix}")(path, index=False)
    on_disk, in_memory = (
        tc.train(path, out_of_core=there, prune=False, max_depth=1) for there in (True, False)
    )
    assert repr(on_disk.classes) == repr(in_memory.classes)
    assert on_disk.training.left_out == in_memory.training.left_out
    assert on_disk.columns == in_memory.columns
    assert [leaf.counts for leaf in on_disk.trees[0].leaves()] == [
        leaf.counts for leaf in in_memory.trees[0].leaves()
    ]


@pytest.mark.parametrize("on_disk", [False, True])
def test_reading_strays_as_missing_keeps_a_class_that_is_a_word(on_disk, tmp_path):
    frame = pd.DataFrame({"x": [*map(str, N[1:] / 4), "few"], "y": ["1", "2", "other"] * 80})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    model = tc.train(tmp_path / "rows.csv", strays="missing", out_of_core=on_disk, max_depth=1)
    assert (model.classes, model.class_counts) == (("1", "2", "other"), (80, 80, 80))
