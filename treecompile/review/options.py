"""The options of the commands that hold a model against a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treecompile.files.options import TableOptions
from treecompile.options import option

_ROWS, _GATES = "The rows", "Exit 1 unless"


@dataclass(kw_only=True)
class LabelledOptions(TableOptions):
    target: str | None = option(
        None, _ROWS, "The true labels, if not under the model's name.", "COL"
    )
    weight: str | None = option(None, _ROWS, "How much each row matters.", "COL")


@dataclass(kw_only=True)
class EvaluateOptions(LabelledOptions):
    floor: Mapping[str, float] | Sequence[str] = option(
        (), _GATES, "A score is at least this, as in auc=0.75.", "SCORE=X", typed_as=list[str]
    )
    ceiling: Mapping[str, float] | Sequence[str] = option(
        (), _GATES, "A loss is at most this, as in log_loss=0.3.", "SCORE=X", typed_as=list[str]
    )
