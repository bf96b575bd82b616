"""Generated tables, and the real ones in a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd


def generated(
    rows: int,
    numbers: int = 20,
    texts: int = 0,
    levels: int | Sequence[int] = 12,
    classes: int = 2,
    seed: int = 0,
) -> pd.DataFrame:
    """Noisy classes in `y`, or with none a number, from sums and products of the columns.

    The seed changes only the rows.
    """
    effects, random = np.random.default_rng(1234), np.random.default_rng(seed)
    columns = {f"x{i}": random.normal(size=rows) for i in range(numbers)}
    signals = [*columns.values()][:10]
    for i, size in enumerate(np.broadcast_to(levels, texts)):
        codes = random.integers(size, size=rows)
        names = np.array([f"level {level}" for level in range(size)], object)
        columns[f"c{i}"] = pd.array(names[codes], dtype="str")
        signals.append(effects.normal(size=size)[codes])
    score = sum(effects.normal() * signal for signal in signals) + 2 * signals[0] * signals[1]
    score += random.normal(size=rows)
    cuts = np.quantile(score, np.arange(1, classes) / classes)
    return pd.DataFrame({**columns, "y": np.searchsorted(cuts, score) if classes else score})


def real(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each `.csv.gz` in the folder, by name. The target is the last column."""
    for path in sorted(folder.glob("*.csv.gz")) if folder else ():
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        yield path.name.removesuffix(".csv.gz"), frame


def as_categories(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))


def one_hot(frame: pd.DataFrame) -> np.ndarray:
    return pd.get_dummies(frame.iloc[:, :-1], dummy_na=True).to_numpy(np.float32)
