"""JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from treecompile.errors import TreecompileError
from treecompile.files.formats.text import encoding_of, lines
from treecompile.files.layout.rows import in_frames
from treecompile.files.names import check_names
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source


def open_json_lines(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    encoding = encoding_of(path, options.encoding)

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(lines(path, encoding, title, longest=None), 1):
            try:
                if line.strip():
                    yield number, msgspec.convert(json.loads(line), dict[str, Any])
            except (ValueError, RecursionError, msgspec.ValidationError) as error:
                reason = getattr(error, "msg", error)
                raise TreecompileError(
                    f"{title}, line {number}: {reason}. JSON Lines needs one object on each line."
                ) from None

    def cell(value: Any) -> Any:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value

    # Any line may bring a new key, so a first pass collects them.
    names = list(dict.fromkeys(key for _, record in records() for key in record))
    if not names:
        raise TreecompileError(f"{title} is empty. It needs one JSON object on each line.")
    check_names(names, title)
    rows = ((number, [cell(record.get(name)) for name in names]) for number, record in records())
    frames = in_frames(rows, names, request.streamed)
    return Source(title, frames, is_file=True)
