"""Generated tables, and the real ones in a folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd


def generated(
    rows: int, numbers: int = 20, texts: int = 0, levels: int = 12, classes: int = 2, seed: int = 0
) -> pd.DataFrame:
    """Noisy classes in `y`, from sums and products of the columns. The seed changes only rows."""
    effects, random = np.random.default_rng(1234), np.random.default_rng(seed)
    columns = {f"x{i}": random.normal(size=rows) for i in range(numbers)}
    signals = [*columns.values()][:10]
    for i in range(texts):
        codes = random.integers(levels, size=rows)
        names = np.array([f"level {level}" for level in range(levels)], object)
        columns[f"c{i}"] = pd.array(names[codes], dtype="str")
        signals.append(effects.normal(size=levels)[codes])
    score = sum(effects.normal() * signal for signal in signals) + 2 * signals[0] * signals[1]
    score += random.normal(size=rows)
    cuts = np.quantile(score, np.arange(1, classes) / classes)
    return pd.DataFrame({**columns, "y": np.searchsorted(cuts, score)})


def real(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each `.csv.gz` in the folder, by name. The class is the last column."""
    for path in sorted(folder.glob("*.csv.gz")) if folder else ():
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        yield path.name.removesuffix(".csv.gz"), frame
