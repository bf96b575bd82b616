"""A colour for each class."""

from collections.abc import Sequence

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
_PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
REST = "#999999"


def class_colours(rows: Sequence[int]) -> list[str]:
    """Given each class's rows. Classes beyond the palette, the rarest, share a grey."""
    commonest = sorted(range(len(rows)), key=lambda position: -rows[position])[: len(_PALETTE)]
    own = dict(zip(sorted(commonest), _PALETTE, strict=False))
    return [own.get(position, REST) for position in range(len(rows))]


def stripes(colours: Sequence[str], counts: Sequence[int]) -> list[tuple[str, float]]:
    """Each colour with its share of a node's rows."""
    rows: dict[str, int] = {}
    for colour, count in zip(colours, counts, strict=True):
        rows[colour] = rows.get(colour, 0) + count
    total = sum(counts)
    return [(colour, count / total) for colour, count in rows.items() if count] or [(REST, 1.0)]
