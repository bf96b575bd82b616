"""What every benchmark shares: how a race is timed, and the row it reports."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One comparison. The ratio is `theirs / ours`, so that more is better."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None
    unit: str = "s"
    note: str = ""
    more_is_better: bool = False
    """For a count, whose ratio is `ours / theirs`."""


def race(*runners: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each runner's best wall time. They take turns, so that a slow spell hits them alike."""
    best = [float("inf")] * len(runners)
    for _ in range(rounds):
        for position, run in enumerate(runners):
            gc.collect()
            start = time.perf_counter()
            run()
            best[position] = min(best[position], time.perf_counter() - start)
    return best
