from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

import treecompile as tc

EXAMPLES = Path(__file__).parents[2] / "examples"

_CELLS = {
    "number": st.sampled_from([None, -1.5, 0.0, 0.1, 0.2, 2.0, 7.25, 1e9]),
    "whole": st.integers(-3, 6),
    "text": st.sampled_from([None, "red", "green", "blue", "O'Neil", 'a"b']),
    "flag": st.sampled_from([None, True, False]),
}
_DTYPES = {"number": float, "whole": int, "text": "str", "flag": "boolean"}


@st.composite
def small_tables(draw, most_rows=40):
    size = draw(st.integers(2, most_rows))
    kinds = draw(st.lists(st.sampled_from(sorted(_CELLS)), min_size=1, max_size=4))

    def column(cells, dtype):
        return pd.Series(draw(st.lists(cells, min_size=size, max_size=size)), dtype=dtype)

    columns = {f"{kind} {at}": column(_CELLS[kind], _DTYPES[kind]) for at, kind in enumerate(kinds)}
    return pd.DataFrame(columns | {"y": column(st.sampled_from(["no", "yes", "maybe"]), "str")})


def loans(rows, seed=0, noise=0.1):
    """Three classes that depend on a number, a category and a flag, with gaps in each."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "income": random.integers(0, 150, rows) / 10,
            "home": random.choice(["own", "rent", "parents", "other", "O'Neil's"], rows),
            "insured": random.random(rows) < 0.4,
            "luck": random.integers(0, 100, rows),
        }
    )
    risky = frame["home"].isin(["rent", "other"]) & (frame["income"] < 6)
    watched = (frame["age"] < 30) & ~frame["insured"]
    labels = np.where(risky, "bad", np.where(watched, "watch", "good"))
    stray = random.choice(["bad", "good", "watch"], rows)
    frame["y"] = np.where(random.random(rows) < noise, stray, labels)
    frame["insured"] = frame["insured"].astype("boolean")
    for name in ("income", "home", "insured"):
        frame[name] = frame[name].mask(random.random(rows) < 0.03)
    return frame


def repeated(text, times=30):
    """`a,y / 1,no / 2,yes` as the text of a CSV file, its data rows repeated."""
    header, *rows = text.split(" / ")
    return "\n".join([header, *rows * times]) + "\n"


def accuracy(model, frame):
    return (model.predict(frame) == frame[model.target]).mean()


GRADES = ["A1", "A2", "B1", "B2", "C1", "C2", "D1", "D2"]


def risks(rows, seed=0, shift=0):
    """A rare event whose log-odds are a sum of smooth effects."""
    random = np.random.default_rng(seed)
    income, grade = random.uniform(0, 100, rows).round(1), random.integers(0, 8, rows)
    home = random.choice(["own", "rent", "other"], rows)
    log_odds = shift - 3 - income / 60 + grade / 4 + 0.6 * (home == "rent")
    is_bad = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    columns = {"income": income, "grade": np.array(GRADES)[grade], "home": home}
    return pd.DataFrame(
        columns | {"luck": random.random(rows), "y": np.where(is_bad, "bad", "good")}
    )


def prices(rows, seed=0):
    """Four prices, by size and district, with noise."""
    random = np.random.default_rng(seed)
    size, district = random.integers(20, 200, rows), random.choice(["north", "south", "west"], rows)
    price = 100 + 120 * (size > 90) + 70 * (district == "west") + 20 * random.normal(size=rows)
    return pd.DataFrame(
        {"size": size, "district": district, "luck": random.random(rows), "y": price}
    )


def train_in_duckdb(frame, *arguments, **options):
    duckdb = pytest.importorskip("duckdb")
    with TemporaryDirectory() as folder:
        with duckdb.connect(path := f"{folder}/rows.duckdb") as connection:
            connection.from_df(frame).create("t")
        return tc.train(path, *arguments, table="t", **options)


in_memory_and_duckdb = pytest.mark.parametrize(
    "train", [tc.train, train_in_duckdb], ids=["memory", "duckdb"]
)
