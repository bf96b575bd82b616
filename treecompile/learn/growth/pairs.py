"""Two columns that matter only together, which a search of one at a time cannot see."""

import numpy as np

from treecompile.learn.binning.cells import Array

SAMPLE_ROWS = 4096
"""Enough to show any pair that is worth two splits."""
TRIAL_LEVELS = 3
"""A pair shows its worth within this many, so only one that does is grown in full."""
_FEWEST_HITS = 10


def strongest_pair(
    both: Array, both_in_hits: Array, n_rows: int, n_hits: int
) -> tuple[int, int] | None:
    """The two yes-or-no questions whose four cells explain far more than any one, or than chance.

    `both` counts the rows that answer yes to each two questions. Hits are one kind of outcome.
    """
    if min(n_hits, n_rows - n_hits) < _FEWEST_HITS:
        return None
    explained = np.zeros_like(both)
    for rows, hits in zip(
        _four_cells(both, n_rows), _four_cells(both_in_hits, n_hits), strict=True
    ):
        explained = explained + hits * hits / np.maximum(rows, 1)
    share = n_hits / n_rows
    chi_square = (explained - n_rows * share**2) / max(share * (1 - share), 1e-9)
    alone = chi_square.diagonal()
    together = np.triu(chi_square - alone - alone[:, None])
    first, second = divmod(int(together.argmax()), len(alone))
    chance = 2 * np.log(together.size) + 8
    return (first, second) if together[first, second] > max(chance, alone.max()) else None


def _four_cells(both: Array, n_rows: int) -> list[Array]:
    yes = both.diagonal()
    return [both, yes - both, yes[:, None] - both, n_rows - yes - yes[:, None] + both]
