"""Table names and database URLs, and keeping passwords out of messages."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from treecompile.errors import TreecompileError

URL = re.compile(r"(?P<scheme>[a-z][a-z0-9]+)(?:\+\w+)?://(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^.]+'
# The first pattern runs to the last @, because people leave an @ in a name or password unescaped.
_SECRETS = (
    re.compile(r"(:/[^:\n]*:)(.*)(?=@)"),
    re.compile(r"((?:password|passwd|pwd|token|secret)\w*=)([^&;\n]*)", re.IGNORECASE),
)


def location(source: str) -> str:
    """What follows a URL's scheme, or a file's whole path."""
    if not (url := URL.match(source)):
        return source
    rest = url["rest"]
    # Some tools write a relative path after three slashes, and others an absolute one.
    is_relative = rest.startswith("/") and not Path(rest).exists() and Path(rest[1:]).is_file()
    return rest[1:] if is_relative else rest


def database_file(address: str) -> Path | None:
    """None for a database in memory. An engine would create a file that is not there."""
    if not (name := location(address)):
        return None
    if not Path(name).is_file():
        raise TreecompileError(f"There is no database file {redact(name)}. Check the path.")
    return Path(name).absolute()


def server_url(address: str, scheme: str) -> str:
    """The URL with its user's name and password percent-encoded, if they were typed plainly."""
    url = URL.match(address)
    assert url
    head, *options = re.split(r"\?(?=\w+=)", url["rest"], maxsplit=1)
    account, at, place = head.rpartition("@")
    if "/" not in account.partition(":")[0]:
        head = ":".join(map(_encoded, account.split(":", 1))) + at + place
    return f"{scheme}://" + "?".join([head, *options])


def _encoded(text: str) -> str:
    return quote(re.sub("%(?![0-9a-fA-F]{2})", "%25", text), safe="%")


def written_parts(table: str) -> list[str]:
    """`sales.orders` is a schema and a table. A name with a dot of its own goes in quotes."""
    if not (parts := re.findall(rf"({_NAME_PART})(?:\.|\Z)", table)):
        raise TreecompileError("The table's name is empty. Give it as NAME or SCHEMA.NAME.")
    return parts


def temporary_name() -> str:
    return f"treecompile_{os.urandom(16).hex()}"


def unquoted(name: str) -> str:
    mark = name[:1]
    is_quoted = len(name) > 2 and mark in '"`' and name.endswith(mark)
    return name[1:-1].replace(mark * 2, mark) if is_quoted else name


def name_parts(table: str) -> list[str]:
    return [unquoted(part) for part in written_parts(table)]


def redact(text: str, source: str = "") -> str:
    """`text` without the password of any URL in it, and without that of `source` anywhere."""
    for pattern in _SECRETS:
        for _, secret in pattern.findall(source):
            # A driver that splits a URL wrongly quotes a piece of the password as the host or port.
            pieces = {secret, unquote(secret), _encoded(secret), *re.split("[@:/?#&=,]", secret)}
            for piece in sorted(pieces - {""}, key=len, reverse=True):
                text = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", text)
    for pattern in _SECRETS:
        text = pattern.sub(r"\1***", text)
    return text
