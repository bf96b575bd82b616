"""All possible rows, cut so finely that a region is one integer and `&` intersects two.

Each column owns a run of bits: one per piece of its values, and a last one for missing.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from math import inf, nextafter

from treecompile.columns.schema import Kind
from treecompile.model.conditions import Condition
from treecompile.model.tree import Category


class Axis:
    """One column, cut wherever one of the given conditions starts or stops."""

    def __init__(self, kind: Kind, conditions: Iterable[Condition], offset: int) -> None:
        values: set[Category] = {False, True} if kind == "boolean" else set()
        cuts = {inf}
        orders = set()
        for condition in conditions:
            orders.add(condition.order)
            values.update(condition.only or (), condition.excluded)
            cuts.update({condition.low, condition.high} - {-inf})
        self._kind, self._offset = kind, offset
        # Runs of levels can be named by their ends only where both trees agree on the order.
        order = orders.pop() if len(orders) == 1 else ()
        self._order = order if values <= {*order} else ()
        if kind == "number":
            # Piece i is (cuts[i - 1], cuts[i]]; a listed number gets a piece of its own.
            points = [float(value) for value in values]
            self._cuts = sorted(cuts.union(points, (nextafter(point, -inf) for point in points)))
            self._pieces = {value: bisect_left(self._cuts, float(value)) for value in values}
        else:
            self._pieces = {value: piece for piece, value in enumerate(sorted(values))}
        # In a column of text, a last piece stands for every value that is not listed.
        self._size = len(self._cuts) if kind == "number" else len(values) + (kind == "text")
        self._listed = self._bits(values)
        self.end = offset + self._size + 1
        self.mask = (1 << self.end) - (1 << offset)
        self.condition = cache(self._condition)

    def encode(self, condition: Condition) -> int:
        """The bits of this column that meet the condition."""
        if condition.only is not None:
            bits = self._bits(condition.only)
        else:
            first, stop = 0, self._size
            if self._kind == "number":
                first = 0 if condition.low == -inf else bisect_left(self._cuts, condition.low) + 1
                stop = bisect_left(self._cuts, condition.high) + 1
            bits = ((1 << stop) - (1 << first)) & ~self._bits(condition.excluded)
        return (bits | condition.missing << self._size) << self._offset

    def _condition(self, masked: int) -> Condition | None:
        """What this column's bits say, or None if they are ranges with a gap between them."""
        bits = masked >> self._offset
        missing, bits = bool(bits >> self._size), bits & ((1 << self._size) - 1)
        if not bits & ~self._listed:
            return Condition(only=self._values(bits), missing=missing, order=self._order)
        if self._kind == "text":
            return Condition(excluded=self._values(~bits), missing=missing, order=self._order)
        first, stop = (bits & -bits).bit_length() - 1, bits.bit_length()
        # Say "at most 3 and not 3", rather than "at most 2.9999999999999996".
        stop += self._listed >> stop & 1
        gaps = ((1 << stop) - (1 << first)) & ~bits
        if gaps & ~self._listed:
            return None
        low = self._cuts[first - 1] if first else -inf
        return Condition(low, self._cuts[stop - 1], None, self._values(gaps), missing)

    def _bits(self, values: Iterable[Category]) -> int:
        return sum(1 << self._pieces[value] for value in values)

    def _values(self, bits: int) -> frozenset[Category]:
        return frozenset(value for value, piece in self._pieces.items() if bits >> piece & 1)
