"""Training where the rows lie: Parquet through DuckDB, and Spark beside MLlib."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
import pyarrow.parquet

import treecompile as tc
from benchmarks.harness import Row, race
from benchmarks.tables import generated

MILLION = 1_000_000
SHAPE = {"numbers": 8, "texts": 4}
CAP = 2 * 10**9
CAPPED = """
import json, logging, resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[3]),) * 2)
import treecompile as tc
steps = []
class Keep(logging.Handler):
    def emit(self, record):
        steps.extend([record.args] * (record.levelno == logging.DEBUG))
logger = logging.getLogger("treecompile")
logger.addHandler(Keep())
logger.setLevel(logging.DEBUG)
start = time.perf_counter()
tc.save(tc.train(sys.argv[1], max_depth=8, out_of_core=True), sys.argv[2])
# Not ru_maxrss, which a process inherits from its parent.
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
print(json.dumps([time.perf_counter() - start, peak, steps]))
"""


def write_parquet(path: Path, rows: int) -> Path:
    parts = (
        generated(min(rows, MILLION), **SHAPE, seed=seed)
        for seed in range(1, max(rows // MILLION, 1) + 1)
    )
    tables = (pyarrow.Table.from_pandas(part.round(4), preserve_index=False) for part in parts)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first, row_group_size=250_000)
        for table in tables:
            writer.write_table(table, row_group_size=250_000)
    return path


def accuracy(model: tc.Model) -> float:
    test = generated(200_000, **SHAPE)
    return float((model.predict(test) == test["y"]).mean())


def capped(table: Path) -> tuple[float, float, list[tuple[str, int, int]], float]:
    """Seconds, peak bytes, each step's scans and bytes returned, and test accuracy."""
    model = table.with_suffix(".json")
    command = [sys.executable, "-c", CAPPED, table, model, str(CAP)]
    return *json.loads(subprocess.check_output(command)), accuracy(tc.load(model))


def parquet(folder: Path, smaller: Path) -> Iterator[Row]:
    capped(write_parquet(folder / "warm.parquet", 10_000))
    for title, options in {"pruned": {}, "unpruned": {"prune": False}}.items():
        ours, theirs = (
            partial(tc.train, smaller, max_depth=8, out_of_core=on_disk, **options)
            for on_disk in (True, False)
        )
        note = f"test accuracy {accuracy(ours()):.1%} against {accuracy(theirs()):.1%}"
        work = f"5,000,000 rows of Parquet through DuckDB, {title}"
        yield Row(work, "the same in memory", *race(ours, theirs, rounds=3), 0.5, note=note)
    fewer = capped(smaller)[0]
    more, peak, steps, share = capped(write_parquet(folder / "large.parquet", 50 * MILLION))
    work = "50,000,000 rows of Parquet, capped at 2 GB"
    yield Row(
        work, "12 times 5,000,000 rows", more, 12 * fewer, 1, note=f"test accuracy {share:.1%}"
    )
    note = "; ".join(f"{step}: {scans}, {size / 1000:,.0f} kB" for step, scans, size in steps)
    yield Row(
        "its peak memory", "the cap", peak / 1e6, CAP / 1e6, 1, "MB", f"scans and results: {note}"
    )


def spark(folder: Path, table: Path) -> Iterator[Row]:
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.memory": "8g",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    session = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    rows = session.read.parquet(str(table))
    texts = [name for name in rows.columns if name.startswith("c")]
    indexed = [f"{name} index" for name in texts]
    numbers = [name for name in rows.columns if name.startswith("x")]
    peer = Pipeline(
        stages=[
            StringIndexer(inputCols=texts, outputCols=indexed),
            VectorAssembler(inputCols=numbers + indexed, outputCol="features"),
            DecisionTreeClassifier(labelCol="y", maxDepth=8, impurity="entropy"),
        ]
    )
    fitted = {}
    *times, peers = race(
        lambda: fitted.update(pruned=tc.train(rows, "y", max_depth=8)),
        lambda: fitted.update(unpruned=tc.train(rows, "y", max_depth=8, prune=False)),
        lambda: fitted.update(theirs=peer.fit(rows)),
        rounds=3,
    )
    generated(200_000, **SHAPE).to_parquet(folder / "test.parquet")
    scored = fitted.pop("theirs").transform(session.read.parquet(str(folder / "test.parquet")))
    theirs = scored.where("prediction = y").count() / 200_000
    session.stop()
    for (title, model), time in zip(fitted.items(), times, strict=True):
        note = f"test accuracy {accuracy(model):.1%} against {theirs:.1%}"
        yield Row(f"5,000,000 rows in local Spark, {title}", "MLlib", time, peers, 2, note=note)


def run(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        table = write_parquet(folder / "small.parquet", 5 * MILLION)
        yield from parquet(folder, table)
        yield from spark(folder, table)
