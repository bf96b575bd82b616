"""Tables to fit on, and the comparison with a library's own answers."""

import numpy as np
import pandas as pd

from treecompile.model.tree import ThresholdSplit

NUMBERS = ["age", "income", "debts"]
TEXTS = ["home", "job"]


def table(classes=2, gaps=True, rows=400):
    random = np.random.default_rng(classes)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, rows).astype(float),
            "income": random.normal(0, 3, rows).round(1),
            "debts": random.choice([-1.5, 0, 0, 0, 2, 7], rows),
            "home": random.choice(
                ["rent", "own", "parents", "other"], rows, p=[0.4, 0.4, 0.17, 0.03]
            ),
            "job": random.choice([f"job {n}" for n in range(12)], rows),
        }
    )
    score = frame.age / 20 + frame.income / 2 + 2 * (frame.home == "rent") + 2 * (frame.debts == 0)
    score += 2 * frame.job.isin(["job 1", "job 5", "job 10"]) + random.normal(size=rows)
    for name in ["income", "home"] if gaps else []:
        absent = random.random(rows) < 0.15
        frame.loc[absent, name] = np.nan
        score += 3 * absent
    return frame, pd.qcut(score, classes, labels=False).to_numpy()


def hard_rows(model, frame, gaps=True, new=True):
    """The table, then rows with each column missing or new, and rows around every threshold."""
    start = frame.head(40)
    parts = [frame]
    for name in frame:
        if gaps:
            parts.append(start.assign(**{name: start[name].where(np.zeros(40, bool))}))
        if new and name in TEXTS:
            parts.append(start.assign(**{name: "never seen"}))
    splits = {
        (node.column, node.threshold)
        for tree in model.trees
        for node in tree.nodes
        if isinstance(node, ThresholdSplit) and node.threshold is not None
    }
    for name, threshold in sorted(splits):
        if abs(threshold) < 1e30:
            sides = [np.nextafter(threshold, -np.inf), threshold, np.nextafter(threshold, np.inf)]
            parts.append(start.loc[start.index.repeat(3)].assign(**{name: sides * 40}))
    rows = pd.concat(parts, ignore_index=True)
    return rows.astype({name: "category" for name in frame if frame[name].dtype == "category"})


def assert_same_answers(model, estimator, rows):
    if model.is_regression:
        np.testing.assert_allclose(
            model.predict(rows), estimator.predict(rows), rtol=1e-5, atol=1e-6
        )
        return
    expected = estimator.predict_proba(rows)
    np.testing.assert_allclose(model.predict_proba(rows), expected, rtol=0, atol=1e-6)
    assert model.predict(rows).tolist() == estimator.predict(rows).tolist()
