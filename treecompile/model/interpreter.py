"""The tree's own answers: the reference that all generated code must match."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.table import Table
from treecompile.model.rules import rules
from treecompile.model.tree import Leaf
from treecompile.model.walk import Walker
from treecompile.model.words import (
    by_effect,
    explanation,
    present_values,
    reason,
    scorecard_explanation,
)

if TYPE_CHECKING:
    from treecompile.model.model import Ensemble, Model


class Predicted(Protocol):
    @property
    def labels(self) -> NDArray[np.intp]: ...
    @property
    def numbers(self) -> NDArray[np.float64]: ...


class TreeAnswers:
    """A lone tree's answers for some rows, each looked up when first asked for."""

    def __init__(self, interpreter: Interpreter, table: Table) -> None:
        self._interpreter = interpreter
        self.nodes = np.empty(table.n_rows, np.int32)

        def keep(rows: slice, tree: int, nodes: NDArray[np.int32]) -> None:
            self.nodes[rows] = nodes

        interpreter.walker.walk(table, keep)

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Positions in the model's classes."""
        return self._interpreter.node_labels.take(self.nodes)

    @cached_property
    def rules(self) -> NDArray[np.intp]:
        return self._interpreter.node_rules[0].take(self.nodes)

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        return self._interpreter.node_scores[0].take(self.nodes, axis=0)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        return self._interpreter.node_scores[0][:, 0].take(self.nodes)


class EnsembleAnswers:
    """An ensemble's answers for some rows."""

    def __init__(self, interpreter: Interpreter, ensemble: Ensemble, table: Table) -> None:
        self._interpreter, self._table = interpreter, table
        trees, node_scores = interpreter.model.trees, interpreter.node_scores
        self._ensemble, self._n_trees, self._event = ensemble, len(trees), interpreter.model.event
        self.totals = interpreter.walker.add_up(table, ensemble.base, node_scores)

    @cached_property
    def rules(self) -> NDArray[np.intp] | None:
        """A scorecard's, with a column for each tree."""
        interpreter = self._interpreter
        if not interpreter.model.has_rules:
            return None
        found = np.empty((self._n_trees, self._table.n_rows), np.intp)

        def keep(rows: slice, tree: int, nodes: NDArray[np.int32]) -> None:
            found[tree, rows] = interpreter.node_rules[tree].take(nodes)

        interpreter.walker.walk(self._table, keep)
        return found.T

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        if self._ensemble.cutoff is not None and (event := self._event) is not None:
            margins = self.totals[:, event] - self.totals[:, 1 - event]
            return np.where(margins >= self._ensemble.cutoff, event, 1 - event)
        step = 1 if self._ensemble.ties == "first" else -1
        positions = np.arange(self.totals.shape[1])[::step]
        ranked = self.probabilities if self._ensemble.compares_means else self.totals
        return np.asarray(positions[ranked[:, ::step].argmax(axis=1)])

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        if self._ensemble.link == "mean":
            return self.totals / self._n_trees
        odds = np.exp(self._ensemble.unscaled(self.totals - self.totals.max(axis=1, keepdims=True)))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        total, link = self._ensemble.unscaled(self.totals[:, 0]), self._ensemble.link
        return np.asarray(
            total / self._n_trees if link == "mean" else np.exp(total) if link == "exp" else total
        )


Answers = TreeAnswers | EnsembleAnswers


class Interpreter:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.walker = Walker(model.trees, model.columns)

    def answer(self, table: Table) -> Answers:
        ensemble = self.model.ensemble
        return EnsembleAnswers(self, ensemble, table) if ensemble else TreeAnswers(self, table)

    def predictions(self, answers: Predicted) -> Any:
        """Each row's label, of the type it had in training, or its number."""
        if self.model.is_regression:
            return answers.numbers
        return pd.Series(self.model.classes).array.take(answers.labels)

    def explain(self, table: Table) -> list[str]:
        """For each row, the conditions that decided it."""
        answers = self.answer(table)
        if isinstance(answers, TreeAnswers):
            gaps = {name: values.is_missing() for name, values in table.columns.items()}
            kinds, rows = _kinds([answers.nodes, *(gap for gap in gaps.values() if gap.any())])
            reasons, sentences = self._reasons, []
            for row, answer in zip(rows, self.predictions(answers)[rows].tolist(), strict=True):
                leaf, words = reasons[answers.nodes[row]]
                told = {name: "missing" if gaps[name][row] else t for name, t in words.items()}
                sentences.append(explanation(leaf.rule, answer, told))
        else:
            words_by_rank = self._words_by_rank
            assert answers.rules is not None
            kinds, rows = _kinds(list(answers.rules.T))
            given, ranks = self.predictions(answers)[rows], self.ranks(answers.rules[rows])
            sentences = [
                scorecard_explanation(answer, map(words_by_rank.__getitem__, fired))
                for answer, fired in zip(given.tolist(), ranks.tolist(), strict=True)
            ]
        return list(np.array(sentences, object)[kinds])

    def ranks(self, fired: NDArray[np.intp]) -> NDArray[np.intp]:
        """For each row of a scorecard's rule numbers, their places in `by_effect`, rising."""
        trees = np.tile(np.arange(fired.shape[1]), len(fired))
        found = self._rules_by_rank.get_indexer(pd.MultiIndex.from_arrays([trees, fired.ravel()]))
        return np.sort(found.reshape(fired.shape))

    @cached_property
    def _rules_by_rank(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_tuples([(at, r.leaf.rule) for at, r in by_effect(self.model)])

    @cached_property
    def _words_by_rank(self) -> list[str]:
        return [reason(self.model, at, rule) for at, rule in by_effect(self.model)]

    @cached_property
    def node_labels(self) -> NDArray[np.intp]:
        return np.array(
            [getattr(node, "label", 0) or 0 for node in self.model.trees[0].nodes], np.intp
        )

    @cached_property
    def node_rules(self) -> list[NDArray[np.intp]]:
        """For each tree."""
        trees = self.model.trees
        return [np.array([getattr(n, "rule", 0) for n in tree.nodes], np.intp) for tree in trees]

    @cached_property
    def node_scores(self) -> list[NDArray[np.float64]]:
        """For each tree, a row per node: its probabilities, or in an ensemble its scores."""
        tables = []
        for tree in self.model.trees:
            blank = (0.0,) * len(next(tree.leaves()).probabilities)
            rows = [node.probabilities if isinstance(node, Leaf) else blank for node in tree.nodes]
            tables.append(np.array(rows, np.float64))
        return tables

    @cached_property
    def _reasons(self) -> dict[int, tuple[Leaf, dict[str, str]]]:
        return {
            node: (leaf, {name: present_values(condition) for name, condition in region.items()})
            for node, leaf, region in rules(self.model.only_tree("Explaining"), self.model.columns)
        }


def _kinds(columns: list[NDArray[Any]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A number for each row, which those share that are equal in these columns; a row of each."""
    kinds = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        kinds = pd.factorize(kinds * (int(column.max(initial=0)) + 1) + column)[0]
    rows = np.empty(kinds.max(initial=-1) + 1, np.intp)
    rows[kinds] = np.arange(len(kinds))
    return kinds, rows
