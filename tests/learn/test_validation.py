"""A stated score is what new rows get."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import treecompile as tc
from tests.learn.tables import EXAMPLES, accuracy, in_memory_and_duckdb, risks
from treecompile.review.summary import summary

LOANS = pd.read_csv(EXAMPLES / "loans.csv").sample(frac=1, random_state=0)
SEEN, NEW = LOANS[:1000], LOANS[1000:]
COPIED = {
    "every row twice": pd.concat([SEEN] * 2),
    "every row seven times": pd.concat([SEEN] * 7),
    "half the rows": pd.concat([SEEN, SEEN[:500]]),
    "the rare class": pd.concat([SEEN, SEEN[SEEN["status"] == "bad"]]),
    "the rare class resampled": pd.concat(
        [SEEN, SEEN[SEEN["status"] == "bad"].sample(900, replace=True, random_state=0)]
    ),
    "a bootstrap sample": SEEN.sample(frac=1, replace=True, random_state=0),
}


@in_memory_and_duckdb
@pytest.mark.parametrize("copied", COPIED)
def test_copies_give_the_tree_and_the_score_of_the_rows_taken_once(copied, train):
    frame = COPIED[copied]
    model, once = train(frame), frame.drop_duplicates()
    # A database finds its bins before it finds the copies.
    assert model.trees == train(once).trees or train is not tc.train
    assert (sum(model.class_counts), model.n_leaves < 30) == (len(once), True)
    assert model.training.accuracy == pytest.approx(accuracy(model, NEW), abs=0.035)
    assert f"Took {len(frame) - len(once):,} repeated rows for copies" in summary(model, None, [])


@in_memory_and_duckdb
@pytest.mark.parametrize("columns", [1, 10, 30])
def test_coin_flips_three_times_each_give_one_rule(columns, train):
    random = np.random.default_rng(columns)
    cells = random.random((500, 1)) if columns == 1 else random.integers(0, 2, (500, columns))
    frame = pd.DataFrame(cells).add_prefix("x").assign(y=random.integers(0, 2, 500))
    model = train(pd.concat([frame] * 3))
    assert (model.n_leaves, model.training.accuracy < 0.56) == (1, True)


def passengers(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.gamma(4, 7, rows).round().clip(0.5),
            "deck": random.choice(["a", "b", "c"], rows, p=[0.2, 0.2, 0.6]),
            "woman": random.random(rows) < 0.35,
        }
    )
    chance = np.where(frame["woman"], np.where(frame["deck"] == "c", 0.45, 0.93), 0.15)
    return frame.assign(y=random.random(rows) < chance)


def exclusive_or(rows, seed):
    flags = np.random.default_rng(seed).random((3, rows))
    a, b = flags[:2] < 0.5
    return pd.DataFrame({"a": a, "b": b, "y": a ^ b ^ (flags[2] < 0.1)})


def cities(rows, seed):
    random, city = np.random.default_rng(seed), np.random.default_rng(seed).integers(0, 80, rows)
    is_high = np.random.default_rng(99).random(80) < 0.5
    names = {"city": city, "region": city // 4, "country": city // 20}
    frame = pd.DataFrame({name: [f"{name} {n}" for n in codes] for name, codes in names.items()})
    return frame.assign(y=is_high[city] ^ (random.permutation(rows) < rows / 10))


def lookup(rows, seed):
    frame = pd.DataFrame(list(product("abcdefgh", "stuvwxyz")), columns=["first", "second"])
    return pd.concat([frame.assign(y=np.random.default_rng(0).integers(0, 3, 64))] * (rows // 64))


@in_memory_and_duckdb
@pytest.mark.parametrize(
    ("table", "least"), [(passengers, 0.77), (exclusive_or, 0.88), (cities, 0.88), (lookup, 0.9)]
)
def test_repeats_that_few_possible_rows_explain_are_real(table, least, train):
    model, new = train(table(1300, 0)), table(9000, 1)
    assert model.training.copies == 0
    assert accuracy(model, new) > least
    assert model.training.accuracy == pytest.approx(accuracy(model, new), abs=0.04)


def test_a_doubled_table_of_real_repeats_is_only_halved():
    frame = passengers(1300, 0)
    model = tc.train(pd.concat([frame] * 2))
    assert (model.training.copies, model.id) == (1300, tc.train(frame).id)


def test_a_resampled_class_is_taken_once_among_real_repeats():
    frame = risks(6000).drop(columns="luck").round()
    frame["region"] = np.random.default_rng(1).integers(0, 4, 6000)
    bad = frame[frame["y"] == "bad"]
    model = tc.train(pd.concat([frame, bad.sample(4000, replace=True, random_state=0)]), "y")
    assert tc.train(frame, "y").training.copies == 0
    assert model.average == pytest.approx(len(bad) / 6000, rel=0.06)


def visits(seed):
    random = np.random.default_rng(seed)
    patients = pd.DataFrame(random.normal(size=(300, 3)), columns=["age", "height", "score"])
    patients["y"] = patients["score"] + random.normal(size=300) > 0
    frame = patients.loc[patients.index.repeat(6)].reset_index(names="patient_id")
    return frame.assign(pulse=random.normal(size=1800), y=frame.pop("y"))


@in_memory_and_duckdb
@pytest.mark.parametrize("name", ["patient_id", "who"])
def test_the_rows_of_one_group_are_held_out_together(name, train):
    frame = visits(0).rename(columns={"patient_id": name})
    model = train(frame, "y", group="who" if name == "who" else None)
    new = pd.concat(map(visits, range(1, 9)))
    assert (model.training.validation.group, model.n_leaves < 25) == (name, True)
    assert model.training.accuracy == pytest.approx(accuracy(model, new), abs=0.06)


@pytest.mark.parametrize("options", [{}, {"trees": 4}])
def test_an_outcome_that_is_chance_for_each_group_seldom_gives_a_split(options):
    outcomes = np.random.default_rng(0).integers(0, 2, (20, 300)).repeat(6, axis=1)
    models = [tc.train(visits(at).assign(y=y), "y", **options) for at, y in enumerate(outcomes)]
    assert sum(model.n_leaves > 1 for model in models) <= 2


@in_memory_and_duckdb
@pytest.mark.parametrize("group", [None, "customer"])
def test_with_a_time_the_scores_are_those_of_the_latest_fifth(group, train):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"day": np.arange(2000) // 2, "x": random.random(2000)})
    frame = frame.assign(customer=frame["day"] // 2, y=(frame["x"] > 0.5) ^ (frame["day"] >= 800))
    model = train(frame, time="day", group=group, ignore=[] if group else ["customer"])
    validation = model.training.validation
    assert (validation.method, validation.rows) == ("time", 400)
    assert validation.scores["accuracy"] < 0.02
    assert sum(model.class_counts) == 2000
    assert "on the latest 400 rows" in summary(model, None, [])


@in_memory_and_duckdb
@pytest.mark.parametrize("option", ["time", "group"])
def test_a_time_or_group_that_never_differs_is_refused(option, train):
    with pytest.raises(tc.TreecompileError, match=f'same "one".*--{option}'):
        train(risks(200).assign(one=1), "y", **{option: "one"})


def test_the_stated_auc_log_loss_and_bands_are_those_of_new_rows():
    model, new = tc.train(risks(20_000)), risks(100_000, seed=1)
    stated, validation = model.predict_proba(new)["bad"], model.training.validation
    assert validation.scores["auc"] == pytest.approx(
        roc_auc_score(new["y"] == "bad", stated), abs=0.015
    )
    assert validation.scores["log_loss"] == pytest.approx(
        log_loss(new["y"] == "bad", stated), abs=0.01
    )
    assert sum(band.rows for band in validation.bands) == 20_000
    assert all(band.observed == pytest.approx(band.stated, abs=0.03) for band in validation.bands)


@in_memory_and_duckdb
def test_a_teaching_table_gets_the_tree_that_fits_it(train):
    frame = pd.read_csv(EXAMPLES / "restaurant.csv")
    model = train(frame)
    assert (accuracy(model, frame), model.training.accuracy) == (1, None)
    assert "12 rows are too few to validate" in summary(model, None, [])


@pytest.mark.parametrize("options", [{}, {"trees": 3}])
def test_a_column_that_gives_the_target_away_is_named(options):
    frame = risks(2000)
    frame.insert(0, "written_off", np.where(frame["y"] == "bad", 1 + frame["income"], 0))
    assert "written_off alone gives the target away" in summary(
        tc.train(frame, **options), None, []
    )
    assert not tc.train(frame, ignore=["written_off"], **options).training.leaks


@pytest.mark.parametrize(
    ("table", "target", "score", "least", "most_leaves"),
    [
        ("penguins", "species", "accuracy", 0.94, 10),
        ("penguins", "body_mass_g", "r2", 0.82, 20),
        ("loans", "status", "auc", 0.77, 45),
    ],
)
def test_the_example_tables_keep_their_scores(table, target, score, least, most_leaves):
    frame = pd.read_csv(EXAMPLES / f"{table}.csv").dropna(subset=[target])
    folds, scores = np.random.default_rng(0).permutation(len(frame)) % 5, []
    for fold in range(5):
        model, test = tc.train(frame[folds != fold], target), frame[folds == fold]
        assert model.n_leaves <= most_leaves
        if score == "r2":
            scores.append(
                1 - ((model.predict(test) - test[target]) ** 2).mean() / test[target].var()
            )
        elif score == "auc":
            scores.append(roc_auc_score(test[target] == "bad", model.predict_proba(test)["bad"]))
        else:
            scores.append(accuracy(model, test))
    assert np.mean(scores) >= least
