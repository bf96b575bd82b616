"""The model as readable JSON. Loading validates it and runs no code."""

import os
from os import PathLike
from pathlib import Path

import msgspec

from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.validate import validate

FORMAT_VERSION = 2
"""Version 2 only added fields, whose defaults mean what version 1 meant, so nothing is migrated."""
MAX_FILE_BYTES = 256 * 2**20


class _Header(msgspec.Struct):
    format_version: int


class _File(_Header, forbid_unknown_fields=True):
    model: Model


def to_json(model: Model) -> str:
    """Indented JSON with each column and each node on a line of its own."""

    def line(item: object) -> bytes:
        return msgspec.json.format(msgspec.json.encode(item), indent=0)

    def block(opening: bytes, items: list[bytes], closing: bytes) -> bytes:
        body = b",\n".join(items).replace(b"\n", b"\n  ")
        return b"%b\n  %b\n%b" % (opening, body, closing) if items else opening + closing

    fields = {name: line(value) for name, value in msgspec.structs.asdict(model).items()}
    fields["columns"] = block(b"[", [line(column) for column in model.columns], b"]")
    training = msgspec.to_builtins(model.training).items()
    fields["training"] = block(b"{", [line(name) + b": " + line(v) for name, v in training], b"}")
    trees = [
        block(b'{"output": %d, "nodes": [' % tree.output, [line(n) for n in tree.nodes], b"]}")
        for tree in model.trees
    ]
    fields["trees"] = block(b"[", trees, b"]")
    body = block(b"{", [b'"%b": %b' % (name.encode(), text) for name, text in fields.items()], b"}")
    head = b'"format_version": %d' % FORMAT_VERSION
    return block(b"{", [head, b'"model": ' + body], b"}").decode() + "\n"


def from_json(text: bytes | str, source: str = "The model") -> Model:
    try:
        version = msgspec.json.decode(text, type=_Header).format_version
        if version > FORMAT_VERSION:
            raise TreecompileError(
                f"{source} has format version {version}, and this treecompile reads up to "
                f"{FORMAT_VERSION}. Upgrade treecompile."
            )
        if version < 1:
            raise msgspec.DecodeError(f"there is no format version {version}")
        model = msgspec.json.decode(text, type=_File).model
        validate(model)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise TreecompileError(
            f"{source} is not a valid model file: {error}. Restore it, or write a new one with "
            "`treecompile train DATA -o model.json`."
        ) from None
    return model


def read_model_bytes(path: str | PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            # A pipe has no size, so it is read up to the limit.
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TreecompileError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if max(size, len(content)) > MAX_FILE_BYTES:
        raise TreecompileError(
            f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB for a model file. "
            "Check that it is a model, or train a smaller one with --max-leaves."
        )
    return content.removeprefix(b"\xef\xbb\xbf")


def load(path: str | PathLike[str]) -> Model:
    """Open a model file."""
    return from_json(read_model_bytes(path), str(path))
