"""Spellings of one value: `Yes`, `yes ` and `YES`."""

from collections.abc import Callable

from treecompile.errors import TreecompileError
from treecompile.files.names import fold, tidy
from treecompile.files.notes import quoted, some
from treecompile.files.options import Spelling
from treecompile.files.source import Source
from treecompile.files.values.cells import Cells

TRIMMED = "Trimmed spaces or composed accents in {}. --spelling exact keeps values as they are."


def comparison(spelling: Spelling | None) -> Callable[[str], str]:
    """What two spellings of one value have in common."""
    return str if spelling == "exact" else tidy if spelling == "keep-case" else fold


def one_letter_error(column: str, first: str, second: str) -> TreecompileError:
    return TreecompileError(
        f"Column {quoted(column)} holds both {quoted(first)} and {quoted(second)}, which could be "
        "one value or two codes. Pass --spelling merge to read them as one, "
        "or --spelling keep-case to keep them apart."
    )


def categories_of(name: str, cells: Cells, source: Source, spelling: Spelling | None) -> list[str]:
    """For each text, the category that it spells, or "" if it is missing."""
    if spelling == "exact":
        return cells.texts
    # Generated code knows only "" as missing, so blanks stay a value unless a file padded them.
    tidied = [tidy(text) or ("" if source.is_file else text) for text in cells.texts]
    if tidied != cells.texts:
        source.notes.add(TRIMMED, name)
    keys = [text.casefold() for text in tidied]
    if spelling == "keep-case" or len(set(keys)) == len(set(tidied)):
        return tidied
    rows: dict[str, dict[str, int]] = {}
    for key, text, count in zip(keys, tidied, cells.rows_per_text().tolist(), strict=True):
        forms = rows.setdefault(key, {})
        forms[text] = forms.get(text, 0) + count
    merged = sorted(sorted(forms) for forms in rows.values() if len(forms) > 1)
    for first, second, *_ in merged:
        if len(first) == 1 and spelling is None:
            raise one_letter_error(name, first, second)
    source.notes.add(
        f"Merged spellings that differ in letter case in {{}}, such as {some(merged[0])}. "
        "--spelling keep-case keeps them apart.",
        name,
    )
    commonest = {key: max(sorted(forms), key=forms.__getitem__) for key, forms in rows.items()}
    return [commonest[key] for key in keys]
