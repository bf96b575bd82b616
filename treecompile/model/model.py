"""A Model: a schema, classes, trees and the way their outputs combine."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from treecompile.columns.schema import Column, Label
from treecompile.errors import TreecompileError
from treecompile.model.tree import Tree

if TYPE_CHECKING:
    import pandas as pd

    from treecompile.columns.table import Table
    from treecompile.model.interpreter import Interpreter


class Ensemble(Struct, frozen=True, forbid_unknown_fields=True):
    """How several trees give one answer.

    Each class has a total: its `base`, plus the scores of the row's leaves in tree order. The
    label is the class with the largest total. Two-class boosting leaves the first total at 0.
    """

    link: Literal["mean", "softmax"]
    """Probabilities are the totals divided by the number of trees, or their softmax."""
    base: tuple[float, ...]
    ties: Literal["first", "last"] = "first"


class Training(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where the model came from. None of it changes an answer."""

    source: str = "treecompile"
    """The library that learnt it."""
    table: str | None = None
    balanced: bool = False
    accuracy: float | None = None
    """The share of training rows that came out right while they were held out."""
    left_out: dict[str, str] = {}
    """Columns that were not offered to the learner, each with the reason."""
    unused: tuple[str, ...] = ()
    """Columns that were offered, and that no split reads."""


class Model(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    target: str
    classes: tuple[Label, ...]
    columns: tuple[Column, ...]
    """The columns that some split reads, sorted by name."""
    trees: tuple[Tree, ...]
    ensemble: Ensemble | None = None
    training: Training = Training()

    @property
    def n_leaves(self) -> int:
        return sum(1 for tree in self.trees for _ in tree.leaves())

    def only_tree(self, purpose: str) -> Tree:
        """The tree, for work that an ensemble cannot do."""
        if self.ensemble:
            raise TreecompileError(
                f"{purpose} needs a single tree, and this model is an ensemble of "
                f"{len(self.trees):,}. Use predict, evaluate, compile or verify with it."
            )
        return self.trees[0]

    @cached_property
    def interpreter(self) -> Interpreter:
        from treecompile.model.interpreter import Interpreter

        return Interpreter(self)

    def predict(self, data: Any, **reading: Any) -> pd.Series[Any]:
        """Each row's label, of the type it had in training."""
        import pandas as pd

        table = self._read(data, reading)
        labels = pd.Series(self.classes).array.take(self.interpreter.answer(table).labels)
        return pd.Series(labels, index=table.index, name=self.target, copy=False)

    def predict_proba(self, data: Any, **reading: Any) -> pd.DataFrame:
        """Each row's probabilities, a column per class."""
        import pandas as pd

        table = self._read(data, reading)
        probabilities = self.interpreter.answer(table).probabilities
        return pd.DataFrame(probabilities, table.index, list(self.classes), copy=False)

    def explain(self, row: Mapping[str, Any] | pd.Series[Any]) -> str:
        """The rule that decides one row, in words."""
        import pandas as pd

        cells = pd.DataFrame([dict(row)], index=[0], dtype=object)
        return self.interpreter.explain(self._read(cells, {}))[0]

    def _read(self, data: Any, reading: dict[str, Any]) -> Table:
        from treecompile.columns.read import ReadOptions, read_features

        return read_features(data, self.columns, ReadOptions(**reading))

    def _repr_svg_(self) -> str | None:
        """A notebook shows the tree's picture, where one can be drawn."""
        # Imported by name, since `review` is a layer above this one.
        picture = import_module("treecompile.review.picture")
        try:
            return str(picture.to_svg(self))
        except TreecompileError:
            return None

    def __repr__(self) -> str:
        return f"<treecompile.Model of {self.target!r}: {self.n_leaves:,} leaves>"
