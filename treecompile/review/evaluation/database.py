"""Evaluates where a table lives: the engine scores and adds up, so no row leaves it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from treecompile.columns.labels import LabelReader
from treecompile.columns.policy import demands
from treecompile.columns.schema import MISSING
from treecompile.files.source import Source
from treecompile.indb.relation import Relation
from treecompile.indb.roles import amount_sql
from treecompile.indb.scoring import Query
from treecompile.model.model import Model
from treecompile.review.evaluation.of_classes import ClassTally
from treecompile.review.evaluation.of_numbers import NumberTally
from treecompile.review.evaluation.result import Evaluation
from treecompile.review.evaluation.rows import find_target, report_unlabelled
from treecompile.review.evaluation.tally import Groups


def evaluate_relation(
    model: Model, relation: Relation, target: str, weight: str | None
) -> Evaluation:
    name = find_target(target, list(relation.types), relation.title)
    truth = relation.column(name)
    if model.is_regression:
        truth = amount_sql(relation, name, demands.TARGET)
    elif relation.types[name] == "text":
        truth = f"NULLIF({relation.dialect.guards.exact_text.format(x=truth)}, '')"
    weight_sql = "1"
    if weight is not None:
        labelled = f"{truth} IS NOT NULL"
        weight_sql = amount_sql(relation, relation.find([weight])[0], demands.WEIGHT, labelled)
    query = Query(model, relation, proba=not model.is_regression)
    evaluate = _of_numbers if model.is_regression else _of_classes
    found, unlabelled = evaluate(model, relation, query, name, truth, weight_sql)
    report_unlabelled(unlabelled, target)
    return found


def _of_classes(
    model: Model, relation: Relation, query: Query, name: str, truth: str, weight: str
) -> tuple[Evaluation, int]:
    source = Source(relation.title, [])
    tally, labels, unlabelled = ClassTally(model), LabelReader(model.classes, source), 0
    for keys, sums in _grouped(relation, query, [*query.added.probabilities], truth, [weight]):
        true = labels.read(keys.pop("truth").rename(name))
        kept = true != MISSING
        unlabelled += int(sums[~kept, 0].sum())
        answers = keys[kept].to_numpy(np.float64)
        rules, given = np.split(answers, [len(query.rule_columns)], axis=1)
        groups = Groups(rules.astype(np.intp), sums[kept, 0], sums[kept, 1])
        tally.add(groups, given[:, 0].astype(np.intp), given[:, 1:], true[kept])
    source.notes.flush()
    return tally.evaluation(labels.labels), unlabelled


def _of_numbers(
    model: Model, relation: Relation, query: Query, name: str, truth: str, weight: str
) -> tuple[Evaluation, int]:
    tally, unlabelled = NumberTally(model), 0
    error = f"({truth} - t.{relation.dialect.quote(query.added.label)})"
    amounts = [weight, *(f"{weight} * {e}" for e in (error, f"{error} * {error}", f"ABS({error})"))]
    has_truth = f"CASE WHEN {truth} IS NULL THEN 0 ELSE 1 END"
    for keys, sums in _grouped(relation, query, [], has_truth, amounts):
        kept = keys.pop("truth").to_numpy(bool)
        unlabelled += int(sums[~kept, 0].sum())
        answers, (rows, weights, *errors) = keys[kept].to_numpy(np.float64), sums[kept].T
        tally.add(Groups(answers[:, :-1].astype(np.intp), rows, weights), answers[:, -1], errors)

    def mean_deviation(mean: float) -> float:
        distance = f"ABS({truth} - ({relation.dialect.double(mean)}))"
        ((total, weights),) = relation.database.rows(
            f"SELECT SUM({weight} * {distance}), SUM({weight}) "
            f"FROM {relation.reference} AS t WHERE {truth} IS NOT NULL"
        )
        return float(total) / float(weights)

    return tally.evaluation(mean_deviation), unlabelled


def _grouped(
    relation: Relation, query: Query, more_keys: list[str], truth: str, amounts: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Batches of (rules, answer, more keys, truth), and of (rows, the sum of each amount)."""
    added = [*query.rule_columns, query.added.label, *more_keys]
    keys = {f"k{at}": f"t.{relation.dialect.quote(key)}" for at, key in enumerate(added)}
    keys["truth"] = truth
    summed = {f"s{at}": amount for at, amount in enumerate(amounts)}
    cells = ", ".join(f"{sql} AS {alias}" for alias, sql in (keys | summed).items())
    totals = ", ".join(f"SUM({alias}) AS total_{alias}" for alias in summed)
    for batch in relation.database.batches(
        f"SELECT {', '.join(keys)}, COUNT(*) AS n, {totals} "
        f"FROM (SELECT {cells} FROM (\n{query.sql}\n) AS t) AS c GROUP BY {', '.join(keys)}"
    ):
        found = batch.iloc[:, : len(keys)].set_axis(list(keys), axis=1)
        yield found, batch.iloc[:, len(keys) :].to_numpy(np.float64, na_value=0)
