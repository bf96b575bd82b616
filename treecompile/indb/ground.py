"""The ground for a table in a database: drafts grow a level at a time, from counts alone."""

from collections.abc import Sequence

import numpy as np

from treecompile.columns.schema import Column, Label
from treecompile.indb.counter import Counter, Part, Place
from treecompile.indb.numbers import Measured
from treecompile.indb.reading import Reader, TableChanged
from treecompile.indb.sapling import Sapling
from treecompile.learn.columns import Array
from treecompile.learn.draft import NO_ROWS, Draft, seedling
from treecompile.learn.ground import Report, Trial, folds_to_try
from treecompile.learn.grower import new_bench
from treecompile.learn.search import Criteria
from treecompile.notices import counted, logger

_ONE_DRAFT_ROWS = 1_000_000
"""From this size, four fifths of the rows choose the splits as well as all of them would."""
_KEPT_CELLS = 8_000_000
"""Of parents' histograms, kept so that the larger child need not be counted."""


class DatabaseGround:
    def __init__(
        self,
        reader: Reader,
        schema: list[Column],
        numbers: dict[str, Measured],
        target: Column,
        classes: Sequence[Label],
        class_counts: Array,
        report: Report,
    ) -> None:
        self.schema, self.class_counts, self._report = schema, class_counts, report
        self._counter = Counter(reader, schema, numbers, target, classes, int(class_counts.sum()))
        self.bins = self._counter.bins
        self._bench = new_bench(self.bins, len(classes))
        self._log("survey")

    def root(self) -> Draft:
        return seedling(self.class_counts, NO_ROWS)

    def recount(self, draft: Draft) -> Draft:
        return self._holding(draft, self._counter.recount([draft], [Part()])[0])

    def extend(self, starts: Sequence[Draft], criteria: Criteria) -> list[Draft]:
        return self._grow(starts, [Part()] * len(starts), criteria)

    def grow_with_trials(self, criteria: Criteria) -> tuple[Draft, list[Trial]]:
        n_rows = int(self.class_counts.sum())
        held = [Part(fold, inside=True) for fold in range(folds_to_try(n_rows))]
        roots = self._counter.recount([self.root()] * len(held), held)
        starts = [seedling(self.class_counts - counts[0], NO_ROWS) for counts in roots]
        parts = [Part(part.fold) for part in held]
        alone = n_rows >= _ONE_DRAFT_ROWS and criteria.for_pruning
        if not alone:
            starts, parts = [*starts, self.root()], [*parts, Part()]
        drafts = self._grow(starts, parts, criteria)
        self._report("counting held-out rows")
        trials = list(map(Trial, drafts, self._counter.recount(drafts[: len(held)], held)))
        self._log("held-out rows")
        if alone:
            return self._holding(drafts[0], drafts[0].counts + trials[0].held_out), trials
        return drafts[-1], trials

    def stumps(self, draft: Draft, criteria: Criteria) -> dict[int, list[Array]]:
        found: dict[int, list[Array]] = {}
        depths, splits = draft.depths(), draft.splits()
        for depth in np.unique(depths[splits]):
            level = [Place(0, node) for node in splits[depths[splits] == depth].tolist()]
            for (_, node), histogram in self._counter.histograms([draft], [Part()], level):
                found[node] = []
                for column in range(len(self.schema)):
                    root = seedling(draft.counts[node], NO_ROWS)
                    stump = Sapling(root, self.bins, criteria, self._bench)
                    stump.split(0, histogram, column)
                    found[node].append(stump.draft.counts[1:])
        return found

    def _holding(self, draft: Draft, counts: Array) -> Draft:
        if (counts[0] != self.class_counts).any():
            raise TableChanged
        return draft._replace(counts=counts)

    def _grow(
        self, starts: Sequence[Draft], parts: Sequence[Part], criteria: Criteria
    ) -> list[Draft]:
        saplings = [Sapling(start, self.bins, criteria, self._bench) for start in starts]
        level = [
            Place(at, leaf)
            for at, start in enumerate(starts)
            for leaf in start.leaves().tolist()
            if saplings[at].is_open(leaf)
        ]
        # By the smaller child that is counted: its sibling, and their parent's histogram.
        parents: dict[Place, tuple[int, Array]] = {}
        depth = 0
        while level and self.schema:
            depth += 1
            self._report(f"level {depth}, counting {counted(len(level), 'node')}")
            for sapling in saplings:
                sapling.narrow()
            level, parents = self._grow_level(saplings, parts, level, parents)
            self._log(f"level {depth}")
        return [sapling.draft for sapling in saplings]

    def _grow_level(
        self,
        saplings: list[Sapling],
        parts: Sequence[Part],
        level: list[Place],
        parents: dict[Place, tuple[int, Array]],
    ) -> tuple[list[Place], dict[Place, tuple[int, Array]]]:
        below: list[Place] = []
        kept: dict[Place, tuple[int, Array]] = {}
        drafts = [sapling.draft.copy() for sapling in saplings]
        for place, counts in self._counter.histograms(drafts, parts, sorted(level)):
            sapling, known = saplings[place.draft], [(place.node, counts)]
            if place in parents:
                sibling, whole = parents.pop(place)
                known.append((sibling, whole - counts))
            for node, histogram in known:
                if histogram.min() < 0:
                    raise TableChanged
                children = sapling.split(node, histogram)
                wanted = [child for child in children if sapling.is_open(child)]
                if len(children) == 2 and len(kept) * histogram.size < _KEPT_CELLS:
                    smaller, larger = sorted(children, key=lambda n: sapling.draft.counts[n].sum())
                    if larger in wanted:
                        wanted, kept[Place(place.draft, smaller)] = [smaller], (larger, histogram)
                below += [Place(place.draft, child) for child in wanted]
        return below, kept

    def _log(self, step: str) -> None:
        reader = self._counter.reader
        logger.debug("%s: %d scans, %d bytes returned", step, reader.scans, reader.result_bytes)
        reader.scans = reader.result_bytes = 0
