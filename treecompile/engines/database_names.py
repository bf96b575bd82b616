"""Table names and database addresses. Imports no database library."""

import re
from os import PathLike, fspath
from pathlib import Path
from urllib.parse import unquote

from treecompile.errors import TreecompileError

_SCHEMES = {
    "clickhouse": "clickhouse",
    "duckdb": "duckdb",
    "mariadb": "mysql",
    "mysql": "mysql",
    "postgres": "postgres",
    "postgresql": "postgres",
    "sc": "spark",
    "sqlite": "sqlite",
}
_SUFFIXES = {".db": "sqlite", ".duckdb": "duckdb", ".sqlite": "sqlite", ".sqlite3": "sqlite"}
_SESSIONS = {"chdb": "clickhouse", "pyspark": "spark"}
_URL = re.compile(r"([a-z][a-z0-9]+)(\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
_NAME_PART = r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|([^.]+)'
# The first pattern runs to the last @, because people leave an @ in a password unescaped.
_SECRETS = (
    re.compile(r"(://[^:/@\s]*:)(.*)(?=@)"),
    re.compile(r"((?:password|passwd|pwd|token|secret)\w*=)([^&;\n]*)", re.IGNORECASE),
)


def is_database(data: object) -> bool:
    """Whether `data` is a database's URL or file."""
    if not isinstance(data, str | PathLike):
        return False
    if url := _URL.match(fspath(data)):
        return url[1].lower() in _SCHEMES
    return Path(data).suffix.lower() in _SUFFIXES


def is_session(data: object) -> bool:
    """Whether `data` is a Spark or chdb session, and not one of their tables."""
    kind = type(data)
    return kind.__module__.partition(".")[0] in _SESSIONS and "DataFrame" not in kind.__name__


def dialect_of(data: object) -> str:
    """The SQL dialect of a database's URL or file, or of a Spark or chdb session."""
    if session := _SESSIONS.get(type(data).__module__.partition(".")[0]):
        return session
    if not is_database(data):
        raise TreecompileError(
            f"{redact(str(data))} is not a database that treecompile can reach. Give a "
            f"{', '.join(_SUFFIXES)} file, or a URL that starts with {'://, '.join(_SCHEMES)}://."
        )
    if url := _URL.match(str(data)):
        return _SCHEMES[url[1].lower()]
    path = Path(str(data))
    # Both engines' files are often called .db.
    if path.is_file():
        with path.open("rb") as file:
            if file.read(12)[8:] == b"DUCK":
                return "duckdb"
    return _SUFFIXES[path.suffix.lower()]


def location(source: str) -> str:
    """What follows a URL's scheme, or a file's whole path."""
    url = _URL.match(source)
    return url[3] if url else source


def name_parts(table: str) -> list[str]:
    """`sales.orders` is a schema and a table. A name with a dot of its own goes in quotes."""
    parts = [
        quoted.replace('""', '"') or ticked.replace("``", "`") or plain
        for quoted, ticked, plain in re.findall(rf"(?:{_NAME_PART})(?:\.|\Z)", table)
    ]
    if not parts:
        raise TreecompileError("The table's name is empty. Give it as NAME or SCHEMA.NAME.")
    return parts


def redact(text: str, source: str = "") -> str:
    """`text` without the password of any URL in it, and without that of `source` anywhere."""
    for pattern in _SECRETS:
        for _, secret in pattern.findall(source):
            # A driver that splits a URL wrongly quotes a piece of the password as the host or port.
            pieces = {secret, unquote(secret), *re.split("[@:/?#]", secret)} - {""}
            for piece in sorted(pieces, key=len, reverse=True):
                text = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", text)
    for pattern in _SECRETS:
        text = pattern.sub(r"\1***", text)
    return text
