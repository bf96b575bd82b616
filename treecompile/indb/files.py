"""Files too large for memory, which an embedded DuckDB counts instead."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from treecompile.columns.features import FeatureReader
from treecompile.columns.infer import infer
from treecompile.columns.policy.choice import Choice
from treecompile.columns.schema import Column
from treecompile.columns.table import MISSING
from treecompile.engines.database import connect
from treecompile.engines.database_engines import ColumnType
from treecompile.errors import TreecompileError, import_extra
from treecompile.files.cells import Cells, factorize, native_numbers
from treecompile.files.names import UNNAMED, find_columns, names_in
from treecompile.files.numbers import is_missing_mark
from treecompile.files.opening import open_source
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source
from treecompile.files.whereabouts import PARQUET_SUFFIXES, memory_limit
from treecompile.indb.relation import describe
from treecompile.indb.survey import Speller, SurveyedTable, survey

_ENGINE_MEMORY = 2**30


@contextmanager
def survey_file(data: Any, choice: Choice, options: ReadOptions) -> Iterator[SurveyedTable]:
    """Parquet is counted where it lies. Any other file is first read into a temporary one."""
    if not (isinstance(data, str | os.PathLike) and os.path.isfile(data)):
        raise TreecompileError("--out-of-core needs DATA to be a file. Check the path.")
    path = Path(data)
    name = path.name.removesuffix(path.suffix) if path.suffix else path.name
    with TemporaryDirectory(prefix="treecompile-") as folder, connect("duckdb://") as database:
        types = None
        if path.suffix.lower() not in PARQUET_SUFFIXES:
            name, types = _stage(path, path := Path(folder) / "rows.parquet", choice, options)
        engine = database.connection
        engine.execute("SET temp_directory = ?", [folder])
        engine.execute("SET memory_limit = ?", [f"{int(min(memory_limit() / 4, _ENGINE_MEMORY))}B"])
        # DuckDB would take these characters in a name for a pattern.
        exact = "".join(f"[{c}]" if c in "*?[" else c for c in str(path.absolute()))
        literal = "'" + exact.replace("'", "''") + "'"
        # Told nothing, DuckDB trusts statistics that leave NaN out, and so skips the test for it.
        flags = "hive_partitioning = false, can_have_nan = true"
        view = f"SELECT * FROM read_parquet({literal}, {flags})"
        database.rows(f"CREATE VIEW file_rows AS {view}")
        relation = describe(database, "file_rows", name)
        found = {n: kind for n, kind in relation.types.items() if not n.startswith("__index_")}
        yield survey(replace(relation, types=types or found), choice, file_speller(options))


def _stage(
    path: Path, staged: Path, choice: Choice, options: ReadOptions
) -> tuple[str, dict[str, ColumnType]]:
    parquet = import_extra("pyarrow.parquet", "parquet", "Training on a large file")
    import pyarrow

    wanted = () if choice.target is None else (choice.target,)
    request = Request(wanted, tuple(choice.texts), streamed=True)
    with open_source(path, options, request) as source:
        types = _types(source, choice, options)
    typed = [Column(name, kind) for name, kind in types.items() if kind in ("number", "boolean")]
    arrow_types = {"number": pyarrow.float64(), "boolean": pyarrow.bool_()}
    schema = pyarrow.schema(
        (n, arrow_types.get(kind, pyarrow.string())) for n, kind in types.items()
    )
    with (
        open_source(path, options, request) as source,
        parquet.ParquetWriter(staged, schema) as out,
    ):
        reader = FeatureReader(typed, source, options.spelling)
        for frame in source.frames:
            read, arrays = reader.read(frame).columns, []
            for name, kind in types.items():
                if kind == "number":
                    arrays.append(pyarrow.array(read[name].data.astype(np.float64)))
                elif kind == "boolean":
                    arrays.append(
                        pyarrow.array(read[name].data == 1, mask=read[name].data == MISSING)
                    )
                else:
                    cells = factorize(frame[name])
                    texts = [text if text.strip() else None for text in (*cells.texts, "")]
                    arrays.append(
                        pyarrow.array(np.array(texts, object)[cells.codes], pyarrow.string())
                    )
            out.write_table(pyarrow.table(arrays, schema=schema))
        reader.report()
    return source.name or path.stem, types


def _types(source: Source, choice: Choice, options: ReadOptions) -> dict[str, ColumnType]:
    """Each column's type, from the first batch in which it has a value."""
    types: dict[str, ColumnType] = {}
    names: list[str] = []
    for frame in source.frames:
        names = [name for name in frame.columns if not name.startswith(UNNAMED)]
        texts = find_columns([*choice.texts, *names_in(choice.options.ignore)], names, source.title)
        for name in (name for name in names if name not in types):
            cells = factorize(frame[name])
            if all(map(is_missing_mark, cells.texts)):
                continue
            if name not in texts and native_numbers(frame[name]) is not None:
                types[name] = "number"
            else:
                found = infer(frame[name], cells, source, options.spelling, name in texts)
                types[name] = "date" if found.are_dates else found.values.column.kind
        if len(types) == len(names):
            break
    return {name: types.get(name, "text") for name in names}


@dataclass(frozen=True)
class _Counted(Cells):
    """A column's distinct texts with their numbers of rows, and no rows."""

    rows: list[int]

    def rows_per_text(self) -> Any:
        return np.array(self.rows)


def file_speller(options: ReadOptions) -> Speller:
    """Tidies spelling as the reader does for any file."""

    def spell(name: str, rows: dict[str, int]) -> Column:
        source = Source("The file", [])
        cells = _Counted(np.empty(0, np.intp), list(rows), "string", list(rows.values()))
        found = infer(pd.Series(name=name, dtype=object), cells, source, options.spelling, True)
        source.notes.flush()
        return found.values.column

    return spell
