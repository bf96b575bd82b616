"""A table's categories beside those of the model that is being retrained."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.files.notes import quoted, some
from treecompile.notices import notice


def with_known_spellings(column: Column, known: Column | None, key: Callable[[str], str]) -> Column:
    """Adds the base's spelling of each category, so that its splits find their rows again.

    `key` is what two spellings of one value have in common.
    """
    if known is None or not known.categories or not column.categories:
        return column
    held = {*column.categories, *column.spellings}
    categories = {key(text): text for text in column.categories}
    told_apart = Counter(map(key, known.categories))
    added = {
        text: categories[key(text)]
        for text in known.categories
        if text not in held and key(text) in categories and told_apart[key(text)] == 1
    }
    if not added and held.isdisjoint([*known.categories, *known.spellings]):
        notice(
            f"The base model knows no value of {quoted(column.name)}: it has "
            f"{some(known.categories)}, and this table {some(column.categories)}. "
            "Its splits there send every row one way."
        )
    return replace(column, spellings=dict(sorted((column.spellings | added).items())))
