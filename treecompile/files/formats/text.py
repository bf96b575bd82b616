"""A file's bytes as lines of text."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted

UTF_8 = "utf-8-sig"

MAX_ROW_BYTES = 2**24

_BLOCK_BYTES = 2**18
_UNDECODED = re.compile("[\udc80-\udcff\0]")


def encoding_of(path: Path, given: str | None) -> str:
    """The user's choice, else what a byte-order mark says, else UTF-8."""
    if given is None:
        with path.open("rb") as file:
            marked = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        return "utf-16" if marked else UTF_8
    try:
        "".encode(given)
    except LookupError:
        raise TreecompileError(
            f"There is no encoding {quoted(given)}. Give --encoding a name such as cp1252."
        ) from None
    return UTF_8 if codecs.lookup(given).name == "utf-8" else given


def lines(
    path: Path, encoding: str, title: str, longest: int | None = MAX_ROW_BYTES
) -> Iterator[str]:
    """Lines with their own ends. No byte is ever replaced or guessed at."""
    try:
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            read = partial(file.readline, longest + 1 if longest else -1)
            for number, line in enumerate(iter(read, ""), 1):
                if longest and len(line) > longest:
                    raise TreecompileError(
                        f"{title}, line {number}, is over the limit of {longest:,} bytes. Check "
                        "that each row is on a line of its own."
                    )
                if ("\0" in line or not line.isascii()) and _UNDECODED.search(line):
                    raise _undecodable(title, number, line, encoding)
                yield line
    except UnicodeError as error:
        raise TreecompileError(
            f"{title} is not valid {encoding} text: {error}. Name its encoding with --encoding."
        ) from None


def check_utf_8(path: Path, title: str) -> None:
    """What reading all its `lines` would find, at the speed of the disk."""
    decode = codecs.getincrementaldecoder("utf-8")().decode
    with suppress(UnicodeError), path.open("rb") as file:
        if not any("\0" in decode(block) for block in iter(partial(file.read, _BLOCK_BYTES), b"")):
            decode(b"", final=True)
            return
    deque(lines(path, UTF_8, title), maxlen=0)


def holds_byte(path: Path, byte: bytes) -> bool:
    with path.open("rb") as file:
        return any(byte in block for block in iter(partial(file.read, _BLOCK_BYTES), b""))


def _undecodable(title: str, number: int, line: str, encoding: str) -> TreecompileError:
    where = f"{title}, line {number}, is not {encoding.removesuffix('-sig').upper()} text"
    if "\0" in line:
        order = "be" if line.startswith("\0") else "le"
        return TreecompileError(
            f"{where}: it holds zero bytes. If it is text, try --encoding utf-16-{order}; "
            "if it is compressed, a workbook or Parquet, give its name the right extension."
        )
    plain = encoding.removesuffix("-sig")
    as_windows = line.encode(plain, "surrogateescape").decode("cp1252", "replace").strip()
    start = max(0, next((at for at, c in enumerate(as_windows) if not c.isascii()), 0) - 60)
    return TreecompileError(
        f"{where}. Read as Western European Windows text it is {quoted(as_windows[start:], 120)}. "
        "If that looks right, pass --encoding cp1252; otherwise name the file's own encoding."
    )
