"""A Model: a schema, classes, trees and the way their outputs combine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec import Struct

from treecompile.columns.schema import Column, Label
from treecompile.errors import TreecompileError
from treecompile.model.training import Training
from treecompile.model.tree import Leaf, Tree
from treecompile.options import from_keywords

if TYPE_CHECKING:
    import pandas as pd

    from treecompile.columns.table import Table
    from treecompile.model.interpreter import Interpreter


class Ensemble(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How several trees give one answer.

    Each class has a total: its `base`, plus the scores of the row's leaves in tree order. The
    label is the class with the largest total. Two-class boosting leaves one total at 0. Where the
    target is a number there is one total.
    """

    link: Literal["mean", "softmax", "identity", "exp"]
    """The answer is each total over the number of trees, their softmax, the total, or its exp."""
    base: tuple[float, ...]
    ties: Literal["first", "last"] = "first"
    decimals: int | None = None
    """Makes it a scorecard. Scores are whole points; the link takes 10 ** decimals as 1."""
    cutoff: float | None = None
    """Of two classes, the positive is given where its total less the other's is at least this."""
    compares_means: bool = False
    """Whether the label goes by the means, two of which can tie where their totals do not."""

    def unscaled(self, points: Any) -> Any:
        """What the link takes. One exact operation, so that every engine gets the same double."""
        decimals = self.decimals or 0
        return points / 10.0**decimals if decimals > 0 else points * 10.0**-decimals


class Model(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    target: str
    classes: tuple[Label, ...]
    """Empty where the target is a number."""
    columns: tuple[Column, ...]
    """The columns that some split reads, sorted by name."""
    trees: tuple[Tree, ...]
    ensemble: Ensemble | None = None
    training: Training = Training()
    positive: int | None = None
    """Of two classes, the event's position. Read it as `event`."""
    threshold: float | None = None
    """The event's probability from which it is the label. Leaves or a cutoff already follow it."""

    @property
    def n_leaves(self) -> int:
        return sum(1 for tree in self.trees for _ in tree.leaves())

    @property
    def is_regression(self) -> bool:
        return not self.classes

    @property
    def is_scorecard(self) -> bool:
        return self.ensemble is not None and self.ensemble.decimals is not None

    @property
    def has_rules(self) -> bool:
        """Whether its leaves have rule numbers and counts, as an imported ensemble's have not."""
        return self.ensemble is None or self.is_scorecard

    @cached_property
    def class_counts(self) -> tuple[int, ...]:
        """Training rows as a leaf counts them, or () if they are not known."""
        return self.trees[0].counts()[0]

    @cached_property
    def event(self) -> int | None:
        """Of two classes, the positive one's position: as stored, or else the rarer or later."""
        if len(self.classes) != 2 or self.positive is not None:
            return self.positive
        return default_event(self.class_counts) if self.class_counts else 1

    @property
    def event_wins_ties(self) -> bool:
        return bool(self.ensemble and (self.ensemble.ties == "first") == (not self.event))

    @cached_property
    def average(self) -> float | None:
        """The event's rate, or the target's mean, in training."""
        if self.training.average is None and self.event is not None and any(self.class_counts):
            return self.class_counts[self.event] / sum(self.class_counts)
        return self.training.average

    @cached_property
    def id(self) -> str:
        """A short hash of all that decides answers, and of nothing else."""
        trees = [
            (tree.output, [_answer(n) if isinstance(n, Leaf) else n for n in tree.nodes])
            for tree in self.trees
        ]
        deciding = msgspec.json.encode((self.classes, self.columns, trees, self.ensemble))
        return sha256(deciding).hexdigest()[:12]

    def rule_name(self, tree: int, leaf: Leaf) -> str:
        """`3` in a lone tree; `2.3` for the third rule of a scorecard's second tree."""
        return f"{tree + 1}.{leaf.rule}" if self.ensemble else str(leaf.rule)

    def stated_class(self, leaf: Leaf) -> int:
        """The class whose probability a rule shows: the event, or else its label."""
        return leaf.label or 0 if self.event is None else self.event

    def stated(self, leaf: Leaf) -> float:
        """A lone tree's figure: that probability, or the number."""
        return leaf.probabilities[self.stated_class(leaf)]

    @cached_property
    def spread(self) -> float | None:
        """Where the target is a number, its standard deviation in training, as far as is known."""
        if not self.is_regression:
            return None
        if (validation := self.training.validation) and "rmse" in validation.constant:
            return validation.constant["rmse"]
        leaves = list(self.trees[0].leaves())
        values = [leaf.scores[0] for leaf in leaves]
        between = 0 if self.is_scorecard else (max(values) - min(values)) / 4
        return max(between, *(leaf.spread or 0 for leaf in leaves)) or abs(self.average or 1)

    def points(self, tree: int, leaf: Leaf) -> tuple[float, ...]:
        """What a scorecard's rule adds: to the number, toward the event, or to each class."""
        first, n_totals = self.trees[tree].output, len(self.classes) or 1
        return self._net((*[0.0] * first, *leaf.scores, *[0.0] * n_totals)[:n_totals])

    @property
    def starting_points(self) -> tuple[float, ...]:
        """Where every row of a scorecard starts, in the terms of `points`."""
        return self._net(self.ensemble.base if self.ensemble else ())

    def _net(self, totals: tuple[float, ...]) -> tuple[float, ...]:
        event = self.event
        return totals if event is None or not totals else (totals[event] - totals[1 - event],)

    def only_tree(self, purpose: str) -> Tree:
        """The tree, for work that a sum of trees cannot do."""
        if self.ensemble:
            raise self._too_many_trees(f"{purpose} needs a single tree")
        return self.trees[0]

    def trees_with_rules(self, purpose: str) -> tuple[Tree, ...]:
        """The tree or a scorecard's trees, for work that an imported ensemble cannot do."""
        if not self.has_rules:
            raise self._too_many_trees(f"{purpose} needs a single tree or a scorecard")
        return self.trees

    def _too_many_trees(self, need: str) -> TreecompileError:
        kind = "a scorecard" if self.is_scorecard else "an ensemble"
        return TreecompileError(
            f"{need}, and this model is {kind} of {len(self.trees):,}. "
            "Use predict, evaluate, compile or verify with it."
        )

    @cached_property
    def interpreter(self) -> Interpreter:
        from treecompile.model.interpreter import Interpreter

        return Interpreter(self)

    def predict(self, data: Any, **reading: Any) -> pd.Series[Any]:
        """Each row's label, of the type it had in training, or its predicted number."""
        import pandas as pd

        table = self._read(data, reading)
        predictions = self.interpreter.predictions(self.interpreter.answer(table))
        return pd.Series(predictions, index=table.index, name=self.target, copy=False)

    def predict_proba(self, data: Any, **reading: Any) -> pd.DataFrame:
        """Each row's probabilities, a column per class."""
        import pandas as pd

        if self.is_regression:
            raise TreecompileError("This model predicts a number, which has no probabilities.")
        table = self._read(data, reading)
        probabilities = self.interpreter.answer(table).probabilities
        return pd.DataFrame(probabilities, table.index, list(self.classes), copy=False)

    def explain(self, row: Mapping[str, Any] | pd.Series[Any]) -> str:
        """The rule or rules that decide one row, in words."""
        import pandas as pd

        cells = pd.DataFrame([dict(row)], index=[0], dtype=object)
        return self.interpreter.explain(self._read(cells, {}))[0]

    def _read(self, data: Any, reading: dict[str, Any]) -> Table:
        from treecompile.columns.read import ReadOptions, read_features

        return read_features(data, self.columns, from_keywords(ReadOptions, reading))

    def __repr__(self) -> str:
        return f"<treecompile.Model of {self.target!r}: {self.n_leaves:,} leaves>"


def default_event(counts: Sequence[int]) -> int:
    """Of two classes with these rows, the rarer, or in a tie the later."""
    return int(counts[1] <= counts[0])


def _answer(leaf: Leaf) -> object:
    return leaf.rule, leaf.label, [float(score) for score in leaf.probabilities]
