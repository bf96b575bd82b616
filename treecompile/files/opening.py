"""Opens whatever was given as DATA."""

import bz2
import errno
import gzip
import lzma
import os
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from treecompile.errors import TreecompileError
from treecompile.files.formats.delimited import open_delimited
from treecompile.files.formats.json_lines import open_json_lines
from treecompile.files.formats.parquet import open_parquet
from treecompile.files.formats.workbooks import open_workbook
from treecompile.files.names import check_names
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source
from treecompile.files.temporary import temporary_copy
from treecompile.files.values.numbers import Notation
from treecompile.files.whereabouts import PARQUET_SUFFIXES, lives_in_engine

Opener = Callable[[Path, str, ReadOptions, Request, ExitStack], Source]

_OPENERS: dict[str, Opener] = (
    dict.fromkeys(PARQUET_SUFFIXES, open_parquet)
    | dict.fromkeys((".jsonl", ".ndjson", ".json"), open_json_lines)
    | dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), open_workbook)
)


def _open_zipped(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/")]
        files = [name for name in files if not name.startswith("__MACOSX")]
        if len(files) != 1:
            raise zipfile.BadZipFile(f"it holds {len(files)} files, not one")
        return archive.open(files[0])


_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zipped,
}


@contextmanager
def open_source(data: Any, options: ReadOptions, request: Request) -> Iterator[Source]:
    if lives_in_engine(data, None):
        raise TreecompileError(
            "These rows are in a database or in Spark, and here a file or a table in memory is "
            "needed. Export them, or work where they are: train, predict and evaluate take "
            "--table, and `compile -o score.sql` writes SQL that scores them in place."
        )
    with ExitStack() as stack:
        if isinstance(data, str | os.PathLike):
            source = _open_file(os.fspath(data), options, request, stack)
        else:
            source = Source("The table", [_as_frame(data)])
        if options.decimal:
            source.notation = Notation(options.decimal, fixed=True)
        source.strays_are_missing = options.strays == "missing"
        yield source


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        frame = data
    elif hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
        frame = pyarrow.table(data).to_pandas(integer_object_nulls=True)
    elif isinstance(data, Mapping | list | np.ndarray):
        try:
            frame = pd.DataFrame(data, copy=False)
        except (ValueError, TypeError, OverflowError) as error:
            raise TreecompileError(f"That is no table: {error}. Pass a DataFrame.") from None
        if isinstance(frame.columns, pd.RangeIndex):
            frame = frame.add_prefix("x")
    else:
        raise TreecompileError(
            f"A {type(data).__name__} is no table. Pass a file's path, "
            "or a pandas, Polars or Arrow table."
        )
    given = frame.columns.tolist()
    names = [str(name) for name in given]
    check_names(names, "The table")
    return frame if names == given else _renamed(frame, names)


def _renamed(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Before pandas 3, `set_axis` would copy every column."""
    renamed = frame.copy(deep=False)
    renamed.columns = pd.Index(names)
    return renamed


def _open_file(given: str, options: ReadOptions, request: Request, stack: ExitStack) -> Source:
    title = "Standard input" if given == "-" else given
    if "://" in given:
        raise TreecompileError("DATA is a URL. Download the table, and give the file's path.")
    path = named = Path(given)
    try:
        # Several passes are made over a table, so what cannot be read twice is copied first.
        if given == "-" or not path.is_file():
            stream = sys.stdin.buffer if given == "-" else stack.enter_context(path.open("rb"))
            path = _copied(stream, title, stack)
        if decompress := _DECOMPRESSORS.get(named.suffix.lower()):
            named = named.with_suffix("")
            with decompress(path) as stream:
                path = _copied(stream, title, stack)
        opener = _OPENERS.get(named.suffix.lower(), open_delimited)
        if options.sheet is not None and opener is not open_workbook:
            raise TreecompileError(f"{title} is not a workbook. Leave out --sheet.")
        if options.no_header and opener not in (open_workbook, open_delimited):
            raise TreecompileError(f"{title} names its own columns. Leave out --no-header.")
        source = opener(path, title, options, request, stack)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None) == errno.ENOMEM:
            raise MemoryError from None
        reason = getattr(error, "strerror", None) or error
        raise TreecompileError(f"Cannot read {title}: {reason}. Check the file.") from None
    source.name = None if given == "-" else named.stem
    return source


def _copied(stream: Any, title: str, stack: ExitStack) -> Path:
    with temporary_copy(title, stack) as path, path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path
