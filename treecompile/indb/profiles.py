"""Has the engine profile each column, and list the values of text."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from treecompile.columns.inference.times import are_dates
from treecompile.columns.policy.choice import Roles
from treecompile.columns.policy.identifiers import worth_counting
from treecompile.columns.policy.profile import Profile
from treecompile.columns.schema import Kind
from treecompile.indb.numbers import Measured
from treecompile.indb.reading import Reader, in_batches

_DATES_LOOKED_AT = 1000


def profiles_of(
    reader: Reader, kinds: dict[str, Kind], numbers: dict[str, Measured], roles: Roles, rows: int
) -> list[Profile]:
    profiles, to_count = {}, []
    for name, kind in kinds.items():
        is_read = name in roles.texts or roles.insists_on(name)
        profile = Profile(name, kind if is_read else reader.relation.types[name], rows, 0)
        if name in numbers:
            counts, low, high = numbers[name].occupied()
            bounds = np.concatenate([low, high])
            whole = (float(low[0]), float(high[-1])) if (bounds == bounds.round()).all() else None
            profile = profile._replace(cells=int(counts.sum()), whole=whole)
        if profile.holds in ("text", "boolean") or worth_counting(profile):
            to_count.append(name)
        profiles[name] = profile
    for kind in get_args(Kind):
        for batch in in_batches([name for name in to_count if kinds[name] == kind]):
            # Several COUNT(DISTINCT) beside the MIN of text would have Spark sort the table.
            facts = "place, SUM(n) AS cells, COUNT(*) AS kinds, MIN(word) AS low, MAX(word) AS high"
            counted = _values_counted(reader, batch, kind)
            found = reader.fetch(f"SELECT {facts} FROM ({counted}) AS c GROUP BY place")
            by_place = {place: rest for place, *rest in found.to_numpy(object).tolist()}
            for place, name in enumerate(batch):
                present, distinct, *ends = by_place.get(place, (0, 0))
                texts = tuple(end for end in ends if isinstance(end, str))
                profiles[name] = profiles[name]._replace(
                    cells=int(present), distinct=int(distinct), ends=texts
                )
                if name not in roles.texts and _holds_dates(reader, name, texts):
                    profiles[name] = profiles[name]._replace(holds="date")
    return list(profiles.values())


def _values_counted(reader: Reader, names: Sequence[str], kind: Kind) -> str:
    """A query for each `word` of the column at each `place`, with its `n` rows."""
    cells = {f"x{at}": reader.cell(name, kind) for at, name in enumerate(names)}
    lists = {"place": [str(at) for at in range(len(names))], "word": list(cells)}
    long = reader.engine.unpivot(lists, [], reader.select(cells))
    return (
        f"SELECT place, word, COUNT(*) AS n FROM ({long}) AS long "
        "WHERE word IS NOT NULL GROUP BY place, word"
    )


def _holds_dates(reader: Reader, name: str, ends: Sequence[str]) -> bool:
    if not any(are_dates([end]) for end in ends):
        return False
    return are_dates(some_texts(reader, name))


def some_texts(reader: Reader, name: str) -> list[str]:
    cells = reader.select({"x": reader.cell(name, "text")})
    query = f"SELECT DISTINCT x FROM ({cells}) AS c WHERE x IS NOT NULL LIMIT {_DATES_LOOKED_AT}"
    return reader.fetch(query)["x"].tolist()


def texts_of(reader: Reader, names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Each text column's values, with their rows."""
    words: dict[str, dict[str, int]] = {name: {} for name in names}
    for batch in in_batches(names):
        found = reader.fetch(_values_counted(reader, batch, "text"))
        for place, word, rows in found.itertuples(index=False):
            words[batch[place]][word] = rows
    return words
