"""Reading, measuring and comparing models. Each function imports only what it needs."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from treecompile.api.loading import load
from treecompile.errors import TreecompileError
from treecompile.files.atomic import FilePath
from treecompile.files.options import ReadOptions, TableOptions
from treecompile.files.whereabouts import lives_in_engine
from treecompile.model.model import Model
from treecompile.options import from_keywords
from treecompile.review.options import EvaluateOptions

if TYPE_CHECKING:
    from treecompile.files.source import Source
    from treecompile.review.diff.result import Diff
    from treecompile.review.drift.shifts import Drift
    from treecompile.review.evaluation.result import Evaluation


def show(model: Model | FilePath, *, rules: bool = False) -> str:
    """The tree with each node's counts, entropy and gain, or its rules; and how it was made."""
    from treecompile.review.provenance import provenance
    from treecompile.review.rule_list import rules_text
    from treecompile.review.show import tree_text

    model = _loaded(model)
    parts = (rules_text if rules else tree_text)(model), provenance(model)
    return "\n\n".join(filter(None, parts))


def evaluate(model: Model | FilePath, data: Any, **given: Any) -> Evaluation:
    """How the model does on rows whose labels are known. The keywords are the command's options.

    `failures` lists each `floor` and `ceiling` that was missed.
    """
    from msgspec.structs import replace

    from treecompile.review.evaluation.bounds import bounds_of
    from treecompile.review.evaluation.rows import evaluate_source

    model, options = _loaded(model), from_keywords(EvaluateOptions, given)
    bounds = bounds_of(model, options.floor, options.ceiling)
    target, weight = options.target or model.target, options.weight
    if lives_in_engine(data, options.table):
        from treecompile.indb.relation import open_relation
        from treecompile.review.evaluation.database import evaluate_relation

        with open_relation(data, options.table) as relation:
            found = evaluate_relation(model, relation, target, weight)
    else:
        with _streamed(data, options, model) as source:
            found = evaluate_source(model, source, target, weight, options.spelling)
    failures = [failure for bound in bounds if (failure := bound.failure(found.scores))]
    return replace(found, weight=weight, failures=failures)


def diff(
    old: Model | FilePath,
    new: Model | FilePath,
    data: Any = None,
    *,
    tolerance: float | None = None,
    **reading: Any,
) -> Diff:
    """Where the label changes, or a probability or predicted number moves past `tolerance`."""
    from treecompile.review.diff.regions import Comparison

    old, new, options = _loaded(old), _loaded(new), from_keywords(ReadOptions, reading)
    comparison = Comparison(old, new, tolerance)
    if data is not None:
        from treecompile.review.diff.rows import with_rows

        with _streamed(data, options, old, new) as source:
            return with_rows(comparison, source, options.spelling)
    if not (found := comparison.without_rows()).exact:
        raise TreecompileError(
            "A scorecard or an ensemble can be compared only on rows. Name some with --data."
        )
    return found


def drift(model: Model | FilePath, data: Any, **given: Any) -> Drift:
    """Whether the rows have moved since training. They need no labels."""
    from treecompile.review.drift.counts import count_source
    from treecompile.review.drift.shifts import drift_of

    model, options = _loaded(model), from_keywords(TableOptions, given)
    if not (model.training.distributions or any(model.class_counts)):
        raise TreecompileError(
            "This model records nothing of its training rows, as an imported ensemble does not, "
            "so there is nothing to compare with. Use evaluate on rows with labels."
        )
    if lives_in_engine(data, options.table):
        from treecompile.indb.relation import open_relation
        from treecompile.review.drift.database import count_relation

        with open_relation(data, options.table) as relation:
            return drift_of(model, count_relation(model, relation))
    with _streamed(data, options, model) as source:
        return drift_of(model, count_source(model, source, options.spelling))


def _streamed(data: Any, options: ReadOptions, *models: Model) -> AbstractContextManager[Source]:
    from treecompile.columns.read import request_for
    from treecompile.files.opening import open_source

    columns = [column for model in models for column in model.columns]
    return open_source(data, options, request_for(columns, streamed=True))


def _loaded(model: Model | FilePath) -> Model:
    return model if isinstance(model, Model) else load(model)
