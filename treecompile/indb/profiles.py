"""Has the engine profile each column, and list the values of text."""

from collections.abc import Iterator, Sequence

import pandas as pd

from treecompile.columns.inference.times import are_dates
from treecompile.columns.policy.choice import Roles
from treecompile.columns.policy.identifiers import worth_counting
from treecompile.columns.policy.profile import Profile
from treecompile.columns.schema import KINDS, Kind
from treecompile.indb.reading import Reader, in_batches

_DATES_LOOKED_AT = 1000
_FIRST_ROWS = 1000
_FEWEST_ROWS, _LEAST_SHARE = 10, 0.0005
"""Of a value that is fetched before its column is known to be no identifier."""

Words = dict[str, dict[str, int]]
"""By column of text: its values, with their rows."""


def profiles_of(
    reader: Reader, kinds: dict[str, Kind], roles: Roles, rows: int
) -> tuple[list[Profile], Words]:
    """With the values of those columns of text that have only common ones."""
    profiles, words = {}, Words()
    for name, kind in kinds.items():
        is_read = name in roles.texts or roles.insists_on(name)
        profiles[name] = Profile(name, kind if is_read else reader.relation.types[name], rows, 0)
    for batch in in_batches([profiles[name] for name in kinds if kinds[name] == "number"]):
        profiles |= {profile.name: profile for profile in _of_numbers(reader, batch)}
    to_count = [
        p.name for p in profiles.values() if p.holds in ("text", "boolean") or worth_counting(p)
    ]
    common = max(_FEWEST_ROWS, int(rows * _LEAST_SHARE))
    for kind in KINDS:
        for name, found in _values(reader, [n for n in to_count if kinds[n] == kind], kind, common):
            ends = (
                (found["low"].min(), found["high"].max()) if kind == "text" and len(found) else ()
            )
            profile = profiles[name]._replace(
                cells=int(found["cells"].sum()), distinct=int(found["kinds"].sum()), ends=ends
            )
            is_dated = name not in roles.texts and _holds_dates(reader, name, ends)
            profiles[name] = profile._replace(holds="date") if is_dated else profile
            if kind == "text" and found["shown"].notna().all():
                words[name] = _rows_by_word(found)
    return list(profiles.values()), words


def texts_of(reader: Reader, names: Sequence[str]) -> Words:
    return {name: _rows_by_word(found) for name, found in _values(reader, names, "text", 1)}


def _of_numbers(reader: Reader, profiles: Sequence[Profile]) -> Iterator[Profile]:
    """A fraction among the first rows settles every verdict, and spares a scan of the rest."""

    def figures(some: Sequence[Profile], forms: Sequence[str], limit: str) -> list[list[float]]:
        cells = reader.select(
            {f"x{at}": reader.cell(p.name, "number") for at, p in enumerate(some)}
        )
        asked = (form.format(f"x{at}") for at in range(len(some)) for form in forms)
        listed = ", ".join(f"{sql} AS f{at}" for at, sql in enumerate(asked))
        found = reader.fetch(f"SELECT {listed} FROM ({cells} {limit}) AS c").astype(float)
        return list(found.to_numpy().reshape(len(some), -1).tolist())

    has_fraction = "MAX(CASE WHEN {0} <> ROUND({0}) THEN 1 ELSE 0 END)"
    first = figures(profiles, [has_fraction], f"LIMIT {_FIRST_ROWS}")
    yield from (
        p._replace(cells=p.rows) for p, (seen,) in zip(profiles, first, strict=True) if seen
    )
    if rest := [p for p, (seen,) in zip(profiles, first, strict=True) if not seen]:
        forms = has_fraction, "COUNT({})", "MIN({})", "MAX({})"
        found = figures(rest, forms, reader.dialect.fence)
        for profile, (seen, cells, low, high) in zip(rest, found, strict=True):
            yield profile._replace(
                cells=int(cells), whole=(low, high) if cells and not seen else None
            )


def _values(
    reader: Reader, names: Sequence[str], kind: Kind, fewest_rows: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each column, a line for each value of so many rows, and one for the rest if any."""
    for batch in in_batches(names):
        cells = {f"x{at}": reader.cell(name, kind) for at, name in enumerate(batch)}
        lists = {"place": [str(at) for at in range(len(batch))], "word": list(cells)}
        long = reader.engine.unpivot(lists, [], reader.select(cells))
        counted = (
            f"SELECT place, word, COUNT(*) AS n, CASE WHEN COUNT(*) >= {fewest_rows} THEN word END "
            f"AS shown FROM ({long}) AS long WHERE word IS NOT NULL GROUP BY place, word"
        )
        # Several COUNT(DISTINCT) beside the MIN of text would have Spark sort the table.
        found = reader.fetch(
            "SELECT place, shown, CAST(SUM(n) AS BIGINT) AS cells, COUNT(*) AS kinds, "
            f"MIN(word) AS low, MAX(word) AS high FROM ({counted}) AS c GROUP BY place, shown"
        )
        yield from ((name, found[found["place"] == place]) for place, name in enumerate(batch))


def _rows_by_word(found: pd.DataFrame) -> dict[str, int]:
    return dict(zip(found["shown"].tolist(), found["cells"].tolist(), strict=True))


def _holds_dates(reader: Reader, name: str, ends: Sequence[str]) -> bool:
    if not any(are_dates([end]) for end in ends):
        return False
    return are_dates(some_texts(reader, name))


def some_texts(reader: Reader, name: str) -> list[str]:
    cells = reader.select({"x": reader.cell(name, "text")})
    query = f"SELECT DISTINCT x FROM ({cells}) AS c WHERE x IS NOT NULL LIMIT {_DATES_LOOKED_AT}"
    return reader.fetch(query)["x"].tolist()
