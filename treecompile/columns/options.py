"""What the user says about a training table's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from treecompile.options import option

Task = Literal["classification", "regression"]

HEADING = "Columns"


def columns_option(text: str, heading: str = HEADING) -> Sequence[str]:
    """An option that names a column, and may be repeated."""
    declared: Sequence[str] = option((), heading, text, "COL", typed_as=list[str])
    return declared


@dataclass(kw_only=True, repr=False, eq=False)
class ColumnOptions:
    ignore: Sequence[str] = columns_option("Leave a column out; may be repeated.")
    keep: Sequence[str] = columns_option("Use a column that looks like an identifier or dates.")
    categorical: Sequence[str] = columns_option("Read a column of codes as text.")
    order: Mapping[str, Sequence[str] | None] | Sequence[str] = option(
        (),
        HEADING,
        "A text column's levels are ordered: as listed, or else by natural sort.",
        "COL[=a,b,c]",
        typed_as=list[str],
    )
    group: str | None = option(
        None, HEADING, "Hold out together the rows that share a value here.", "COL"
    )
    time: str | None = option(
        None, HEADING, "State the scores of the latest fifth of the rows, held out.", "COL"
    )
    weight: str | None = option(None, HEADING, "How much each row matters.", "COL")
