"""The scores that a model states, from the answers that held-out rows were given."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from treecompile.learn.learnt import Answered
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.validation.folds import N_FOLDS
from treecompile.model.scores import cutoff_between
from treecompile.model.training import Band, Cutoff, Validation

_BANDS = 10
_STANDARD_ERRORS = 2.5
"""Over five folds, which chance exceeds about one time in twenty."""


def validation_of(
    held_out: Sequence[Answered],
    objective: Objective,
    method: Literal["folds", "time"],
    group: str | None,
) -> Validation | None:
    """`objective` is that of the rows learnt from. None if no row with any weight was held out."""
    if not (held_out := [part for part in held_out if objective.weights(part.sums).any()]):
        return None
    sums, answers = (np.concatenate(part) for part in zip(*held_out, strict=True))
    scores = objective.scores(sums, answers)
    # Across folds, a rank would also reflect which rows each model happened to lack.
    if aucs := [
        auc for part in held_out if (auc := objective.scores(*part).get("auc")) is not None
    ]:
        scores["auc"] = float(np.mean(aucs))
    whole = sums.sum(axis=0, keepdims=True)
    constant = objective.constant_scores(whole)
    rows = int(objective.rows(sums).sum())
    times = max(round(rows / objective.rows(objective.root)[0]), 1) if method == "folds" else 1
    bands = _bands(Answered(sums, answers), objective, times)
    return Validation(method, rows // times, _short(scores), _short(constant), bands, group)


def beats_a_constant(held_out: Sequence[Answered], objective: Objective) -> bool:
    """Whether the folds agree that the model is better than one answer for all."""
    constant = objective.means(objective.root)
    saved = [
        (objective.loss(sums.sum(axis=0)[None], constant)[0] - objective.loss(sums, answers).sum())
        for sums, answers in held_out
    ]
    return bool(
        np.mean(saved) > _STANDARD_ERRORS * np.std(saved) / np.sqrt(min(len(saved), N_FOLDS))
    )


def _short(scores: dict[str, float]) -> dict[str, float]:
    return {name: float(f"{score:.6g}") for name, score in scores.items()}


def _bands(answered: Answered, objective: Objective, times: int) -> tuple[Band, ...]:
    """Of about equal numbers of rows. Each row was held out this many `times`."""
    sums, answers = (part[objective.weights(answered.sums).any(axis=1)] for part in answered)
    rows, weights = objective.rows(sums), objective.weights(sums).sum(axis=1)
    stated, observed = objective.headline(answers), objective.observed(sums, answers)
    _, rank = np.unique(-stated, return_inverse=True)
    sizes = np.bincount(rank, rows)
    _, band = np.unique(
        ((sizes.cumsum() - sizes / 2) * _BANDS // rows.sum())[rank], return_inverse=True
    )
    means = (
        np.bincount(band, weights * figure) / np.bincount(band, weights)
        for figure in (stated, observed)
    )
    return tuple(
        Band(max(round(size / times), 1), *(objective.short(mean) for mean in both))
        for size, *both in zip(np.bincount(band, rows), *means, strict=True)
    )


def suggested_cutoff(answered: Answered, objective: Objective) -> Cutoff | None:
    """The cut-off with the best F1, if the event is never the label and some rows are riskier."""
    if objective.event is None or objective.gives_event(answered.answers):
        return None
    stated, rank = np.unique(-objective.headline(answered.answers), return_inverse=True)
    stated, weights = -stated, np.bincount(rank, objective.weights(answered.sums).sum(axis=1))
    if len(stated) < 2:
        return None
    events, flagged = (stated * weights).cumsum(), weights.cumsum()
    last = int((events / (flagged + events[-1]))[:-1].argmax())
    # The margin allows for the rounding of the model's probabilities.
    margin = min(stated[last] * 0.002, (stated[last] - stated[last + 1]) / 4)
    return Cutoff(
        cutoff_between(stated[last + 1] + margin, stated[last] - margin),
        round(float(events[last] / flagged[last]), 4),
        round(float(events[last] / events[-1]), 4),
    )
