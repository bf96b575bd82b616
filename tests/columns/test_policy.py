"""What training uses, leaves out and refuses: the same in memory, in a database and on disk."""

from hashlib import md5
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.columns.reading import training
from tests.engines import engine
from treecompile import TreecompileError
from treecompile.columns.options import ColumnOptions
from treecompile.columns.policy.choice import Choice
from treecompile.columns.schema import Column
from treecompile.files.options import ReadOptions
from treecompile.indb.files import survey_file
from treecompile.indb.survey import survey_database


class Decided(NamedTuple):
    classes: tuple
    predictors: dict
    left_out: dict
    group: str | None
    weights: list | None
    times: list | None


def in_memory(frame, **options):
    table = training(frame, **options)
    columns = {values.column.name: values.column for values in table.features}
    weights, times = (None if x is None else sorted(x) for x in (table.weights, table.times))
    return Decided(table.classes, columns, table.left_out, table.group, weights, times)


def surveyed(opened):
    with opened as table:
        weights, times = (
            sql and sorted(table.reader.fetch(table.reader.select({"x": sql}))["x"])
            for sql in (table.weight_sql, table.time_sql)
        )
    columns = {column.name: column for column in table.predictors}
    return Decided(table.classes, columns, table.left_out, table.group, weights, times)


@pytest.fixture(params=["memory", "sqlite", "duckdb", "csv on disk"])
def decide(request, tmp_path):
    def in_database(frame, task=None, **options):
        engine(request.param).load("policy", frame)
        choice = Choice.of(ColumnOptions(**options), task=task)
        return surveyed(survey_database(engine(request.param).source, "policy", choice))

    def on_disk(frame, task=None, **options):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        choice = Choice.of(ColumnOptions(**options), task=task)
        return surveyed(survey_file(tmp_path / "rows.csv", choice, ReadOptions()))

    return {"memory": in_memory, "csv on disk": on_disk}.get(request.param, in_database)


def table(rows, **columns):
    return pd.DataFrame({"x": np.arange(rows) % 7 / 2, **columns}).assign(
        y=columns.get("y", np.arange(rows) % 2)
    )


@pytest.mark.parametrize(
    ("values", "task", "n_classes"),
    [
        (np.arange(120) % 30, None, 30),
        (np.arange(120) % 31, None, 0),
        (np.arange(120) % 10 / 4, None, 10),
        (np.arange(120) % 11 / 4, None, 0),
        (np.arange(120) % 3, "regression", 0),
        (np.arange(120), "classification", 120),
    ],
)
def test_a_target_of_many_numbers_is_a_regression(decide, values, task, n_classes):
    assert len(decide(table(120, y=values), task=task).classes) == n_classes


def test_a_target_of_names_or_with_an_infinity_is_refused(decide):
    with pytest.raises(TreecompileError, match="looks like a quantity or an identifier"):
        decide(table(80, y=[f"name {n}" for n in range(80)]))
    with pytest.raises(TreecompileError, match=r'row.*column "y" holds "inf"'):
        decide(table(80, y=[*range(79), np.inf]))


def test_a_number_to_predict_whose_square_would_overflow_is_refused(decide):
    with pytest.raises(TreecompileError, match=r'row.*column "y" holds "-1.797e\+308"'):
        decide(table(80, y=[*range(79), -1.797e308]))


def test_a_number_to_predict_is_read_as_any_column_is():
    prices = [f"${n},250.50" for n in range(1, 41)]
    assert training(table(40, y=prices)).labels[:2].tolist() == [1250.5, 2250.5]
    with pytest.raises(TreecompileError, match=r'row 40 .*"y" holds "ask"'):
        training(table(40, y=[*prices[:39], "ask"]))


@pytest.mark.parametrize("name", ["patient_id", "caseid", "Subject", "loanID", "MRN"])
@pytest.mark.parametrize("form", [int, "P{}".format])
def test_an_identifier_that_repeats_groups_the_rows(decide, name, form, caplog):
    visits = {name: [form(n // 6) for n in range(1800)], "store_id": np.arange(1800) % 12}
    found = decide(table(1800, **visits))
    assert (found.group, found.left_out) == (name, {name: "group"})
    assert "held out together" in caplog.text


@pytest.mark.parametrize("form", ["C-{:04}".format, lambda n: md5(bytes([n])).hexdigest()])
def test_codes_that_repeat_group_the_rows_under_any_name(decide, form):
    assert decide(table(600, who=[form(n // 6) for n in range(600)])).group == "who"


def test_the_row_names_that_r_writes_are_left_out_but_not_a_coordinate(decide):
    frame = table(60, kind=np.arange(60) % 3).rename(columns={"x": "size"})
    frame.insert(0, "X", range(1, 61))
    assert decide(frame).left_out == {"X": "row numbers"}
    assert decide(frame.rename(columns={"size": "Y", "y": "z"})).left_out == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("period", [f"Week {n % 52}" for n in range(300)]),
        ("postcode", [f"N{n % 100}" for n in range(600)]),
        ("diagnosis", [f"{'ABC'[n % 3]}{n % 100}" for n in range(600)]),
        ("temp", np.arange(40)),
        ("setting", np.arange(40)),
        ("year", np.arange(1800, 2020)),
        ("amount_paid", np.arange(600) % 200),
        ("uric_acid", np.arange(600) % 200),
        ("product_id", np.arange(12_000) % 60),
        ("claim_id", np.where(np.arange(600) % 6, np.nan, np.arange(600))),
    ],
)
def test_columns_that_only_resemble_identifiers_are_used(decide, name, values):
    assert decide(table(len(values), **{name: values})).left_out == {}


def test_of_mostly_empty_identifiers_only_their_presence_is_used(decide):
    frame = table(600, referrer=[None if n % 6 else f"r{n}@example.org" for n in range(600)])
    assert decide(frame).predictors["referrer"] == Column("referrer", "text")
    assert training(frame).features[1].data[:7].tolist() == [0, -1, -1, -1, -1, -1, 0]


def test_row_numbers_dates_and_empty_columns_are_left_out(decide):
    frame = table(20, row=range(1, 21), day=["2024-03-05", "2024-03-06"] * 10, gap=np.nan)
    assert decide(frame).left_out == {"row": "row numbers", "day": "dates", "gap": "empty"}


def test_group_time_and_weight_are_no_predictors(decide):
    frame = table(4, shop=list("abab"), day=["1970-01-02", "1970-01-03"] * 2, w=[0, 1.5, 2, 3])
    found = decide(frame, group="shop", time="day", weight="w")
    assert (list(found.predictors), found.group) == (["x"], "shop")
    assert (found.weights, found.times) == ([0, 1.5, 2, 3], [86400, 86400, 172800, 172800])
    with pytest.raises(TreecompileError, match="is the target, so it cannot be the weight"):
        decide(frame, weight="y")


@pytest.mark.parametrize(
    ("role", "values", "cause"),
    [
        ("weight", [1, 2, -3, 4], r'(row 3|"x" is "1").*holds "-3"'),
        ("weight", [1, 2, None, 4], r'(row 3|"x" is "1").*is empty'),
        ("weight", [1, 2, np.inf, 4], 'holds "inf"'),
        ("weight", ["1", "2", "many", "4"], "a weight must be a number"),
        ("weight", [0, 0, 0, 0], "zero in every row"),
        ("time", [1, 2, None, 4], r'(row 3|"x" is "1").*is empty'),
        ("time", ["2024-03-05"] * 3 + ["soon"], 'holds "soon"'),
    ],
)
def test_a_wrong_weight_or_time_is_refused_with_its_row(decide, role, values, cause):
    with pytest.raises(TreecompileError, match=cause):
        decide(table(4, w=values), **{role: "w"})


@pytest.mark.parametrize(
    "days",
    [
        ["25/01/2024", "03/02/2024", "01/03/2024"],
        ["01/25/2024", "02/03/2024", "03/01/2024"],
        ["25 Jan 2024", "3 Feb 2024", "1 Mar 2024"],
        pd.to_datetime(["2024-01-25", "2024-02-03", "2024-03-01"], utc=True),
        pd.to_timedelta([0, 9, 36], "D"),
    ],
)
def test_dates_are_read_in_the_one_way_that_fits_them_all(days):
    assert (np.diff(training(table(3, day=days), time="day").times) / 86400).tolist() == [9, 27]


def test_dates_that_could_start_with_the_day_or_the_month_are_refused():
    with pytest.raises(TreecompileError, match="day or with the month"):
        training(table(2, day=["01/02/2024", "02/01/2024"]), time="day")


def test_group_codes_do_not_depend_on_the_order_of_rows():
    frame = table(4, shop=["b", None, "a", "b"])
    assert training(frame, group="shop").groups.tolist() == [1, -1, 0, 1]
    assert training(frame[::-1], group="shop").groups.tolist() == [1, 0, -1, 1]


@pytest.mark.parametrize(
    ("order", "levels"),
    [
        (["grade"], ("A2", "A10", "B1")),
        (["grade=b1,none, A10,A2"], ("B1", "none", "A10", "A2")),
        ({"grade": ["B1", "A2", "A10"]}, ("B1", "A2", "A10")),
    ],
)
def test_levels_are_ordered_as_listed_or_by_natural_sort(decide, order, levels):
    found = decide(table(6, grade=["A10", "B1", "A2"] * 2), order=order)
    assert found.predictors["grade"] == Column("grade", "text", levels, ordered=True)


@pytest.mark.parametrize(
    "bands",
    [
        ("Under $500", "$500-$999", "$1,000-$9,999", "$10,000+"),
        ("<5", "5", "6-10", "11 to 20", "over 20"),
        ("(-inf, -15]", "(-15, -5]", "(-5, 10]", "(10, inf]"),
    ],
)
def test_bands_are_ordered_by_their_numbers(bands):
    found = in_memory(table(len(bands), band=sorted(bands)), order=["band"])
    assert found.predictors["band"].categories == bands


def test_an_order_must_list_every_level(decide):
    with pytest.raises(TreecompileError, match='holds "C", which its order does not list'):
        decide(table(3, grade=list("ABC")), order=["grade=A,B"])


def test_ordered_categories_keep_their_order_and_their_empty_levels():
    size = pd.Categorical(["large", None, "small"], ["small", "medium", "large"], ordered=True)
    values = training(table(3, size=size)).features[1]
    assert values.column == Column("size", "text", ("small", "medium", "large"), ordered=True)
    assert values.data.tolist() == [2, -1, 0]


@pytest.mark.parametrize("where", ["memory", "sqlite"])
def test_presence_predicts_for_values_never_seen_and_none_is_stored(where, tmp_path):
    frame = table(600, referrer=[None if n % 6 else f"r{n}@example.org" for n in range(600)])
    frame["y"] = frame["referrer"].notna()
    engine("sqlite").load("policy", frame.assign(y=frame["y"].astype(int)))
    in_database = {"data": engine("sqlite").source, "table": "policy"}
    model = tc.train(frame) if where == "memory" else tc.train(**in_database)
    assert model.predict({"referrer": ["someone@else.org", None]}).tolist() == [True, False]
    tc.save(model, tmp_path / "model.json")
    assert "example.org" not in (tmp_path / "model.json").read_text()
    assert "referrer is not missing" in tc.show(model)
    assert not tc.drift(model, frame.assign(referrer=frame["referrer"] + ".uk")).moved


@pytest.mark.parametrize("out_of_core", [False, True])
@pytest.mark.parametrize("order", [[], ["grade"]])
def test_a_base_finds_its_categories_in_another_letter_case(order, out_of_core, tmp_path):
    frame = table(300, grade=[f"Band {n % 5}" for n in range(300)], y=np.arange(300) % 5 // 2)
    base = tc.train(frame, order=order)
    frame.assign(grade=frame["grade"].str.upper()).to_csv(tmp_path / "new.csv", index=False)
    renewed = tc.train(tmp_path / "new.csv", base=base, refresh=True, out_of_core=out_of_core)
    tc.save(renewed, tmp_path / "model.json")
    renewed = tc.load(tmp_path / "model.json")
    assert renewed.predict(tmp_path / "new.csv").tolist() == frame["y"].tolist()
    assert renewed.predict(frame).tolist() == frame["y"].tolist()


def test_a_column_of_which_the_base_knows_no_value_is_named(caplog):
    frame = table(100, sex=["male", "female"] * 50)
    tc.train(frame.assign(sex=["m", "f"] * 50), base=tc.train(frame), refresh=True)
    assert 'The base model knows no value of "sex"' in caplog.text


def test_the_first_column_can_be_ignored_beside_a_number_to_predict(decide):
    frame = table(80, size=np.arange(80) % 5, y=np.arange(80) / 4)
    assert decide(frame, ignore=["x"]).left_out == {"x": "ignored"}


@pytest.mark.parametrize("out_of_core", [False, True])
def test_a_common_word_does_not_make_classes_of_a_price(out_of_core, tmp_path):
    prices = [n % 100 + 0.5 if n % 3 else "withheld" for n in range(300)]
    table(300, y=prices).to_csv(path := tmp_path / "prices.csv", index=False)
    with pytest.raises(TreecompileError, match=r'line 2 .*"y" holds "withheld"'):
        tc.train(path, out_of_core=out_of_core)
    assert tc.train(path, out_of_core=out_of_core, strays="missing").is_regression


@pytest.mark.parametrize("out_of_core", [False, True])
def test_a_blank_is_no_presence_in_training_or_in_scoring(out_of_core, tmp_path):
    frame = table(600, referrer=[" " if n % 6 else f"r{n}@example.org" for n in range(600)])
    frame["y"] = (frame["referrer"] != " ").astype(int)
    frame.to_csv(path := tmp_path / "visits.csv", index=False)
    model = tc.train(path, out_of_core=out_of_core)
    assert model.columns == (Column("referrer", "text", spellings={" ": ""}),)
    assert model.predict(frame).tolist() == model.predict(path).tolist() == frame["y"].tolist()
    path.write_text("x,referrer\n1,   \n2,new\n")
    assert model.predict(path).tolist() == [0, 1]
