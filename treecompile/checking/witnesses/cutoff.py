"""Rows as near to a scorecard's cut-off as any can be, on each side of it."""

from collections.abc import Iterator
from itertools import accumulate
from math import inf

from treecompile.checking.rows import Row
from treecompile.checking.witnesses.probes import any_value
from treecompile.emit.totals import Totals
from treecompile.model.conditions import ANYTHING
from treecompile.model.model import Model
from treecompile.model.rules import Region, rules

_SEARCH_STEPS = 20_000


def beside_cutoff(model: Model) -> Iterator[Row]:
    """Code with another cut-off gives one of them another label, unless no row could tell."""
    if not model.is_scorecard or not (totals := Totals(model)).is_lead or not totals.cutoff:
        return
    sign, cutoff = totals.cutoff
    least = cutoff + (sign == ">")
    choices = [
        [(model.points(at, rule.leaf)[0], rule.region) for rule in rules(tree, model.columns)]
        for at, tree in enumerate(model.trees)
    ]
    mirrored = [[(-points, region) for points, region in own] for own in choices]
    for found in (
        _least_from(least - totals.base[0], choices),
        _least_from(totals.base[0] - least + 1, mirrored),
    ):
        if found is not None:
            values = ((c, any_value(found.get(c.name, ANYTHING), c)) for c in model.columns)
            yield tuple(float(v) if c.kind == "number" and v is not None else v for c, v in values)


def _least_from(floor: float, choices: list[list[tuple[float, Region]]]) -> Region | None:
    """The rows, in one rule of each tree, whose points are the least that reach `floor`."""
    lows, highs = (
        [*accumulate((end(p for p, _ in own) for own in reversed(choices)), initial=0)][::-1]
        for end in (min, max)
    )
    best, found = inf, None
    pending: list[tuple[int, float, Region, Region]] = [(0, 0, {}, {})]
    for _ in range(_SEARCH_STEPS):
        if not pending or best == floor:
            break
        tree, points, region, more = pending.pop()
        if points + highs[tree] < floor or points + lows[tree] >= best:
            continue
        narrowed = {name: region.get(name, ANYTHING).intersect(more[name]) for name in more}
        if any(condition.is_empty for condition in narrowed.values()):
            continue
        if tree == len(choices):
            best, found = points, region | narrowed
        else:
            pending += [(tree + 1, points + p, region | narrowed, own) for p, own in choices[tree]]
    return found
