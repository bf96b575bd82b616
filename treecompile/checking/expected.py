"""What the model answers, under each name that some code may show it by, and what differs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treecompile.columns.table import Table
from treecompile.emit.totals import Totals
from treecompile.model.interpreter import Answers, EnsembleAnswers
from treecompile.model.model import Model
from treecompile.model.words import by_effect

TOLERANCE = 1e-9
"""For probabilities, and for an ensemble's totals and numbers. All else must be equal."""
ANSWERS = ("label", "number", "rule", "rules", "probability")
DETAILS = ("probabilities", "totals", "reasons", "explanation", "classes")


def expected(
    model: Model, table: Table, answers: Answers, key: str, found: Sequence[Any]
) -> Sequence[Any]:
    if key == "explanation":
        return model.interpreter.explain(table)
    if key == "classes":
        return [list(model.classes)] * table.n_rows
    if key == "label":
        return [model.classes[place] for place in answers.labels.tolist()]
    if key == "reasons":
        assert answers.rules is not None
        names = [model.rule_name(at, rule.leaf) for at, rule in by_effect(model)]
        ranks = model.interpreter.ranks(answers.rules)[:, : len(found[0])]
        return list(np.array(names, object)[ranks].tolist())
    if key == "probability":
        values = answers.probabilities[:, model.event]
    elif key == "totals" and isinstance(answers, EnsembleAnswers):
        values, event = answers.totals, model.event or 0
        if model.is_scorecard and Totals(model).is_lead:
            values = values[:, [event]] - values[:, [1 - event]]
    else:
        values = getattr(answers, {"rule": "rules", "number": "numbers"}.get(key, key))
    return list(values.tolist())


def unequal(model: Model, key: str, ours: Sequence[Any], found: Sequence[Any]) -> set[int]:
    """The positions of the rows that differ."""
    is_rounded = model.ensemble and (not model.is_scorecard or model.ensemble.link == "exp")
    if not (key.startswith("probabilit") or (key in ("number", "totals") and is_rounded)):
        return {at for at, pair in enumerate(zip(ours, found, strict=True)) if pair[0] != pair[1]}
    try:
        wanted, given = np.array(ours, np.float64), np.array(found, np.float64)
    except (TypeError, ValueError):
        return set(range(len(ours)))
    if wanted.shape != given.shape:
        return set(range(len(ours)))
    # A target may be on any scale, so what counts as nothing follows its own.
    scale = min(float(np.median(np.abs(wanted))), 1.0) if model.is_regression else 1.0
    close = np.isclose(given, wanted, rtol=TOLERANCE, atol=TOLERANCE * scale)
    return set(np.flatnonzero(~close.reshape(len(ours), -1).all(axis=1)).tolist())
