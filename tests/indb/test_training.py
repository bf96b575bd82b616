import logging
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.engines import PASSWORD, engine
from tests.learn.tables import EXAMPLES, accuracy, loans
from treecompile.files import whereabouts
from treecompile.indb import reading
from treecompile.indb.training import histograms, levels, rows
from treecompile.learn.validation import folds, repeats

ENGINES = ("sqlite", "duckdb", "postgres", "spark")
each_engine = pytest.mark.parametrize("name", ENGINES)
cheap_engines = pytest.mark.parametrize("name", ENGINES[:3])


def loaded(name, frame, table="loans", types=None):
    database = engine(name)
    database.load(table, frame, types)
    return database.source


@pytest.fixture
def sample_at_most(monkeypatch):
    """Has a table with more rows than this outside its commonest class sampled."""

    def limit(n_rows):
        monkeypatch.setattr(folds, "_ROWS_A_LEAF", 1)
        monkeypatch.setattr(folds, "_FEWEST_LEAVES", n_rows)
        monkeypatch.setattr(folds, "_MOST_LEAVES", n_rows)

    return limit


def awkward(rows):
    frame = loans(rows).rename(columns={"age": "select", "luck": 'a "b" c'})
    frame["huge"] = 10.0 ** np.random.default_rng(0).integers(-40, 40, rows)
    return frame


def same(first, second):
    return (first.trees, first.columns, first.classes) == (
        second.trees,
        second.columns,
        second.classes,
    )


@each_engine
@pytest.mark.parametrize(
    "options", [{"prune": False, "max_depth": 6}, {"textbook": True, "max_depth": 3}], ids=str
)
def test_without_pruning_the_tree_is_the_one_from_memory(name, options):
    frame = awkward(800)
    there = tc.train(loaded(name, frame), "y", table="loans", **options)
    assert same(there, tc.train(frame, "y", **options))
    assert there.training.table == "loans"


@cheap_engines
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"balance": True, "max_depth": 5},
        {"min_leaf": 25, "max_leaves": 6},
        {"ignore": ["home"], "categorical": ["age"], "max_depth": 4},
    ],
    ids=str,
)
def test_options_mean_the_same_as_in_memory(name, options):
    frame = loans(400)
    there = tc.train(loaded(name, frame), table="loans", prune=False, **options)
    assert same(there, tc.train(frame, prune=False, **options))


@each_engine
def test_the_pruned_tree_is_as_accurate_as_the_one_from_memory(name):
    def with_amounts(rows, seed):
        frame = loans(rows, seed)
        frame["amount"] = np.random.default_rng(seed + 9).lognormal(5, 2, rows)
        frame.loc[frame["amount"] > 900, "y"] = "watch"
        return frame

    frame, test = with_amounts(8000, 0), with_amounts(20_000, 1)
    there = tc.train(loaded(name, frame), "y", table="loans", max_depth=7)
    assert accuracy(there, test) >= accuracy(tc.train(frame, "y", max_depth=7), test) - 0.003
    assert there.training.accuracy == pytest.approx(accuracy(there, test), abs=0.02)
    assert sum(there.trees[0].counts()[0]) == 8000


@cheap_engines
@pytest.mark.parametrize("copies", [1, 500])
def test_a_large_table_is_held_out_by_hash_even_if_its_rows_repeat(
    name, copies, monkeypatch, sample_at_most
):
    monkeypatch.setattr(rows, "LARGE_TABLE", 100)
    sample_at_most(1500)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(4000 // copies), "z": [0, 1] * (2000 // copies)})
    frame = pd.concat([frame.assign(y=(frame["x"] > 0.5) ^ (frame["z"] == 1))] * copies)
    model = tc.train(loaded(name, frame), table="loans")
    assert min(accuracy(model, frame), model.training.accuracy) > 0.99
    assert sum(model.trees[0].counts()[0]) == 4000


@pytest.mark.parametrize("out_of_core", [False, True])
@pytest.mark.parametrize("kinds", [5, 12, 40])
def test_a_large_table_of_few_different_rows_is_learnt_whole(
    kinds, out_of_core, monkeypatch, tmp_path, sample_at_most
):
    sample_at_most(3000)
    monkeypatch.setattr(repeats, "SAMPLE_ROWS", 500)
    random = np.random.default_rng(0)
    kind = random.integers(kinds, size=20_000)
    y = (kind % 2 == 1) ^ (random.random(20_000) < 0.1)
    frame = pd.DataFrame({"kind": [f"kind {k}" for k in kind], "y": y})
    frame.to_parquet(tmp_path / "kinds.parquet")
    model = tc.train(tmp_path / "kinds.parquet", out_of_core=out_of_core)
    assert (model.predict(frame) == kind % 2).all()
    assert model.training.accuracy == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("name", ["memory", "duckdb"])
@pytest.mark.parametrize(("idle_risk", "copies"), [(0.03, 1), (0, 1), (0.03, 2)])
def test_a_row_that_most_of_the_table_repeats_is_real(name, idle_risk, copies):
    def customers(n_rows, seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(n_rows, 4))).add_prefix("x")
        frame[is_idle := random.random(n_rows) < 0.6] = 1.0
        leaves = frame["x0"] + random.normal(size=n_rows) > 0
        return frame.assign(y=np.where(is_idle, random.random(n_rows) < idle_risk, leaves))

    frame, test = pd.concat([customers(5000, 0)] * copies), customers(20_000, 1)
    data = {"data": frame} if name == "memory" else {"data": loaded(name, frame), "table": "loans"}
    model = tc.train(**data)
    assert accuracy(model, test) > 0.865
    assert model.training.accuracy == pytest.approx(accuracy(model, test), abs=0.015)
    assert model.training.copies == pytest.approx(5000 * (copies - 1), abs=2)


def test_a_few_large_groups_are_not_sampled(sample_at_most):
    sample_at_most(150)
    frame = loans(8000).assign(shop=np.arange(8000) % 10)
    there = tc.train(loaded("duckdb", frame), "y", table="loans", group="shop")
    assert there.training.validation.rows == 8000
    assert accuracy(there, frame) > accuracy(tc.train(frame, "y", group="shop"), frame) - 0.005


@pytest.mark.parametrize("name", ["file", "sqlite"])
@pytest.mark.parametrize(
    "options", [{}, {"min_leaf": 150, "gains": True}, {"time": "day", "weight": "w"}], ids=str
)
def test_a_tree_grown_on_a_sample_counts_every_row(name, options, tmp_path, sample_at_most):
    sample_at_most(600)
    frame, random = loans(8000), np.random.default_rng(1)
    frame = frame.assign(amount=random.lognormal(size=8000), day=np.arange(8000) // 400, w=1.0)
    frame.loc[0, ["seldom", "home", "amount", "w"]] = 2.5, "boat", 1e9, 2.0
    frame.loc[frame["amount"] > 3, "y"] = "bad"
    frame.to_parquet(path := tmp_path / "loans.parquet")
    data = {"data": path, "out_of_core": True}
    if name != "file":
        data = {"data": loaded(name, frame), "table": "loans"}
    model = tc.train(**data, target="y", **options)
    rules = tc.evaluate(model, frame).rules
    assert [rule.rows for rule in rules] == [rule.training_rows for rule in rules]
    assert min(rule.rows for rule in rules) >= options.get("min_leaf", 1)
    assert accuracy(model, frame) > accuracy(tc.train(frame, "y", **options), frame) - 0.02
    assert not tc.drift(model, frame).moved


@cheap_engines
def test_a_threshold_in_a_long_tail_is_found(name):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"level": np.append(random.lognormal(0, 3, 5000), [1e12, -1e9])})
    frame["y"] = frame["level"] > 60
    assert accuracy(tc.train(loaded(name, frame), table="loans"), frame) >= 0.998


@cheap_engines
def test_gains_and_base_work_from_counts(name, capsys):
    source = loaded(name, pd.read_csv(EXAMPLES / "restaurant.csv"), "restaurant")
    tc.train(source, table="restaurant", textbook=True, gains=True)
    there = capsys.readouterr().out
    tc.train(EXAMPLES / "restaurant.csv", textbook=True, gains=True)
    assert there == capsys.readouterr().out
    old, frame = tc.train(loans(4000)), loans(4000, seed=1)
    segment = (frame["age"] > 70) & (frame["home"] == "own")
    frame.loc[segment, "y"] = "bad"
    new = tc.train(loaded(name, frame), table="loans", base=old)
    assert ((new.predict(frame) != old.predict(frame)) == segment).all()
    assert same(new, tc.train(frame, base=old))


def test_a_level_is_one_scan_or_a_few_batches(caplog, monkeypatch):
    frame = loans(2000, noise=0.5)
    source = loaded("duckdb", frame)
    with caplog.at_level(logging.DEBUG, "treecompile"):
        whole = tc.train(source, table="loans", prune=False, max_depth=8)
    scans = [record.args[1] for record in caplog.records if record.getMessage().startswith("level")]
    assert scans == [1] * 8
    monkeypatch.setattr(histograms, "MOST_CELLS", 20_000)
    monkeypatch.setattr(reading, "_MOST_COLUMNS", 2)
    monkeypatch.setattr(levels, "_KEPT_CELLS", 20_000)
    assert same(tc.train(source, table="loans", prune=False, max_depth=8), whole)


@cheap_engines
def test_a_table_wider_than_one_query_takes(name):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (200, 600))).add_prefix("x")
    frame["y"] = frame["x599"] > 0
    assert tc.train(loaded(name, frame), table="loans", max_depth=1).columns[0].name == "x599"


@pytest.mark.parametrize(
    ("name", "loose"),
    [
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("duckdb", "VARCHAR COLLATE NOCASE"),
        ("postgres", "text COLLATE loose"),
        ("spark", "STRING COLLATE UTF8_LCASE"),
    ],
)
def test_text_is_grouped_exactly_whatever_the_collation(name, loose):
    if name == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        engine(name).execute(f"CREATE COLLATION IF NOT EXISTS loose ({options})")
    frame = pd.DataFrame(
        {"code": ["ab", "AB", "ab ", "", None] * 9, "y": ["x", "X", "z", "w", "w"] * 9}
    )
    source = loaded(name, frame, types={"code": loose, "y": loose})
    model = tc.train(source, table="loans", prune=False)
    assert (model.columns[0].categories, model.classes) == (
        ("AB", "ab", "ab "),
        ("X", "w", "x", "z"),
    )
    assert accuracy(model, frame) == 1


@each_engine
def test_types_come_from_the_schema(name, caplog):
    frame = pd.DataFrame(
        {
            "order_id": range(120),
            "email": [f"{n}@example.org" for n in range(120)],
            "day": ["2024-03-05"] * 120,
            "nothing": np.nan,
            "narrow": [0.1, 0.2, 0.3] * 40,
            "odd": pd.Series([np.inf, -np.inf, float("nan"), 1.5] * 30, dtype=object),
            "y": pd.array([1, 0, 0] * 39 + [None] * 3, "Int64"),
        }
    )
    types = {"day": "DATE", "narrow": "FLOAT" if name == "spark" else "REAL"}
    model = tc.train(loaded(name, frame, types=types), table="loans", prune=False)
    assert model.training.left_out == {
        "order_id": "identifier", "email": "identifier", "day": "dates", "nothing": "empty",
    }  # fmt: skip
    assert (model.classes, model.trees[0].nodes[0].threshold) == ((0, 1), 0.15)
    assert "3 rows with no" in caplog.text


def test_a_spark_frame_trains_and_leaves_no_view():
    session, frame = engine("spark").source, loans(300)
    loaded("spark", frame)
    before = session.catalog.listTables()
    model = tc.train(session.table("loans"), target="y", prune=False, max_depth=3)
    assert same(model, tc.train(frame, prune=False, max_depth=3))
    assert tc.evaluate(model, session.table("loans")).accuracy == pytest.approx(
        accuracy(model, frame)
    )
    assert session.catalog.listTables() == before


class Meddler(logging.Handler):
    """Runs a statement once the first level has been counted."""

    def __init__(self, run):
        super().__init__()
        self.run = run

    def emit(self, record):
        if record.getMessage().startswith("level 1:"):
            self.run()


@pytest.fixture
def meddle(caplog):
    logger = logging.getLogger("treecompile")
    with caplog.at_level(logging.DEBUG, "treecompile"):
        yield lambda run: logger.addHandler(Meddler(run))
    logger.handlers.clear()


def test_spark_releases_what_it_cached_also_on_ctrl_c(meddle, sample_at_most):
    sample_at_most(200)
    session = loaded("spark", loans(2000))
    cache, tables = (
        session._jsparkSession.sharedState().cacheManager(),
        session.catalog.listTables(),
    )

    def interrupt():
        assert not cache.isEmpty()
        raise KeyboardInterrupt

    meddle(interrupt)
    with pytest.raises(KeyboardInterrupt):
        tc.train(session, table="loans")
    assert cache.isEmpty() and session.catalog.listTables() == tables


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM loans WHERE age < 40",
        "UPDATE loans SET y = 'lost' WHERE age < 40",
        "UPDATE loans SET home = 'boat' WHERE age < 40",
        "UPDATE loans SET luck = luck + 1000",
    ],
)
def test_a_table_that_changes_gives_a_clear_error(change, meddle):
    source = loaded("sqlite", loans(500))
    meddle(lambda: engine("sqlite").execute(change))
    with pytest.raises(tc.TreecompileError, match="changed during training"):
        tc.train(source, table="loans", prune=False)


def test_postgres_trains_on_one_snapshot(meddle):
    frame = loans(500)
    source = loaded("postgres", frame)
    meddle(lambda: engine("postgres").execute("DELETE FROM loans WHERE age < 40"))
    assert same(tc.train(source, table="loans", prune=False), tc.train(frame, prune=False))


def test_a_lost_connection_is_a_clear_error_without_the_password(meddle):
    source = loaded("postgres", loans(500))
    end = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'reader'"
    meddle(lambda: engine("postgres").execute(end))
    with pytest.raises(tc.TreecompileError, match="postgres says") as raised:
        tc.train(source, table="loans")
    assert PASSWORD not in str(raised.value) and raised.value.__context__ is None


def test_a_database_file_is_left_as_it_was(tmp_path):
    path = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        loans(300).to_sql("loans", connection, index=False)
    before = path.read_bytes()
    tc.train(path, table="loans")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--table"),
        ({"table": "nowhere"}, "nowhere"),
        ({"table": "loans", "target": "z"}, '"z"'),
    ],
)
def test_a_wrong_name_is_named(options, cause):
    with pytest.raises(tc.TreecompileError, match=cause):
        tc.train(loaded("duckdb", loans(50)), **options)


@pytest.mark.parametrize("file", ["it's [1].parquet", "loans.csv", "loans.csv.gz"])
def test_a_file_counted_on_disk_gives_the_tree_from_memory(file, tmp_path):
    frame, path = loans(600), tmp_path / file
    frame.loc[::50, "home"] = "RENT "
    if file.endswith("parquet"):
        frame.to_parquet(path)
    else:
        frame.to_csv(path, index=False, sep=";", decimal=",")
    on_disk = tc.train(path, out_of_core=True, prune=False)
    assert same(on_disk, tc.train(path, prune=False))
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_of_many_classes_and_bins_is_counted_on_disk(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 40, (2000, 8))).add_prefix("x")
    frame.assign(y="class " + frame["x7"].astype(str)).to_parquet(path := tmp_path / "many.parquet")
    assert same(tc.train(path, out_of_core=True, prune=False), tc.train(path, prune=False))


def test_a_file_too_large_for_memory_goes_to_duckdb_by_itself(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(whereabouts, "_MOST_CELLS", 10**6)
    loans(200_000).to_parquet(tmp_path / "loans.parquet")
    assert tc.train(tmp_path / "loans.parquet", max_depth=2).n_leaves > 1
    assert "DuckDB" in caplog.text
