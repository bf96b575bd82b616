"""Accuracy and leaves of the default learner on real tables, and its stability under `base`."""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd

import treecompile as tc
from benchmarks.tables import real


def folds(frame: pd.DataFrame, seed: int) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    fold = np.random.default_rng(seed).permutation(len(frame)) % 5
    return [(frame[fold != held], frame[fold == held]) for held in range(5)]


def accuracy(model: tc.Model, test: pd.DataFrame) -> float:
    return 100 * float((model.predict(test) == test.iloc[:, -1]).mean())


def measure(frame: pd.DataFrame, seed: int, retrain: bool) -> dict[str, float]:
    results = []
    for train, test in folds(frame, seed):
        model = tc.train(train)
        result = {"accuracy": accuracy(model, test), "leaves": model.n_leaves}
        if retrain:
            old = tc.train(train.sample(frac=0.95, random_state=seed))
            new, before = tc.train(train, base=old), old.predict(test)
            result["accuracy with base"] = accuracy(new, test)
            result["% changed with base"] = 100 * (new.predict(test) != before).mean()
            result["% changed without"] = 100 * (model.predict(test) != before).mean()
        results.append(result)
    return pd.DataFrame(results).mean().to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of .csv.gz tables, and maybe peers.csv")
    parser.add_argument("--seed", type=int, default=0, help="of the five folds")
    parser.add_argument("--retrain", action="store_true", help="also retrain from 95%% of the rows")
    asked = parser.parse_args()
    logging.disable()
    table = pd.DataFrame(
        {name: measure(frame, asked.seed, asked.retrain) for name, frame in real(asked.data)}
    ).T
    if (asked.data / "peers.csv").exists() and asked.seed == 0:
        peers = pd.read_csv(asked.data / "peers.csv", index_col="dataset")
        for peer, results in peers.groupby("peer"):
            if peer in ("c50", "rpart_cv", "sklearn_cv"):
                table[f"{peer} accuracy"] = 100 * results["accuracy"]
                table[f"{peer} leaves"] = results["leaves"]
    table.loc["mean (leaves: geometric)"] = [
        np.exp(np.log(column).mean()) if str(name).endswith("leaves") else column.mean()
        for name, column in table.items()
    ]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
