import datetime
import socket
import traceback
from pathlib import Path

import pandas as pd
import pytest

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
