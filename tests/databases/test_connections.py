import datetime
import socket
import subprocess
import sys
import traceback
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.engines import ENGINES, PASSWORD, engine, require_module
from treecompile.engines.addresses import name_parts, redact
from treecompile.engines.registry import connect, dialect_of, is_database
from treecompile.errors import TreecompileError

SERVERS = ("postgres", "mariadb", "mysql")


@pytest.mark.parametrize("name", ENGINES)
def test_rows_batches_and_types_come_from_the_engine(name):
    server = engine(name)
    day = datetime.date(2024, 3, 5)
    frame = pd.DataFrame({"n": [1, 2**53 + 1], "x": [0.1, None], "a b": ["é%s", None]})
    frame = frame.assign(flag=[True, False], day=[day.isoformat() if name == "sqlite" else day] * 2)
    server.load("kinds", frame, {"day": "Date"})
    with connect(server.source) as database:
        assert database.dialect == server.dialect
        query = f"SELECT n, x, {server.quote('a b')} FROM kinds ORDER BY n"
        expected = [(1, 0.1, "é%s"), (2**53 + 1, None, None)]
        assert database.rows(query) == expected
        [batch] = database.batches(query)
        assert list(batch) == ["n", "x", "a b"]
        assert list(batch.itertuples(index=False, name=None)) == expected
        assert [len(empty) for empty in database.batches("SELECT n FROM kinds WHERE n < 0")] == [0]
        # MySQL's BOOLEAN is another name for TINYINT.
        flag = "number" if server.dialect == "mysql" else "boolean"
        types = {"n": "number", "x": "number", "a b": "text", "flag": flag, "day": "date"}
        assert {name: stored.kind for name, stored in database.columns("kinds").items()} == types
        with pytest.raises(TreecompileError, match="absent"):
            database.columns("absent")
        with pytest.raises(TreecompileError, match="misspelt"):
            database.rows("SELECT misspelt FROM kinds")
        assert database.rows("SELECT count(*) FROM kinds") == [(2,)]


@pytest.mark.parametrize("name", ["sqlite", "duckdb", *SERVERS])
def test_a_connection_cannot_write_even_with_the_owners_account(name):
    server = engine(name)
    server.load("kept", pd.DataFrame({"n": [1]}))
    source = getattr(server, "owner_url", server.source)
    with connect(source) as database, pytest.raises(TreecompileError, match=r"(?i)read.?only"):
        database.rows("DELETE FROM kept")
    assert server.execute("SELECT n FROM kept") == [(1,)]


@pytest.mark.parametrize("name", ["absent.db", "absent.duckdb"])
def test_a_file_that_is_not_there_is_not_created(name, tmp_path):
    with pytest.raises(TreecompileError, match="no database file"), connect(tmp_path / name):
        pass
    assert not list(tmp_path.iterdir())


def test_a_duckdb_file_called_db_is_known_by_its_content(tmp_path):
    (tmp_path / "shop.db").write_bytes(Path(engine("duckdb").source).read_bytes())
    assert dialect_of(tmp_path / "shop.db") == "duckdb"
    assert is_database("postgresql://localhost/shop") and not is_database("rows.csv")


def refusal(url):
    with pytest.raises(TreecompileError, match="Cannot open") as caught, connect(url):
        pass
    assert caught.value.__context__ is None
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("name", SERVERS)
def test_a_wrong_password_is_not_repeated(name):
    assert "hunter2" not in refusal(engine(name).source.replace(PASSWORD, "hunter2"))


@pytest.mark.parametrize("password", ["hunter2", "hunter2@x", "hunter2%2Fx"])
def test_an_unreachable_server_is_an_error_without_the_password(password):
    require_module("psycopg")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"postgresql://me:{password}@127.0.0.1:{silent.getsockname()[1]}/shop"
        assert "hunter2" not in refusal(url)


def test_passwords_are_hidden_in_options_and_in_pieces():
    assert (
        redact("sc://h/;token=abc;x=1 and a?password=b&c")
        == "sc://h/;token=***;x=1 and a?password=***&c"
    )
    assert redact("bad port 'ab'", "mysql://me:ab/cd@h") == "bad port '***'"


def test_a_dot_divides_a_table_name_unless_it_is_quoted():
    assert name_parts('sales."q1.2024"') == ["sales", "q1.2024"]
    assert name_parts('a"b') == ['a"b']


@pytest.mark.parametrize("scheme", ["postgres", "mysql", "oracle"])
@pytest.mark.parametrize("account", ["me@corp:hunter2", "me@corp:a/b?hunter2#", "me:hunter2%zz"])
def test_no_command_repeats_a_password(scheme, account, tmp_path):
    tc.save(models.loans(), tmp_path / "score.sql", dialect="postgres")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"{scheme}://{account}@127.0.0.1:{silent.getsockname()[1]}/shop"
        for attempt in (
            lambda: tc.train(url),
            lambda: tc.train(url, table="t1"),
            lambda: tc.train(Path(url)),
            lambda: tc.load(url),
            lambda: models.loans().predict(url),
            lambda: tc.to_sql(models.loans(), db=url),
            lambda: tc.verify(models.loans(), tmp_path / "score.sql", db=url),
            lambda: tc.verify(models.loans(), url),
            lambda: tc.save(models.loans(), url),
        ):
            with pytest.raises(TreecompileError) as caught:
                attempt()
            assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_postgres_takes_every_url_that_libpq_takes(monkeypatch):
    server = engine("postgres")
    server.execute("CREATE SCHEMA IF NOT EXISTS annex")
    server.load("annex.only_there", pd.DataFrame({"n": [1]}))
    account, place = f"reader:{quote(PASSWORD, safe='')}", f"127.0.0.1:{server.port}"
    path = "options=-c%20search_path%3Dannex"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PGPORT", str(server.port))
        for url in (
            f"postgresql://{account}@{place}/t%65sts?{path}",
            f"postgres://{account}@{place}?dbname=tests&{path}",
            f"postgresql://{account}@127.0.0.1:{silent.getsockname()[1]},{place}/tests?{path}",
            f"postgresql://{account}@127.0.0.1/tests?{path}&application_name=me@corp",
            f"postgresql:///tests?host=127.0.0.1&user=postgres&{path}",
        ):
            with connect(url) as database:
                assert list(database.columns("only_there")) == ["n"], url


def test_postgres_money_domains_and_endless_dates_train_and_score(tmp_path):
    server = engine("postgres")
    server.execute("""
        CREATE DOMAIN years AS int CHECK (VALUE >= 0); CREATE DOMAIN flag AS boolean;
        CREATE TABLE odd_types AS SELECT (n % 20 * 100.5)::money AS fee, (n % 7)::years AS age,
            (n % 3 = 0)::flag AS late, 'infinity'::timestamp AS ends,
            CASE WHEN n % 20 > 9 AND n % 7 > 1 OR n % 3 = 0 THEN 'yes' ELSE 'no' END AS y
        FROM generate_series(1, 420) AS n""")
    model = tc.train(server.source, table="odd_types", prune=False)
    assert {c.name: c.kind for c in model.columns} == {
        "age": "number",
        "fee": "number",
        "late": "boolean",
    }
    assert tc.evaluate(model, server.source, table="odd_types").accuracy == 1
    tc.save(model, tmp_path / "score.sql", db=server.source)
    assert tc.verify(model, tmp_path / "score.sql", data=server.source).data_rows == 420
    assert tc.verify(model, tmp_path / "score.sql", db=server.source)


def test_a_clickhouse_enum_is_text_whatever_its_labels():
    server = engine("clickhouse")
    kind = "Enum8('appointment' = 1, 'map' = 2)"
    server.load("visits", pd.DataFrame({"x": ["appointment", "map"]}), {"x": kind})
    with connect(server.source) as database:
        assert database.columns("visits")["x"].kind == "text"
        assert database.rows("SELECT x FROM visits") == [("appointment",), ("map",)]


@pytest.mark.parametrize("url", ["sqlite:///{name}", "sqlite:///{path}", "sqlite://{path}"])
def test_a_files_url_may_be_relative_or_absolute(url, monkeypatch):
    engine("sqlite").load("t1", pd.DataFrame({"n": [1]}))
    path = Path(engine("sqlite").source)
    monkeypatch.chdir(path.parent)
    with connect(url.format(name=path.name, path=path)) as database:
        assert database.rows("SELECT n FROM t1") == [(1,)]


def test_compiling_sql_imports_no_driver(tmp_path):
    tc.save(models.scorecard(), tmp_path / "model.json")
    line = "-X importtime -m treecompile compile model.json -o score.sql --dialect duckdb"
    done = subprocess.run(
        [sys.executable, *line.split()], cwd=tmp_path, capture_output=True, text=True
    )
    imported = {entry.split("|")[-1].strip() for entry in done.stderr.splitlines()}
    assert done.returncode == 0 and "jinja2" in imported
    assert not imported & {"duckdb", "psycopg", "pymysql", "pyspark", "sqlite3", "numpy", "pyarrow"}
