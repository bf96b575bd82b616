"""Words among numbers. They stop training only if the tree turns out to need their column."""

import shlex
from collections.abc import Mapping, Sequence

from treecompile.columns.schema import Column
from treecompile.columns.table import Stray
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted, some
from treecompile.notices import counted, notice


def settle_strays(strays: Mapping[str, Stray], used: Sequence[Column]) -> None:
    """`strays` were learnt from as missing values; `used` are the columns that the model reads."""
    names = {column.name for column in used}
    needed = {name: stray for name, stray in strays.items() if name in names}
    if unsettled := {name: stray for name, stray in needed.items() if not stray.allowed}:
        raise strays_error(unsettled)
    if needed:
        notice(
            f"The model reads {some(needed)}, where words were taken as missing. Generated code "
            "objects to such words, so empty them before it runs."
        )
    for name in (name for name, stray in strays.items() if not (name in names or stray.allowed)):
        notice(f"{_described(strays[name])} The model does not use that column.")


def strays_error(strays: Mapping[str, Stray]) -> TreecompileError:
    def options(flag: str) -> str:
        return " ".join(f"{flag} {shlex.quote(name)}" for name in strays)

    return TreecompileError(
        "\n".join(map(_described, strays.values()))
        + "\nCorrect or empty those cells, or pass one of these:"
        + "\n  to read them as missing:  --strays missing"
        + f"\n  to read all as text:      {options('--categorical')}"
        + f"\n  to do without:            {options('--ignore')}"
    )


def _described(stray: Stray) -> str:
    more = f", as in {counted(stray.rows - 1, 'more row')}" if stray.rows > 1 else ""
    return f"{stray.place} holds {quoted(stray.text)} among its numbers{more}."
