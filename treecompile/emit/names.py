"""Column names as identifiers."""

import re
import unicodedata
from collections.abc import Collection, Iterable

_LONGEST = 48


def identifiers(
    names: Iterable[str], reserved: Collection[str] = (), *, ascii_only: bool = False
) -> dict[str, str]:
    """A distinct lower-case identifier for each name: `Unit cost` is `unit_cost`."""
    slugs = {name: _slug(name, ascii_only) for name in names}
    found: dict[str, str] = {}
    taken: set[str] = set()
    # A name that needs no change has the first claim on itself.
    for name in sorted(slugs, key=lambda name: (slugs[name] != name, name)):
        stem = slugs[name] if slugs[name][:1].isidentifier() else f"column_{slugs[name]}"
        candidate, copy = stem + "_" * (stem in reserved), 1
        while candidate in taken:
            copy += 1
            candidate = f"{stem}_{copy}"
        taken.add(candidate)
        found[name] = candidate
    return {name: found[name] for name in slugs}


def _slug(name: str, ascii_only: bool) -> str:
    if ascii_only:
        name = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    # Python compares identifiers in this normal form.
    name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).lower())
    kept = "".join(char if f"a{char}".isidentifier() else "_" for char in name)
    return re.sub("_+", "_", kept)[:_LONGEST].strip("_")
