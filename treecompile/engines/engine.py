"""All that an engine's module states."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from treecompile.engines.connection import Database
from treecompile.engines.dialect import Dialect

_MOST_ARGUMENTS = 50

Unpivot = Callable[[Mapping[str, Sequence[str]], Sequence[str], str], str]


def _unnest(columns: Mapping[str, Sequence[str]], kept: Sequence[str], source: str) -> str:
    lists = [f"unnest(ARRAY[{', '.join(cells)}]) AS {name}" for name, cells in columns.items()]
    return f"SELECT {', '.join([*lists, *kept])} FROM ({source}) AS wide"


@dataclass(frozen=True)
class Counting:
    """What training inside the engine needs."""

    double: str
    """A number, `{x}`, as a double, or NULL if it is missing."""
    floor: str
    """A double that is not negative, rounded down to an integer."""
    hash: str
    """Values mixed into an integer."""
    infinity: str
    seconds: str
    """A date, or text that starts with the year, as seconds since 1970."""
    position: str = ""
    """Where among some `{words}` the text `{x}` is, from 1, or else one past them: `{absent}`."""
    exact_text: str = ""
    """A quicker form than the dialect's, which only the versions that can train have."""
    unpivot: Unpivot = _unnest
    """A row for each position in equally long lists, with some columns of a query beside it."""
    route: str = "{}"
    """A CASE that gives each row its node, in the form that the engine runs fastest."""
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


@dataclass(frozen=True)
class Checking:
    """What `verify` needs to put rows in front of the engine."""

    types: tuple[str, str, str] | None = None
    """Of a number, text and a boolean, where a NULL needs one."""
    nan: str = "NULL"
    """Or the engine's other way to hold a missing number."""
    infinity: str | None = None
    rows_inline: int = 2000
    embedded: Callable[[], object] | None = None
    """Gives the address or session of an engine inside this process."""
    parquet: str | None = None
    """Reads the file whose quoted path is `{text}`, or as a name `{name}`."""


@dataclass(frozen=True)
class Engine:
    dialect: Dialect
    database: type[Database] | None = None
    schemes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    signature: tuple[int, bytes] | None = None
    """Bytes that its files hold at an offset, whatever they are called."""
    session: tuple[str, type[Database]] | None = None
    """The package whose sessions can be borrowed, and how to query one."""
    checking: Checking | None = None
    counting: Counting | None = None
