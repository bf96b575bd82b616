import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.model.trees import walk
from treecompile.columns.schema import Column
from treecompile.model.model import Ensemble
from treecompile.model.tree import Leaf


def many_categories():
    """Just under and just over what one bit each can tell apart."""
    columns = [Column(f"c{n}", "text", tuple(f"v{at:02}" for at in range(n))) for n in (62, 63)]
    trees = [
        models.tree_of(
            models.among(
                column.name,
                [
                    (column.categories[:-9:2], Leaf(scores=(1.5,))),
                    (column.categories[-3:], Leaf(scores=(-4.0,))),
                ],
                missing,
            )
        )
        for column in columns
        for missing in (0, 1)
    ]
    return models.model_of(columns, trees, (), Ensemble("identity", (0.5,)))


@pytest.mark.parametrize(
    "model", [models.random_ensemble(0), models.random_ensemble(1), many_categories()]
)
def test_many_rows_get_the_totals_of_a_plain_walk(model):
    rng, numbers = np.random.default_rng(0), [0, 1, 2.5, -3, 7, -8.2, 4.05]
    pools = {
        c.name: [*(c.levels or numbers), None, *["new"] * (c.kind == "text")] for c in model.columns
    }
    rows = [
        {name: pool[rng.integers(len(pool))] for name, pool in pools.items()} for _ in range(700)
    ]
    expected = np.tile(model.ensemble.base, (len(rows), 1))
    for tree in model.trees:
        alone = tc.Model("y", (), model.columns, (tree,))
        scores = np.array([walk(alone, {"home": None} | row).scores for row in rows])
        expected[:, tree.output : tree.output + scores.shape[1]] += scores
    table = model._read(pd.DataFrame(rows * 20), {})
    assert np.array_equal(model.interpreter.answer(table).totals, np.tile(expected, (20, 1)))


def test_verifying_a_small_model_compiles_no_kernel(tmp_path):
    tc.save(models.scorecard(), tmp_path / "model.json", tmp_path / "predict.py")
    (tmp_path / "rows.csv").write_text(
        "age,unit cost,code,class,home,member\n" + "1,2,3,--,rent,true\n" * 500
    )
    command = [
        sys.executable,
        "-m",
        "treecompile",
        "verify",
        "model.json",
        "predict.py",
        "--data=rows.csv",
    ]
    cache = tmp_path / "kernels"
    subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}, check=True
    )
    assert not list(cache.rglob("*.nbc"))
