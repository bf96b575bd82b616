"""The time to a tuned model on real tables, beside the peers' own ways of tuning."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import imodels
import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import as_categories, one_hot, real

ALPHAS = {"ccp_alpha": [3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 0]}
SIZES = {"max_leaf_nodes": [4, 8, 16, 32, 64, 128, 256], "min_samples_leaf": [5, 20, 80]}
Peer = Callable[[pd.DataFrame, np.ndarray], object]


def search(tree: object, grid: dict, scoring: str) -> Peer:
    folds = KFold(3, shuffle=True, random_state=0)
    return lambda frame, y: GridSearchCV(tree, grid, scoring=scoring, cv=folds).fit(
        one_hot(frame), y
    )


def figs(kind: type) -> Peer:
    def fit(frame: pd.DataFrame, y: np.ndarray) -> object:
        cells = pd.DataFrame(one_hot(frame))
        return kind(max_rules=26).fit(cells.fillna(cells.median()).to_numpy(), y)

    return fit


def stopped_early(objective: str) -> Peer:
    """The rounds are chosen on every fifth row, and the model is then fitted on all."""
    options = {"objective": objective, "learning_rate": 0.05, "num_leaves": 15, "verbose": -1}
    options |= {"feature_fraction": 0.7, "min_data_in_leaf": 10}

    def fit(frame: pd.DataFrame, y: np.ndarray) -> object:
        cells, held = as_categories(frame.iloc[:, :-1]), np.arange(len(y)) % 5 == 0
        seen, unseen = (lightgbm.Dataset(cells[rows], y[rows]) for rows in (~held, held))
        stop = lightgbm.early_stopping(50, verbose=False)
        rounds = lightgbm.train(options, seen, 1000, [unseen], callbacks=[stop]).best_iteration
        return lightgbm.train(options, lightgbm.Dataset(cells, y), rounds)

    return fit


def compare(
    folder: Path, work: str, peers: dict[str, tuple[Peer, float]], **options: object
) -> Iterator[Row]:
    """The geometric mean of the times on the folder's tables, with the range of the ratios."""
    times = []
    for _, frame in real(folder):
        y = (
            frame.iloc[:, -1].to_numpy()
            if "task" in options
            else pd.factorize(frame.iloc[:, -1])[0]
        )
        ours = race(partial(tc.train, frame, **options), rounds=3)
        times.append(
            ours + race(*(partial(peer, frame, y) for peer, _ in peers.values()), rounds=1)
        )
    if not times:
        return
    ours, *others = np.transpose(times)
    for (name, (_, target)), theirs in zip(peers.items(), others, strict=True):
        means = (float(np.exp(np.log(each).mean())) for each in (ours, theirs))
        note = f"{min(theirs / ours):.2g}x to {max(theirs / ours):.3g}x by table"
        yield Row(work.format(len(ours)), name, *means, target, note=note)


def run(data: Path | None) -> Iterator[Row]:
    if data is None:
        return
    name, risk, numbers = "scikit-learn's search", data / "risk", data / "regression"
    peer = search(DecisionTreeClassifier(random_state=0), ALPHAS, "accuracy")
    yield from compare(data, "the default, {} tables of classes", {name: (peer, 2)})
    peer = search(
        DecisionTreeClassifier(criterion="entropy", random_state=0), SIZES, "neg_brier_score"
    )
    yield from compare(risk, "the default, {} risk tables", {name: (peer, 10)})
    peer = search(DecisionTreeRegressor(random_state=0), SIZES, "neg_mean_squared_error")
    yield from compare(
        numbers, "the default, {} regression tables", {name: (peer, 10)}, task="regression"
    )
    peers = {
        "FIGS": (figs(imodels.FIGSClassifier), 10),
        "LightGBM, stopped early": (stopped_early("binary"), 1),
    }
    yield from compare(risk, "`--trees 8`, {} risk tables", peers, trees=8)
    peers = {
        "FIGS": (figs(imodels.FIGSRegressor), 10),
        "LightGBM, stopped early": (stopped_early("regression"), 1),
    }
    yield from compare(
        numbers, "`--trees 8`, {} regression tables", peers, trees=8, task="regression"
    )
