"""Throwaway database engines on loopback, each started at most once in a test process.

`engine("postgres")` gives an `Engine`: `.source` is what `--db` or `connect` takes, `.load` makes a
table, and `.execute` runs anything. A missing engine is a skip, or a failure when CI=true.
"""

import atexit
import importlib.util
import logging
import math
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import cache
from glob import glob
from pathlib import Path

import pandas as pd
import pytest

ENGINES = ("sqlite", "duckdb", "postgres", "mariadb", "mysql", "spark", "clickhouse")
PASSWORD = "s3cret+P/a@ss"
"""Of `reader`, the read-only account in a server's URL."""


def require(found, what):
    """`found`, unless it is missing."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")
    return found


def require_module(name):
    require(importlib.util.find_spec(name.partition(".")[0]), name)
    return importlib.import_module(name)


def require_program(name, *folders):
    path = os.pathsep.join([*folders, os.environ["PATH"]])
    return require(shutil.which(name, path=path), name)


@cache
def engine(name):
    starters = (SQLite, DuckDB, Postgres, MariaDB, MySQL, Spark, ClickHouse)
    return dict(zip(ENGINES, starters, strict=True))[name]()


class Engine:
    dialect: str
    source: object
    types: tuple[str, str, str, str]
    """For integers, floats, booleans and text."""
    mark = '"'
    placeholder = "%s"

    def quote(self, name):
        return self.mark + name.replace(self.mark, self.mark * 2) + self.mark

    def load(self, table, frame, types=None):
        """Replace `table` with a DataFrame's rows. `types` gives some columns a SQL type.

        NaN becomes NULL, except in a column of dtype object.
        """
        kinds = {"i": self.types[0], "u": self.types[0], "f": self.types[1], "b": self.types[2]}
        types = {n: kinds.get(frame[n].dtype.kind, self.types[3]) for n in frame} | (types or {})
        cells = [
            [None if column.dtype != object and pd.isna(v) else v for v in column.tolist()]
            for _, column in frame.items()
        ]
        target = ".".join(map(self.quote, table.split(".")))
        self._replace(target, types, list(zip(*cells, strict=True)))

    def execute(self, sql):
        """Run a statement as the owner, and give its rows."""
        with closing(self._connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def _create(self, target, types, suffix=""):
        columns = ", ".join(f"{self.quote(name)} {kind}" for name, kind in types.items())
        self.execute(f"DROP TABLE IF EXISTS {target}")
        self.execute(f"CREATE TABLE {target} ({columns}) {suffix}")

    def _replace(self, target, types, rows):
        self._create(target, types)
        with closing(self._connect()) as connection:
            cursor = connection.cursor()
            cursor.execute("BEGIN")
            self._insert(cursor, target, types, rows)
            cursor.execute("COMMIT")

    def _insert(self, cursor, target, types, rows):
        slots = ", ".join([self.placeholder] * len(types))
        cursor.executemany(f"INSERT INTO {target} VALUES ({slots})", rows)


def _folder():
    folder = Path(tempfile.mkdtemp(prefix="treecompile-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _arrow(types, rows):
    columns = list(zip(*rows, strict=True)) or [()] * len(types)
    return require_module("pyarrow").table({f"c{at}": list(c) for at, c in enumerate(columns)})


def _parquet(types, rows):
    path = _folder() / "rows.parquet"
    require_module("pyarrow.parquet").write_table(_arrow(types, rows), path)
    return path


class SQLite(Engine):
    dialect, types, placeholder = "sqlite", ("INTEGER", "REAL", "BOOLEAN", "TEXT"), "?"

    def __init__(self):
        self.source = str(_folder() / "test.sqlite")
        self.execute("PRAGMA user_version = 1")

    def _connect(self):
        return sqlite3.connect(self.source, isolation_level=None)


class DuckDB(Engine):
    dialect, types = "duckdb", ("BIGINT", "DOUBLE", "BOOLEAN", "VARCHAR")

    def __init__(self):
        self.source = str(_folder() / "test.duckdb")
        self.execute("SELECT 1")

    def _connect(self):
        return require_module("duckdb").connect(self.source)

    def _insert(self, cursor, target, types, rows):
        cursor.register("incoming", _arrow(types, rows))
        cursor.execute(f"INSERT INTO {target} SELECT * FROM incoming")


class _Server(Engine):
    stop_signal = signal.SIGTERM

    def _prepare(self):
        self.folder = _folder()
        # The servers refuse to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.source = f"{self.dialect}://reader:{PASSWORD}@127.0.0.1:{self.port}/tests"

    def _run(self, *command):
        done = subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()

    def _serve(self, *command):
        log = self.folder / "log"
        with log.open("w") as out:
            self.process = subprocess.Popen(
                command, user=self.user, cwd=self.folder, stdout=out, stderr=out
            )
        atexit.register(self._stop)
        for _ in range(600):
            assert self.process.poll() is None, log.read_text()
            try:
                return self._connect(None)
            except self.driver.OperationalError:
                time.sleep(0.1)
        pytest.fail(f"The server did not start:\n{log.read_text()}")

    def _stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(_Server):
    dialect, types = "postgres", ("bigint", "double precision", "boolean", "text")
    stop_signal = signal.SIGQUIT

    def __init__(self):
        self.driver = require_module("psycopg")
        programs = Path(require_program("initdb", *glob("/usr/lib/postgresql/*/bin"))).parent
        self._prepare()
        data = self.folder / "data"
        self._run(programs / "initdb", "-N", "-Upostgres", "-EUTF8", "--locale=C.UTF-8", data)
        rules = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (data / "pg_hba.conf").write_text(rules)
        serve = (programs / "postgres", "-F", "-D", data, "-h127.0.0.1", f"-p{self.port}")
        with self._serve(*serve, "-k", self.folder) as owner:
            owner.execute("CREATE DATABASE tests")
            owner.execute(f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
        self.execute("REVOKE TEMPORARY ON DATABASE tests FROM PUBLIC")
        self.owner_url = f"postgresql://postgres@127.0.0.1:{self.port}/tests"

    def _connect(self, database="tests"):
        address = {"host": "127.0.0.1", "port": self.port, "dbname": database or "postgres"}
        return self.driver.connect(**address, user="postgres", autocommit=True)

    def _insert(self, cursor, target, types, rows):
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


class MariaDB(_Server):
    dialect, types, mark = "mysql", ("BIGINT", "DOUBLE", "BOOLEAN", "VARCHAR(200)"), "`"
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.driver = require_module("pymysql")
        self._prepare()
        options = ("--no-defaults", f"--datadir={self.folder / 'data'}")
        serve = (*self._install(options), f"--socket={self.folder / 's'}", f"--port={self.port}")
        with self._serve(*serve, "--bind-address=127.0.0.1", "--local-infile=1") as owner:
            cursor = owner.cursor()
            cursor.execute("CREATE DATABASE tests CHARACTER SET utf8mb4")
            for host in ("127.0.0.1", "localhost"):
                cursor.execute(f"CREATE USER reader@'{host}' IDENTIFIED BY '{PASSWORD}'")
                cursor.execute(f"GRANT SELECT ON *.* TO reader@'{host}'")
        self.owner_url = f"mysql://root@127.0.0.1:{self.port}/tests"

    def _install(self, options):
        server = require_program("mariadbd", "/usr/sbin")
        installer = require_program("mariadb-install-db")
        self._run(installer, *options, "--auth-root-authentication-method=normal")
        return server, *options

    def _connect(self, database="tests"):
        address = {"host": "127.0.0.1", "port": self.port, "database": database}
        return self.driver.connect(**address, user="root", autocommit=True, local_infile=True)

    def _insert(self, cursor, target, types, rows):
        storable = [[None if v != v or v in (math.inf, -math.inf) else v for v in r] for r in rows]
        super()._insert(cursor, target.replace("%", "%%"), types, storable)


class MySQL(MariaDB):
    """Found in the folder that TREECOMPILE_TEST_MYSQL names, or on PATH."""

    def _install(self, options):
        server = require_program("mysqld", os.environ.get("TREECOMPILE_TEST_MYSQL", "/usr/sbin"))
        # MariaDB installs a mysqld too.
        require(b"MariaDB" not in subprocess.check_output([server, "--version"]), "MySQL")
        self._run(server, *options, "--initialize-insecure")
        return server, *options, "--mysqlx=OFF", "--skip-log-bin"


class Spark(Engine):
    dialect, types, mark = "spark", ("BIGINT", "DOUBLE", "BOOLEAN", "STRING"), "`"

    def __init__(self):
        require_module("pyspark")
        require_program("java")
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        # PySpark would otherwise turn pytest's own log handlers, and so caplog.text, into JSON.
        require_module("pyspark.logger").PySparkLogger.addHandler = logging.Logger.addHandler
        builder = require_module("pyspark.sql").SparkSession.builder.master("local[2]")
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(_folder()),
        }
        self.source = builder.config(map=settings).getOrCreate()
        self.source.sparkContext.setLogLevel("OFF")

    def execute(self, sql):
        return [tuple(row) for row in self.source.sql(sql).collect()]

    def _replace(self, target, types, rows):
        casts = [f"CAST(c{at} AS {types[n]}) AS {self.quote(n)}" for at, n in enumerate(types)]
        view = "VIEW" if "`.`" in target else "TEMPORARY VIEW"
        query = f"SELECT {', '.join(casts)} FROM parquet.`{_parquet(types, rows)}`"
        self.execute(f"CREATE OR REPLACE {view} {target} AS {query}")


class ClickHouse(Engine):
    dialect = "clickhouse"
    types = tuple(f"Nullable({kind})" for kind in ("Int64", "Float64", "Bool", "String"))

    def __init__(self):
        self.source = require_module("chdb.session").Session()
        atexit.register(self.source.close)

    def execute(self, sql):
        if not re.match(r"(\s|--.*\n)*(SELECT|WITH)", sql):
            self.source.query(sql)
            return []
        table = self.source.query(sql, "ArrowTable")
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def _replace(self, target, types, rows):
        self._create(target, types, "ENGINE = Memory")
        cells = ", ".join(f"c{at} AS {self.quote(name)}" for at, name in enumerate(types))
        self.execute(f"INSERT INTO {target} SELECT {cells} FROM file('{_parquet(types, rows)}')")
