"""The learner's entry: set copies aside, learn a tree or a scorecard, and state its scores."""

from dataclasses import replace
from typing import NamedTuple

from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.learn.backend import Backend, Report
from treecompile.learn.learnt import Learnt
from treecompile.learn.leaves.export import columns_read
from treecompile.learn.objectives.classification import Classification
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.objectives.regression import Regression
from treecompile.learn.scorecard.learner import Scorecard
from treecompile.learn.settings import Mode, Settings
from treecompile.learn.single_tree import SingleTree
from treecompile.learn.validation.leaks import leaks
from treecompile.learn.validation.repeats import judge_repeats
from treecompile.learn.validation.scores import beats_a_constant, suggested_cutoff, validation_of
from treecompile.model.model import Model
from treecompile.model.training import FEWEST_ROWS, Training, Validation


class Fit(NamedTuple):
    model: Model
    """Its record of training holds what the learner knows."""
    learnt: Learnt
    backend: Backend
    """The rows that were learnt from."""
    objective: Objective


def fit(backend: Backend, settings: Settings, base: Model | None, report: Report) -> Fit:
    n_rows = backend.encoding.n_rows
    if settings.mode.prunes or settings.cross_validate:
        repeats = judge_repeats(backend, n_rows, len(settings.classes))
        # An unpruned tree is of the rows as given.
        backend = backend.without_copies(
            repeats if settings.mode.prunes else repeats._replace(copies=None)
        )
    objective = _objective(backend, settings)
    learnt = _learn(backend, objective, settings, base, report)
    # Penalties take each row for new evidence, so among groups only the folds can tell noise.
    is_checked = settings.group and settings.mode.prunes and learnt.held_out
    if is_checked and not beats_a_constant(learnt.held_out, objective):
        learnt = _learn(backend, objective, replace(settings, max_depth=0), base, report)
    validation = None if base else _validate(learnt, backend, objective, settings, report)
    average = objective.short(objective.headline(objective.means(objective.root))[0])
    training = Training(
        balanced=settings.balance,
        accuracy=validation.scores.get("accuracy") if validation else None,
        average=None if settings.classes and objective.event is None else average,
        validation=validation,
        copies=n_rows - int(objective.rows(objective.root)[0]),
        smoothing=learnt.smoothing,
        suggested=suggested_cutoff(learnt.answer(backend), objective),
        leaks=leaks(learnt.first, objective, backend.schema) if _is_enough(objective) else (),
    )
    model = Model(
        settings.target,
        settings.classes,
        columns_read(learnt.trees, learnt.schema),
        learnt.trees,
        learnt.ensemble,
        training,
        objective.event,
        settings.threshold,
    )
    return Fit(model, learnt, backend, objective)


def _objective(backend: Backend, settings: Settings) -> Objective:
    kind = Classification if settings.classes else Regression
    return kind(backend.encoding, backend.root().sums[0], settings)


def _is_enough(objective: Objective) -> bool:
    return bool(objective.rows(objective.root)[0] >= FEWEST_ROWS)


def _learn(
    backend: Backend, objective: Objective, settings: Settings, base: Model | None, report: Report
) -> Learnt:
    if settings.trees > 1:
        scorecard = Scorecard(backend, objective, settings)
        return scorecard.refresh(base) if base else scorecard.learn(report)
    if settings.mode.prunes and not _is_enough(objective):
        settings = replace(settings, mode=Mode.UNPRUNED)
    tree = SingleTree(backend, objective, settings)
    if base:
        return tree.retrain(base, settings.refresh, report)
    needs_folds = settings.cross_validate and _is_enough(objective) and not settings.time
    return tree.learn(needs_folds, report)


def _validate(
    learnt: Learnt, backend: Backend, objective: Objective, settings: Settings, report: Report
) -> Validation | None:
    if not _is_enough(objective):
        return None
    if settings.time:
        report("holding out the latest rows")
        earlier, later = backend.by_time()
        if not later.root().sums.any():
            raise TreecompileError(
                f"Every {'group ends at' if settings.group else 'row has'} the same "
                f"{quoted(settings.time)}, so none is latest. Name another column with --time."
            )
        objective = _objective(earlier, replace(settings, positive=objective.event))
        held_out = _learn(earlier, objective, settings, None, report).answer(later)
        return validation_of([held_out], objective, "time", settings.group)
    if not learnt.held_out and settings.group and settings.mode.prunes:
        raise TreecompileError(
            f"Every row has the same {quoted(settings.group)}, so none can be held out. "
            "Name another column with --group."
        )
    return validation_of(learnt.held_out, objective, "folds", settings.group)
