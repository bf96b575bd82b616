"""Parquet, whole or in batches."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pandas as pd
import pyarrow

from treecompile.errors import TreecompileError
from treecompile.files.names import check_names
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source, batch_rows, one_ahead


def open_parquet(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    from pyarrow import parquet

    def frames() -> Iterator[pd.DataFrame]:
        try:
            file = stack.enter_context(parquet.ParquetFile(path, pre_buffer=False))
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_")]
            check_names(names, title)
            streamed = request.streamed and file.metadata.num_rows
            size = batch_rows(len(names))
            first_row = 1
            batches = one_ahead(file.iter_batches(size, columns=names))
            for batch in stack.enter_context(closing(batches)) if streamed else [file.read(names)]:
                # Arrow's own types go back out unchanged when the rows are written again.
                types = pd.ArrowDtype if request.streamed else None
                frame = batch.to_pandas(
                    types_mapper=types, ignore_metadata=True, integer_object_nulls=True
                )
                yield frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
                first_row += len(frame)
        except (pyarrow.ArrowException, OSError) as error:
            raise TreecompileError(f"Cannot read {title} as Parquet: {error}") from None

    return Source(title, frames(), is_file=True)
