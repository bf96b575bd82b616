"""The coloured bar that shows what a node's rows are like."""

from collections.abc import Sequence

from treecompile.model.model import Model
from treecompile.model.words import plain
from treecompile.review.outline import Entry

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
_PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
_REST, _UNFILLED = "#999999", "#DDE1E6"


class Palette:
    """Classes have a colour each, though the rarest may share a grey. A number fills the bar."""

    def __init__(self, model: Model, trees: Sequence[Sequence[Entry]]) -> None:
        rows = trees[0][0].counts if model.classes else ()
        commonest = sorted(range(len(rows)), key=lambda at: -rows[at])[: len(_PALETTE)]
        own = dict(zip(sorted(commonest), _PALETTE, strict=False))
        self.colours = [own.get(position, _REST) for position in range(len(rows))]
        self.legend = [(colour, plain(model.classes[at])) for at, colour in own.items()]
        self.legend += [(_REST, "other classes")] * (len(own) < len(rows))
        means = [entry.means[0] for entries in trees for entry in entries]
        self._lowest, self._range = min(means), max(means) - min(means)

    def bar(self, entries: Sequence[Entry]) -> list[tuple[str, float]]:
        """Each colour with its share of the width, for these nodes taken together."""
        total = sum(sum(entry.counts) for entry in entries)
        if not total:
            return [(_REST, 1.0)]
        if not self.colours:
            mean = sum(sum(entry.counts) * entry.means[0] for entry in entries) / total
            filled = (mean - self._lowest) / (self._range or 1)
            return [(_PALETTE[0], filled), (_UNFILLED, 1 - filled)]
        shares: dict[str, float] = {}
        for entry in entries:
            for colour, count in zip(self.colours, entry.counts, strict=True):
                shares[colour] = shares.get(colour, 0) + count / total
        return [(colour, share) for colour, share in shares.items() if share]
