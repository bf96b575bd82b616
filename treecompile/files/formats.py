"""Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from treecompile.errors import TreecompileError, import_extra
from treecompile.files.layout import in_frames
from treecompile.files.names import check_names
from treecompile.files.numbers import Notation
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source, batch_rows
from treecompile.files.text import encoding_of, lines


def open_parquet(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    import pyarrow

    def frames() -> Iterator[pd.DataFrame]:
        try:
            file = stack.enter_context(parquet.ParquetFile(path, pre_buffer=False))
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_")]
            check_names(names, title)
            streamed = request.streamed and file.metadata.num_rows
            size = batch_rows(len(names))
            first_row = 1
            for batch in file.iter_batches(size, columns=names) if streamed else [file.read(names)]:
                # Arrow's own types go back out unchanged when the rows are written again.
                types = pd.ArrowDtype if request.streamed else None
                frame = batch.to_pandas(
                    types_mapper=types, ignore_metadata=True, integer_object_nulls=True
                )
                yield frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
                first_row += len(frame)
        except (pyarrow.ArrowException, OSError) as error:
            raise TreecompileError(f"Cannot read {title} as Parquet: {error}") from None

    return Source(title, frames(), is_file=True, notation=_notation(options))


def open_json_lines(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    encoding = encoding_of(path, options.encoding)

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(lines(path, encoding, title), 1):
            try:
                if line.strip():
                    yield number, msgspec.convert(json.loads(line), dict[str, Any])
            except (ValueError, RecursionError) as error:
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
    return Source(title, frames, is_file=True, notation=_notation(options))


def _notation(options: ReadOptions) -> Notation:
    return Notation(options.decimal, fixed=bool(options.decimal))
