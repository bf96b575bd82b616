"""How far a probability or a predicted number may move and still count as the same."""

from typing import Any

from treecompile.errors import TreecompileError
from treecompile.model.model import Model

_PROBABILITY = 0.05
_SHARE_OF_SPREAD = 0.2
_SLACK = 1 + 1e-9
"""So that 0.80 - 0.75 is no more than 0.05."""


class Tolerance:
    def __init__(self, old: Model, given: float | None) -> None:
        if given is not None and not given >= 0:
            raise TreecompileError("--tolerance takes a number, 0 or more.")
        default = (
            _PROBABILITY if old.spread is None else float(f"{old.spread * _SHARE_OF_SPREAD:.2g}")
        )
        self.limit = default if given is None else given
        # Among rare events, a rate can double or vanish well within the usual limit.
        is_rare = given is None and old.event is not None and 0 < (old.average or 0) < _PROBABILITY
        self._rare_limit = old.average if is_rare else None

    def is_passed(self, was: Any, now: Any) -> Any:
        """For two numbers, or for two arrays of them."""
        passed = abs(now - was) > self.limit * _SLACK
        if self._rare_limit is None:
            return passed
        return passed | ((abs(now - was) > self._rare_limit) & ((now > 2 * was) | (was > 2 * now)))

    def __str__(self) -> str:
        doubles = ", or doubles or halves and by more than its average" * bool(self._rare_limit)
        return f"by more than {self.limit:g}{doubles}"
