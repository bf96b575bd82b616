"""What training needs of each engine, beyond what its dialect states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treecompile.errors import TreecompileError
from treecompile.model.words import listed

_MOST_ARGUMENTS = 50


@dataclass(frozen=True)
class Engine:
    double: str
    """A number as a double, or NULL if it is missing."""
    floor: str
    """A double that is not negative, rounded down to an integer."""
    hash: str
    """Values mixed into an integer."""
    infinity: str
    position: str = ""
    """Where in a list some text is, from 1, or NULL."""
    max_nodes: int = 1000
    """The most that one query routes rows to."""

    def hashed(self, values: Sequence[str]) -> str:
        while True:
            starts = range(0, len(values), _MOST_ARGUMENTS)
            values = [
                self.hash.format(", ".join(values[at : at + _MOST_ARGUMENTS])) for at in starts
            ]
            if len(values) == 1:
                return f"({values[0]} & 4611686018427387903)"

    def unpivot(
        self, columns: Mapping[str, Sequence[str]], kept: Sequence[str], source: str
    ) -> str:
        """A row for each position in the equally long lists, with the `kept` columns beside it."""
        lists = [f"unnest(ARRAY[{', '.join(cells)}]) AS {name}" for name, cells in columns.items()]
        return f"SELECT {', '.join([*lists, *kept])} FROM ({source}) AS wide"


class _Spark(Engine):
    def unpivot(
        self, columns: Mapping[str, Sequence[str]], kept: Sequence[str], source: str
    ) -> str:
        rows = [
            ", ".join(f"'{name}', {cell}" for name, cell in zip(columns, row, strict=True))
            for row in zip(*columns.values(), strict=True)
        ]
        spread = f"inline(array({', '.join(f'named_struct({row})' for row in rows)}))"
        if len(columns) == 1:
            ((name, cells),) = columns.items()
            spread = f"explode(array({', '.join(cells)})) AS {name}"
        return f"SELECT {', '.join([spread, *kept])} FROM ({source}) AS wide"


class _SQLite(Engine):
    def unpivot(
        self, columns: Mapping[str, Sequence[str]], kept: Sequence[str], source: str
    ) -> str:
        picks = []
        for name, cells in columns.items():
            arms = " ".join(f"WHEN {at} THEN {cell}" for at, cell in enumerate(cells))
            picks.append(f"CASE places.column1 {arms} END AS {name}")
        places = ", ".join(f"({at})" for at in range(len(next(iter(columns.values())))))
        return (
            f"SELECT {', '.join([*picks, *kept])} FROM ({source} LIMIT -1 OFFSET 0) AS wide "
            f"CROSS JOIN (VALUES {places}) AS places"
        )


ENGINES = {
    "duckdb": Engine(
        "NULLIF(CAST({x} AS DOUBLE), 'NaN')",
        "CAST(FLOOR({}) AS INTEGER)",
        "CAST(hash({}) >> 1 AS BIGINT)",
        "CAST('Infinity' AS DOUBLE)",
        "list_position([{}], {})",
    ),
    "postgres": Engine(
        "NULLIF(CAST({x} AS float8), 'NaN')",
        "CAST(FLOOR({}) AS integer)",
        "hash_record_extended(ROW({}), 1)",
        "CAST('Infinity' AS float8)",
        "array_position(ARRAY[{}], {})",
    ),
    "spark": _Spark(
        "nanvl(CAST({x} AS DOUBLE), NULL)",
        "CAST({} AS INT)",
        "xxhash64({})",
        "CAST('Infinity' AS DOUBLE)",
        "NULLIF(CAST(array_position(array({}), {}) AS INT), 0)",
        max_nodes=500,
    ),
    "sqlite": _SQLite(
        "CASE WHEN {x} <= CAST(9e999 AS REAL) THEN CAST({x} AS REAL) END",
        "CAST({} AS INTEGER)",
        "treecompile_hash({})",
        "9e999",
    ),
}


def find_engine(dialect: str) -> Engine:
    if dialect not in ENGINES:
        raise TreecompileError(
            f"Training runs inside {listed(ENGINES, 'and')}, but not {dialect}. "
            "Export the table to Parquet or CSV, and train on that."
        )
    return ENGINES[dialect]
