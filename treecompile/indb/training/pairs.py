"""Looks for two columns that matter only together, at the root and from counts alone."""

import numpy as np

from treecompile.indb.training.histograms import Histograms, Part, Place
from treecompile.indb.training.levels import LevelGrower
from treecompile.indb.training.routes import slot_sql
from treecompile.learn.binning.cells import Array
from treecompile.learn.growth.node_arrays import CATEGORY, NodeArrays
from treecompile.learn.growth.pairs import SAMPLE_ROWS, TRIAL_LEVELS, strongest_pair
from treecompile.learn.growth.parameters import GrowthParameters
from treecompile.learn.objectives.objective import Objective
from treecompile.learn.pruning.cost_complexity import shortest_description
from treecompile.learn.splits.impurity import Criterion

_MOST_QUESTIONS = 120
"""Each is an expression in the query, twice."""


def best_start(
    histograms: Histograms, root: NodeArrays, objective: Objective, parameters: GrowthParameters
) -> NodeArrays:
    """The root, or a split on one column of a pair, if that leads to a better tree."""
    n_columns = len(histograms.rows.schema)
    if n_columns < 2 or parameters.directions.any() or parameters.max_depth < 2:
        return root
    if (opening := _opening(histograms, root, objective, parameters)) is None:
        return root
    (start,) = histograms.recount([opening], [Part()])
    if objective.rows(start.sums).min() < parameters.min_leaf:
        return root
    shallow = parameters._replace(max_depth=min(parameters.max_depth, TRIAL_LEVELS))
    tried = LevelGrower(histograms, shallow, lambda _: None).grow([root, start], [Part()] * 2)
    plain, paired = (shortest_description(tree, objective)[0] for tree in tried)
    return start if paired < plain - objective.noise(root.sums)[0] else root


def _opening(
    histograms: Histograms, root: NodeArrays, objective: Objective, parameters: GrowthParameters
) -> NodeArrays | None:
    rows, reader, binning = histograms.rows, histograms.rows.reader, histograms.binning
    ((_, histogram),) = histograms.of_nodes([root], [Part()], [Place(0, 0)])
    questions = _questions(histograms, root, objective.rows(histogram))
    asked = [slot_sql(binning, stump, {1: 1}) for stump in questions]
    columns = [int(stump.nodes["column"][0]) for stump in questions]
    is_hit = f"y = {objective.counts(root.sums).argmax()}"
    if not rows.encoding.n_classes:
        is_hit = f"a2 > a1 * {reader.literal(float(objective.means(root.sums)[0, 0]))}"
    hit, names = f"CASE WHEN {is_hit} THEN 1 ELSE 0 END", [f"q{at}" for at in range(len(asked))]
    # One more question, which every row answers with yes, counts the rows.
    answers = ", ".join(f"{sql} AS {name}" for sql, name in zip(asked, names, strict=True))
    one_in = max(int(objective.rows(root.sums)[0]) // (4 * SAMPLE_ROWS), 1) | 1
    sampled = f"FROM ({rows.select(columns, [*rows.lanes, 'h'])}) AS r WHERE h % {one_in} = 0"
    wide = f"SELECT * FROM {reader.fenced(f'SELECT {answers}, {hit} AS hit {sampled}')} AS answers"
    lists = {"place": [*map(str, range(len(names) + 1))], "yes": [*names, "1"]}
    totals = "".join(f", SUM({name}) AS {name}" for name in names)
    found = reader.fetch(
        f"SELECT hit, place, COUNT(*) AS n{totals} "
        f"FROM ({reader.engine.unpivot(lists, ['hit', *names], wide)}) AS long "
        "WHERE yes = 1 GROUP BY hit, place"
    ).to_numpy(np.int64)
    both = np.zeros((2, len(names) + 1, len(names) + 1))
    both[found[:, 0], found[:, 1]] = found[:, 2:]
    n_rows, n_hits = int(both[:, -1, 0].sum()), int(both[1, -1, 0])
    if (
        pair := strongest_pair(both[:, :-1, 1:].sum(axis=0), both[1, :-1, 1:], n_rows, n_hits)
    ) is None:
        return None
    # Where two columns interact, the outcome flipped on one side of either is a split of the other.
    flipped = Histograms(
        rows.relabelled(f"({hit} + {asked[pair[1]]}) % 2", columns[pair[1]]), binning
    )
    (root,) = flipped.recount([root], [Part()])
    ((_, histogram),) = flipped.of_nodes([root], [Part()], [Place(0, 0)])
    plain = parameters._replace(criterion=Criterion(True, 1, np.ones(2)), min_impurity=0.0)
    stump = LevelGrower(flipped, plain, lambda _: None).stump(root, histogram, columns[pair[0]])
    stump.nodes["penalty"] *= objective.noise(objective.root)[0]
    return stump if len(stump.nodes) > 1 else None


def _questions(histograms: Histograms, root: NodeArrays, rows_by_bin: Array) -> list[NodeArrays]:
    """Stumps whose first branch takes numbers up to a quartile, or the category found there."""
    bins, questions = histograms.binning.bins, []
    quarters = (1, 2, 3) if 3 * len(bins.columns) <= _MOST_QUESTIONS else (2,)
    for at, column in enumerate(bins.columns[:_MOST_QUESTIONS]):
        first = column["first_bin"] + 1
        so_far = rows_by_bin[first : first + column["n_bins"] - 1].cumsum()
        marks = np.unique(np.searchsorted(so_far, so_far[-1] * np.array(quarters) / 4))
        for mark in marks.tolist() if so_far[-1] else ():
            stump = root.with_room(2, 0)._replace(categories=np.array([(mark, 0)], CATEGORY))
            node = stump.nodes[0]
            node["column"], node["first_child"], node["n_children"] = at, 1, 2
            node["missing"] = node["other"] = node["n_categories"] = 1
            node["threshold"] = node["below"] = bins.high[first + mark]
            node["above"] = np.nextafter(node["below"], np.inf)
            questions.append(stump)
    return questions
