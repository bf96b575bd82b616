"""One row gets one answer by every way in, or an error that names the column.

Each column of a seeded, untidy table decides a label of its own. A model learns it from the CSV
file, and must give it back however the same values are stored.
"""

import csv
import io
import random
import runpy
import subprocess
import sys
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import pandas as pd
import pytest

import treecompile as tc
from tests.engines import ENGINES, engine
from treecompile.api.scoring import Additions, score
from treecompile.files.options import TableOptions

N_ROWS = 120
SEEDS = (0, 1)


class Untidy(NamedTuple):
    """`values` makes (cell in the file, what it means) pairs. The others take a meaning."""

    values: object
    is_high: object
    types: tuple[str, ...]
    """Besides text, as which it may be stored."""
    is_text: bool = False


def amounts(written):
    return lambda rng: [(written(n), n) for n in rng.sample([k * 12.5 for k in range(1, 200)], 12)]


def pairs(*cells):
    return lambda rng: list(cells)


COLUMNS = {
    "price": Untidy(amounts("${:.2f}".format), lambda n: n > 1200, ("double", "decimal", "single")),
    "share": Untidy(amounts("{}%".format), lambda n: n > 1200, ("double",)),
    "sales": Untidy(amounts("{:,.1f}".format), lambda n: n > 1200, ("double",)),
    "kilos": Untidy(
        pairs(("1.250", 1.25), ("2.375", 2.375), (" 9.5", 9.5), ("10.125", 10.125), ("NA", None)),
        lambda n: n > 5,
        ("double", "decimal"),
    ),
    "visits": Untidy(
        pairs(*((str(n), n) for n in (0, 2, 9, 10, 100))), lambda n: n > 9, ("integer", "double")
    ),
    "flag": Untidy(pairs(("1", 1), ("0", 0)), bool, ("boolean",)),
    "late": Untidy(pairs(("yes", True), ("no", False)), bool, ("boolean", "integer"), True),
    "smoker": Untidy(pairs(("Y", True), ("N", False)), lambda v: not v, ("boolean",), True),
    "member": Untidy(pairs(("True", True), ("false", False)), bool, ("boolean", "integer")),
    "plan": Untidy(
        pairs(("1.0", 1), ("2.0", 2), ("3.0", 3)),
        lambda n: n == 2,
        ("double", "integer", "decimal"),
        True,
    ),
    "store": Untidy(
        pairs(("7", 7), ("12", 12), ("20000001", 20000001)),
        lambda n: n != 12,
        ("double", "integer"),
        True,
    ),
    "zip": Untidy(pairs(("01234", 1234), ("20095", 20095)), lambda n: n < 9999, ("integer",), True),
    "home": Untidy(
        pairs(("rent", 1), ("Rent ", 1), ("own", 0), ("o'wn\\", 0), ("é", 1)), bool, (), True
    ),
}
CONVERT = {"double": float, "single": float, "integer": int, "boolean": bool}
CONVERT["decimal"] = lambda number: Decimal(f"{number:.3f}")
MUST_ANSWER = {("late", "boolean"), ("smoker", "boolean"), ("member", "boolean"), ("home", "text")}


def must_answer(name, kind):
    """Elsewhere an error will do: the type has lost something, or the text needs converting."""
    is_lossless = kind in ("double", "decimal", "single", "integer") and name not in (
        "zip",
        "member",
    )
    return is_lossless or (name, kind) in MUST_ANSWER or (kind == "text" and COLUMNS[name].is_text)


@cache
def table(seed):
    """By column: the cells, their meanings and the labels. A missing value has a label too."""
    rng, found = random.Random(seed), {}
    for name, column in COLUMNS.items():
        values, gap = [*column.values(rng), ("", None)], rng.random() < 0.5
        cells, meant = zip(*(values * N_ROWS)[:N_ROWS], strict=True)
        highs = [gap if value is None else column.is_high(value) for value in meant]
        found[name] = cells, meant, ["high" if high else "low" for high in highs]
    return found


def stored(seed, name, kind):
    cells, meant, _ = table(seed)[name]
    if kind == "text":
        return list(cells)
    return [None if value is None else CONVERT[kind](value) for value in meant]


def variants():
    return [(name, kind) for name, column in COLUMNS.items() for kind in ("text", *column.types)]


@cache
def learnt(seed, base):
    """A folder with a CSV file for each column, and a model for each."""
    folder, models = base / f"ways-{seed}", {}
    folder.mkdir()
    for name, (cells, _, labels) in table(seed).items():
        rows = pd.DataFrame({"ids": "1041,97", name: cells, "y": labels})
        rows.to_csv(folder / f"{name}.csv", index=False)
        codes = [name] * (name in ("plan", "store", "zip"))
        models[name] = tc.train(folder / f"{name}.csv", "y", prune=False, categorical=codes)
    return folder, models


def faults(seed, name, kind, ways):
    for way, answer in ways.items():
        try:
            wrong = sum(a != b for a, b in zip(answer(), table(seed)[name][2], strict=True))
        except Exception as error:
            if must_answer(name, kind) or name not in str(error):
                yield f"{name} as {kind}, {way}: {str(error)[:300]}"
        else:
            yield from [f"{name} as {kind}, {way}: {wrong} wrong"] * bool(wrong)


def scripted(script, path):
    done = subprocess.run([sys.executable, "-S", script, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [row[-1] for row in csv.reader(io.StringIO(done.stdout))][1:]


def ways_in_memory(seed, folder, model, name, kind):
    loose = pd.DataFrame({name: pd.Series(stored(seed, name, kind), dtype=object)})
    typed, parquet, script = loose.convert_dtypes(), folder / "rows.parquet", folder / "predict.py"
    typed.to_parquet(parquet)
    tc.save(model, script)
    predict = runpy.run_path(str(script))["predict"]
    ways = {
        "objects": lambda: model.predict(loose),
        "a DataFrame": lambda: model.predict(typed),
        "categories": lambda: model.predict(typed.astype("category")),
        "Parquet": lambda: model.predict(parquet),
        "predict.py": lambda: list(map(predict, typed.to_dict("records"))),
    }
    if kind == "text":
        ways["CSV"] = lambda: model.predict(folder / f"{name}.csv")
        ways["the script"] = lambda: scripted(script, folder / f"{name}.csv")
    return ways


@pytest.mark.parametrize("seed", SEEDS)
def test_files_frames_and_predict_py_agree(seed, tmp_path_factory):
    folder, models = learnt(seed, tmp_path_factory.getbasetemp())
    found = []
    for name, kind in variants():
        found += faults(seed, name, kind, ways_in_memory(seed, folder, models[name], name, kind))
    assert not found, "\n".join(found)


def sql_type(name, kind):
    integer, double, boolean, text = engine(name).types
    others = {"decimal": "DECIMAL(12, 3)", "single": "REAL" if name == "postgres" else "FLOAT"}
    if kind in others:
        return f"Nullable({others[kind]})" if name == "clickhouse" else others[kind]
    return {"integer": integer, "double": double, "boolean": boolean, "text": text}[kind]


def ways_in_engine(name, model, column, folder):
    server, (own,) = engine(name), model.columns
    options = {"table": "untidy", "rename": {own.name: column}, "select": ["n"]}

    def answers(**more):
        return [row[-1] for row in sorted(server.execute(tc.to_sql(model, **options, **more)))]

    def predicted():
        aliased = f"SELECT n, {column} AS {server.quote(own.name)} FROM untidy"
        server.execute("DROP VIEW IF EXISTS untidy_column")
        server.execute(f"CREATE VIEW untidy_column AS {aliased}")
        path = folder / "scored.csv"
        score(model, server.source, path, Additions(), TableOptions(table="untidy_column"))
        return pd.read_csv(path).sort_values("n")["prediction"]

    ways = {"SQL": lambda: answers(dialect=server.dialect)}
    # The engines that are slow to plan a query, or to create a view, try fewer ways.
    if name not in ("spark", "mysql"):
        ways["SQL with --db"] = lambda: answers(db=server.source)
    if name in ("sqlite", "postgres", "clickhouse"):
        ways["predict"] = predicted
    return ways


@pytest.mark.parametrize("name", ENGINES)
def test_every_engine_agrees_under_each_plausible_type(name, tmp_path_factory):
    seed = SEEDS[ENGINES.index(name) % len(SEEDS)]
    folder, models = learnt(seed, tmp_path_factory.getbasetemp())
    frame, types = pd.DataFrame({"n": range(N_ROWS)}), {}
    for column, kind in variants():
        cells = stored(seed, column, "double" if (name, kind) == ("sqlite", "decimal") else kind)
        frame[f"{column}_{kind}"] = pd.Series(cells, dtype=object)
        types[f"{column}_{kind}"] = sql_type(name, kind)
    engine(name).execute("DROP VIEW IF EXISTS untidy_column")
    engine(name).load("untidy", frame, types)
    found = []
    for column, kind in variants():
        ways = ways_in_engine(name, models[column], f"{column}_{kind}", folder)
        found += faults(seed, column, kind, ways)
    assert not found, "\n".join(found)


@pytest.mark.parametrize("cut", [False, True], ids=["integers", "intervals"])
def test_predict_py_answers_a_frames_own_categories(cut, tmp_path):
    ages = pd.Series([5, 15, 25, 35, None] * 20, dtype="Int64")
    rows = pd.DataFrame(
        {"age": pd.cut(ages, [0, 10, 20, 30, 40]) if cut else ages.astype("category")}
    )
    labels = ["a", "b", "b", "a", "b"] * 20
    tc.save(tc.train(rows.assign(y=labels), "y", prune=False), tmp_path / "predict.py")
    predict = runpy.run_path(str(tmp_path / "predict.py"))["predict"]
    assert [predict(row) for row in rows.to_dict("records")] == labels
    assert [predict(row) for _, row in rows.iterrows()] == labels


def test_sqlite_does_not_train_on_text_among_numbers_as_if_it_were_missing():
    rows = pd.DataFrame(
        {"sales": pd.Series([1.0, "1,500"] * 30, dtype=object), "y": ["a", "b"] * 30}
    )
    engine("sqlite").load("t1", rows, {"sales": "REAL"})
    with pytest.raises(tc.TreecompileError, match="sales holds 1,500"):
        tc.train(engine("sqlite").source, table="t1")
