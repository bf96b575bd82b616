"""An ensemble's totals, label and probabilities in SQL."""

from collections.abc import Callable
from typing import NamedTuple

from treecompile.emit.lowering import Event
from treecompile.emit.sql.dialect import Dialect
from treecompile.emit.sql.names import Outputs, alias
from treecompile.model.model import Model
from treecompile.model.tree import Leaf

_LARGEST_EXPONENT = 600
"""Some engines raise an error where EXP would overflow or underflow."""


class Term(NamedTuple):
    number: int
    events: list[Event]
    answer: Callable[[Leaf], tuple[str, str]]


class Total(NamedTuple):
    """A column that adds some trees to a class's base, or to its total from the step before."""

    name: str
    start: str
    """The base as a literal, or after the first step the name of the total so far."""
    terms: list[Term]


def context(
    model: Model, dialect: Dialect, trees: list[list[Event]], added: Outputs, proba: bool
) -> dict[str, object]:
    """What `ensemble.sql.j2` needs."""
    assert model.ensemble
    totals = [f"t.{alias(name, dialect)}" for name in added.scores]
    order = range(len(totals))[:: 1 if model.ensemble.ties == "first" else -1]
    return {
        "steps": _steps(model, dialect, trees, added),
        "ranking": [(totals[place], dialect.label(model.classes[place])) for place in order],
        "probabilities": list(zip(added.probabilities * proba, totals, strict=False)),
        "totals": totals,
        "link": model.ensemble.link,
        "n_trees": len(trees),
        "cap": _LARGEST_EXPONENT if _widest_gap(model) > _LARGEST_EXPONENT else None,
    }


def _steps(
    model: Model, dialect: Dialect, trees: list[list[Event]], added: Outputs
) -> list[list[Total]]:
    """Long sums run on from step to step. Brackets would round differently, and so break ties."""
    assert model.ensemble
    terms: list[list[Term]] = [[] for _ in model.classes]
    for number, (tree, events) in enumerate(zip(model.trees, trees, strict=True), 1):
        for offset in range(len(next(tree.leaves()).scores)):
            terms[tree.output + offset].append(Term(number, events, _score(dialect, offset)))
    size = dialect.max_terms
    steps: list[list[Total]] = [[] for _ in range(0, max(map(len, terms)), size)]
    for name, base, own in zip(added.scores, model.ensemble.base, terms, strict=True):
        start = dialect.double(base)
        for step, first in enumerate(range(0, len(own) or 1, size)):
            column = alias(name if first + size >= len(own) else f"{name}_part_{step + 1}", dialect)
            steps[step].append(Total(column, start, own[first : first + size]))
            start = column
    return steps


def _score(dialect: Dialect, offset: int) -> Callable[[Leaf], tuple[str, str]]:
    return lambda leaf: (dialect.double(leaf.scores[offset]), "")


def _widest_gap(model: Model) -> float:
    """No two totals of a row differ by more than this."""
    assert model.ensemble
    spans = (max(sum(map(abs, leaf.scores)) for leaf in tree.leaves()) for tree in model.trees)
    return max(model.ensemble.base) - min(model.ensemble.base) + sum(spans)
