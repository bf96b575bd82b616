"""Finds two columns that matter only together, which a search of one at a time cannot see."""

import numpy as np

from treecompile.learn.columns import Array
from treecompile.learn.draft import Draft
from treecompile.learn.grower import Grower
from treecompile.learn.hashing import sample
from treecompile.learn.pruning import bits, cheapest, cut, errors, leaves_kept
from treecompile.learn.search import Criteria

_SAMPLE_ROWS = 4096
_MOST_QUESTIONS = 1024
_PLACES = 3
_TRIAL_LEVELS = 3
_FEWEST_ERRORS = 10


def with_pairs(grower: Grower, drafts: list[Draft], criteria: Criteria) -> list[Draft]:
    """Look for pairs in the first draft, and open a subtree with one wherever that does better."""
    for places in (_root, _stalled, _stalled):
        found = [
            _opening(grower, drafts[0].rows_of(n), criteria) for n in places(drafts[0], criteria)
        ]
        if openings := [opening for opening in found if opening]:
            drafts = [_reopened(grower, d, places(d, criteria), openings, criteria) for d in drafts]
        elif places is _stalled:
            break
    return drafts


def _description(draft: Draft, criteria: Criteria) -> tuple[float, Array]:
    """The fewest bits that describe some pruning of the draft and then its rows' classes."""
    return cheapest(draft, bits(draft, criteria), draft.nodes["charge"].copy(), 0.0)


def _root(draft: Draft, criteria: Criteria) -> list[int]:
    return [0] * bool(errors(draft.first(1, 0), criteria)[0] >= _FEWEST_ERRORS)


def _stalled(draft: Draft, criteria: Criteria) -> list[int]:
    """The nodes with most errors among those where splitting stopped paying."""
    leaves, wrong = leaves_kept(draft, _description(draft, criteria)[1]), errors(draft, criteria)
    worst = leaves[np.argsort(-wrong[leaves], kind="stable")[:_PLACES]]
    return [node for node in worst.tolist() if node and wrong[node] >= _FEWEST_ERRORS]


def _reopened(
    grower: Grower, draft: Draft, places: list[int], openings: list[Draft], criteria: Criteria
) -> Draft:
    """A pair shows its worth within a few levels, so only one that does is grown in full."""
    scions = {}
    for node in places:
        subtree, depth = cut(draft, root=node), int(draft.nodes["depth"][node])
        shallow = criteria._replace(max_depth=min(criteria.max_depth, depth + _TRIAL_LEVELS))
        top = (subtree.nodes["n_children"] > 0) & (subtree.nodes["depth"] < shallow.max_depth)
        best, least = None, _description(cut(subtree, top), criteria)[0] - 1
        for opening in openings if depth + 2 <= criteria.max_depth else ():
            start = grower.route(opening, subtree.rows)
            start.nodes["depth"] += depth
            if start.counts.sum(axis=1).min() >= criteria.min_leaf:
                tried = grower.grow_leaves(start, shallow)
                if (length := _description(tried, criteria)[0]) < least:
                    best, least = tried, length
        if best is not None:
            grown = grower.grow_leaves(best, criteria)
            if _description(grown, criteria)[0] < _description(subtree, criteria)[0]:
                scions[node] = grown
    return cut(draft.grafted(scions)) if scions else draft


def _opening(grower: Grower, rows: Array, criteria: Criteria) -> Draft | None:
    """A split on one column of the pair that best tells the commonest class from the rest."""
    chosen = rows[sample(grower.hashes.take(rows), _SAMPLE_ROWS)]
    if len(chosen) < 2 * _FEWEST_ERRORS or len(grower.schema) < 2:
        return None
    cells, coded = grower.bins.cells.take(chosen, axis=0), grower.bins.columns["coded"]
    # A question asks whether a number is at most a quartile, or a category is the one found there.
    quarters = (1, 2, 3) if 3 * len(coded) <= _MOST_QUESTIONS else (2,)
    marks = np.sort(cells, axis=0)[[(len(cells) - 1) * quarter // 4 for quarter in quarters]]
    asked = np.unique(np.arange(len(coded)) * 2**32 + marks)[: 2 * _MOST_QUESTIONS]
    columns, marks = asked >> 32, (asked & 2**32 - 1).astype(cells.dtype)

    def answers(cells: Array, questions: slice | int) -> Array:
        mark = marks[questions]
        return np.asarray(np.where(coded[columns[questions]], cells == mark, cells <= mark))

    labels = grower.labels.take(chosen)
    commonest = np.bincount(labels).argmax()
    pair = _strongest_pair(answers(cells[:, columns], slice(None)), labels == commonest)
    if pair is None:
        return None
    # Where two columns interact, the class flipped on one side of either is a split of the other.
    side = np.zeros(len(grower.labels), np.bool_)
    side[rows] = answers(grower.bins.cells[rows, columns[pair[1]]], pair[1])
    plain = criteria._replace(weights=np.ones(grower.n_classes))
    for question in (*pair, pair[0]):
        flipped = ((grower.labels == commonest) ^ side).astype(np.uint16)
        stump = grower.stump(rows, plain, int(columns[question]), flipped)
        if len(stump.nodes) == 1:
            return None
        side[stump.rows_of(1)], side[stump.rows_of(2)] = True, False
    return stump


def _strongest_pair(answers: Array, hits: Array) -> tuple[int, int] | None:
    """The two questions whose four cells explain far more than any one does, or than chance."""
    explained = 0.0
    cells = [_four_cells(answers), _four_cells(answers[hits])]
    for rows, hit in zip(*cells, strict=True):
        explained = explained + hit * hit / np.maximum(rows, 1)
    share = hits.mean()
    chi_square = (explained - len(hits) * share**2) / max(share * (1 - share), 1e-9)
    alone = chi_square.diagonal()
    together = np.triu(chi_square - alone - alone[:, None])
    first, second = divmod(int(together.argmax()), len(alone))
    chance = 2 * np.log(together.size) + 8
    return (first, second) if together[first, second] > max(chance, alone.max()) else None


def _four_cells(answers: Array) -> list[Array]:
    # Sums of ones are exact in single precision, in whatever order the library adds them.
    ones = answers.astype(np.float32)
    both = (ones.T @ ones).astype(np.float64)
    yes = both.diagonal()
    return [both, yes - both, yes[:, None] - both, len(answers) - yes - yes[:, None] + both]
