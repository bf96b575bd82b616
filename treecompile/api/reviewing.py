"""Reading, measuring and comparing models. Each function imports only what it needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from treecompile.api.loading import load
from treecompile.files.atomic import FilePath
from treecompile.files.options import ReadOptions
from treecompile.files.whereabouts import lives_in_engine
from treecompile.model.model import Model

if TYPE_CHECKING:
    from treecompile.review.diff import Diff
    from treecompile.review.metrics import Evaluation


def show(model: Model | FilePath, *, rules: bool = False) -> str:
    """The tree with each node's counts, entropy and gain, or else its rules."""
    from treecompile.review.rule_list import rules_text
    from treecompile.review.show import tree_text

    return (rules_text if rules else tree_text)(_loaded(model))


def evaluate(
    model: Model | FilePath,
    data: Any,
    *,
    target: str | None = None,
    table: str | None = None,
    **reading: Any,
) -> Evaluation:
    """How the model does on rows whose labels are known."""
    from treecompile.columns.read import request_for
    from treecompile.files.opening import open_source
    from treecompile.indb.relation import open_relation
    from treecompile.review.tally import evaluate_relation, evaluate_source

    model, options = _loaded(model), ReadOptions(**reading)
    if lives_in_engine(data, table):
        with open_relation(data, table) as relation:
            return evaluate_relation(model, relation, target or model.target)
    with open_source(data, options, request_for(model.columns, streamed=True)) as source:
        return evaluate_source(model, source, target or model.target, options.spelling)


def diff(old: Model | FilePath, new: Model | FilePath, data: Any = None, **reading: Any) -> Diff:
    """The regions of input whose label differs, and with `data` the rows in each."""
    from treecompile.review.diff import compare

    old, new, options = _loaded(old), _loaded(new), ReadOptions(**reading)
    found = compare(old, new)
    if data is None:
        return found
    from treecompile.columns.read import request_for
    from treecompile.files.opening import open_source
    from treecompile.review.diff_rows import count_rows

    request = request_for([*old.columns, *new.columns], streamed=True)
    with open_source(data, options, request) as source:
        return count_rows(found, old, new, source, options.spelling)


def _loaded(model: Model | FilePath) -> Model:
    return model if isinstance(model, Model) else load(model)
