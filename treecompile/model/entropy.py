"""Entropy and information gain, in bits, from class counts."""

from collections.abc import Sequence
from math import fsum, log2

Counts = Sequence[float]


def entropy(counts: Counts) -> float:
    rows = sum(counts)
    return fsum(count / rows * log2(rows / count) for count in counts if count)


def average_entropy(branches: Sequence[Counts]) -> float:
    """The entropy left after a split: each branch's, weighted by its share of the rows."""
    rows = sum(map(sum, branches))
    return fsum(sum(counts) / rows * entropy(counts) for counts in branches) if rows else 0.0


def gain(branches: Sequence[Counts]) -> float:
    before = entropy([sum(counts) for counts in zip(*branches, strict=True)])
    return max(before - average_entropy(branches), 0.0)
