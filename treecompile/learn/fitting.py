"""The learner from start to finish: grow, price, prune, polish."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from treecompile.columns.schema import Column, Label
from treecompile.learn.draft import Draft
from treecompile.learn.finishing import columns_read, to_tree
from treecompile.learn.ground import Ground, Report, Trial
from treecompile.learn.grove import Grove
from treecompile.learn.lineage import as_draft, inherit, labels_after
from treecompile.learn.polishing import MOST_ROWS, best_start, polish
from treecompile.learn.pricing import TRIAL_SHARE, choose_price, held_out_errors
from treecompile.learn.pruning import cost, labels_of, leaves_kept, pruned
from treecompile.learn.retraining import retrain
from treecompile.learn.search import Criteria
from treecompile.learn.settings import Settings
from treecompile.learn.settling import settle
from treecompile.learn.sizing import fit_within, search_within, within_limit
from treecompile.model.model import Model
from treecompile.model.tree import Tree


class Fit(NamedTuple):
    tree: Tree
    columns: tuple[Column, ...]
    accuracy: float | None
    draft: Draft


def fit(
    ground: Ground, classes: Sequence[Label], settings: Settings, base: Model | None, report: Report
) -> Fit:
    criteria = settings.criteria(ground.class_counts)
    if base:
        return _refit(ground, classes, criteria, settings.max_leaves, base, report)
    report("growing")
    if settings.prunes or settings.cross_validate:
        grown, trials = ground.grow_with_trials(criteria)
    else:
        grown, trials = ground.extend([ground.root()], criteria)[0], []
    report("pruning")
    price = choose_price(grown, trials, criteria) if settings.prunes else 0.0
    if settings.prunes and isinstance(ground, Grove) and len(ground.rows) <= MOST_ROWS:
        drafts = [grown, *(trial.draft for trial in trials)]
        draft = _polished(ground, drafts, criteria, settings.max_leaves, price)
    else:
        draft = pruned(grown, criteria, price) if settings.prunes else grown
        draft = within_limit(draft, criteria, settings.max_leaves, price)
    tree = to_tree(draft, labels_of(draft, criteria), ground.schema, ground.bins)
    accuracy = _accuracy(trials, criteria, settings, price * TRIAL_SHARE)
    return Fit(tree, columns_read(tree, ground.schema), accuracy, draft)


def _refit(
    ground: Ground,
    classes: Sequence[Label],
    criteria: Criteria,
    max_leaves: int | None,
    base: Model,
    report: Report,
) -> Fit:
    old = as_draft(base, ground.schema, len(classes))
    report("growing")
    price = (
        choose_price(*ground.grow_with_trials(criteria), criteria) if criteria.for_pruning else 0.0
    )
    report("revising")
    labels = partial(labels_after, base=base, classes=classes, criteria=criteria)
    draft = retrain(ground, old, criteria, price, max_leaves, labels)
    tree, schema = inherit(draft, labels(draft), base, classes, ground)
    return Fit(tree, columns_read(tree, schema), None, draft)


def _polished(
    grove: Grove, drafts: list[Draft], criteria: Criteria, max_leaves: int | None, price: float
) -> Draft:
    draft = polish(grove, best_start(grove, drafts, criteria, price), criteria, price)
    if max_leaves and len(draft.leaves()) > max_leaves:
        draft = search_within(grove, [*drafts, draft], criteria, max_leaves, price)
    return settle(grove, draft)


def _accuracy(
    trials: Sequence[Trial], criteria: Criteria, settings: Settings, price: float
) -> float | None:
    """The share of held-out rows that the trials get right, when pruned as the tree was."""
    wrong, rows = 0.0, 0
    for trial in trials:
        draft = trial.draft
        kept = cost(draft, criteria, price)[1] if settings.prunes else draft.nodes["n_children"] > 0
        if settings.max_leaves and len(leaves_kept(draft, kept)) > settings.max_leaves:
            kept = fit_within(draft, criteria, settings.max_leaves, price)
        wrong += held_out_errors(trial, criteria, weighted=False)[leaves_kept(draft, kept)].sum()
        rows += int(trial.held_out[0].sum())
    return round(1 - float(wrong) / rows, 6) if rows else None
