"""Test scores and rules on real tables, beside the score that each model states."""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

import treecompile as tc
from benchmarks.tables import real


def folds(frame: pd.DataFrame, seed: int) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    fold = np.random.default_rng(seed).permutation(len(frame)) % 5
    return [(frame[fold != held], frame[fold == held]) for held in range(5)]


def scores(model: tc.Model, test: pd.DataFrame) -> dict[str, float]:
    true = test.iloc[:, -1].to_numpy()
    if model.is_regression:
        return {"r2": r2_score(true, model.predict(test))}
    stated = model.predict_proba(test)
    is_true = stated.columns.to_numpy() == true[:, None]
    found = {
        "accuracy": (model.predict(test) == true).mean(),
        "log_loss": -np.log((stated * is_true).sum(axis=1).clip(lower=1e-6)).mean(),
    }
    if len(model.classes) == 2:
        found["auc"] = roc_auc_score(is_true[:, 1], stated.iloc[:, 1])
    return found


def measure(frame: pd.DataFrame, seed: int, retrain: bool, options: dict) -> pd.Series:
    results = []
    for train, test in folds(frame, seed):
        model = tc.train(train, **options)
        result = scores(model, test)
        result |= {f"stated {name}": model.training.validation.scores[name] for name in result}
        if retrain:
            old = tc.train(train.sample(frac=0.95, random_state=seed), **options)
            new, before = tc.train(train, base=old), old.predict(test)
            result |= {f"{name} with base": score for name, score in scores(new, test).items()}
            result["changed with base"] = (new.predict(test) != before).mean()
            result["changed without"] = (model.predict(test) != before).mean()
        results.append(result | {"leaves": model.n_leaves})
    return pd.DataFrame(results).mean()


def means(table: pd.DataFrame) -> pd.Series:
    found = table.mean(skipna=False, numeric_only=True)
    found["leaves"] = np.exp(np.log(table["leaves"]).mean())
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of .csv.gz tables, and maybe peers.csv")
    parser.add_argument("--seed", type=int, default=0, help="of the five folds")
    parser.add_argument("--retrain", action="store_true", help="also retrain from 95%% of the rows")
    parser.add_argument("--task")
    parser.add_argument("--trees", type=int, default=1)
    parser.add_argument("--labels-only", action="store_true")
    options = vars(parser.parse_args())
    data, seed, retrain = map(options.pop, ("data", "seed", "retrain"))
    logging.disable()
    table = pd.DataFrame(
        {name: measure(frame, seed, retrain, options) for name, frame in real(data)}
    ).T
    table.loc["mean (leaves: geometric)"] = means(table)
    if (data / "peers.csv").exists() and seed == 0:
        for peer, results in pd.read_csv(data / "peers.csv").groupby("peer"):
            table.loc[f"mean of {peer}"] = means(results)
    print(table.round(4).to_string(na_rep=""))


if __name__ == "__main__":
    main()
