"""Whether DATA is to be read into memory, or left for an engine to work on."""

import os
from contextlib import suppress
from pathlib import Path

from treecompile.engines.registry import is_database, is_session
from treecompile.errors import TreecompileError

PARQUET_SUFFIXES = (".parquet", ".pq")
_MOST_CELLS = 200_000_000
_BYTES_PER_CELL = 40
"""What reading and training in memory need at their peak, with room to spare."""
_CELLS_PER_BYTE = {".csv": 0.2, ".tsv": 0.2, ".txt": 0.2, ".jsonl": 0.1, ".ndjson": 0.1}
_CELLS_PER_BYTE |= dict.fromkeys((".gz", ".bz2", ".xz", ".zip"), 0.7)


def is_too_large(data: object) -> bool:
    if not (isinstance(data, str | os.PathLike) and os.path.isfile(data)):
        return False
    path = Path(data)
    cells = path.stat().st_size * _CELLS_PER_BYTE.get(path.suffix.lower(), 0)
    if path.suffix.lower() in PARQUET_SUFFIXES:
        from pyarrow import parquet

        # The reader says what is wrong with a damaged file.
        with suppress(OSError, ValueError):
            facts = parquet.read_metadata(path)
            cells = facts.num_rows * facts.num_columns
    return cells > 10**6 and cells > min(_MOST_CELLS, memory_limit() / _BYTES_PER_CELL)


def memory_limit() -> float:
    """The least of the machine's memory and any cap on this process or its container."""
    limits = [float("inf")]
    with suppress(ImportError):
        import resource

        limits += [resource.getrlimit(cap)[0] for cap in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def is_spark_frame(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql") and not is_session(data)


def lives_in_engine(data: object, table: str | None) -> bool:
    if is_database(data) or is_session(data) or is_spark_frame(data):
        return True
    if table is not None:
        raise TreecompileError(
            "--table names a table in a database, and DATA is not one. Leave it out; "
            "--score-table names the table that generated SQL reads."
        )
    return False
