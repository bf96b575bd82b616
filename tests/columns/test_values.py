"""How cells become numbers, text, booleans and labels."""

import datetime
import shlex
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

import treecompile as tc
from tests.columns.reading import scored, trained, training
from treecompile import TreecompileError
from treecompile.columns.schema import Column

AGE, MEMBER = Column("age", "number"), Column("member", "boolean")
HOME = Column("home", "text", ("own", "rent"), {"Rent": "rent"})
ZIP = Column("zip", "text", ("01234", "5678"))


def test_na_is_a_category_among_text_and_missing_among_numbers(file):
    assert trained(file("region,tier / NA,gold / EU,plain / ,none")) == {
        "region": ["NA", "EU", None],
        "tier": ["gold", "plain", "none"],
    }
    assert trained(file("age,ok / 31,y / ?,n / N/A,n / 58,y"))["age"] == [31, None, None, 58]


def test_one_stray_among_numbers_is_named_and_never_retypes_the_column(file):
    rows = [f"{'12O' if n == 499 else n % 90},{n % 2}" for n in range(1000)]
    path = file("\n".join(["age,ok", *rows]))
    with pytest.raises(
        TreecompileError, match=r'line 501 \(data row 500\): column "age" holds "12O"'
    ):
        trained(path)
    assert trained(path, categorical=["age"])["age"][498:500] == ["48", "12O"]


def test_numbers_with_a_common_word_are_text_and_the_reader_says_so(file, caplog):
    assert trained(file("seats,ok / 2,y / 4,n / more,y"))["seats"] == ["2", "4", "more"]
    assert 'Read "seats" as text' in caplog.text


@pytest.mark.parametrize("text", ["n;ok / 1,234;y / 5,678;n", "n;ok / 1.234;y / 5.678;n"])
def test_a_mark_that_could_be_either_needs_the_option(text, file):
    with pytest.raises(TreecompileError, match=r"line 2.*--decimal"):
        trained(file(text))
    mark, other = ",." if "," in text else ".,"
    assert trained(file(text), decimal=mark)["n"] == [1.234, 5.678]
    assert trained(file(text), decimal=other)["n"] == [1234, 5678]


def test_another_column_settles_a_doubtful_mark(file):
    assert trained(file("mass\tlength\tok / 3.750\t39,1\ty / 4.100\t40,25\tn"))["mass"] == [
        3750,
        4100,
    ]


def test_a_leading_zero_far_down_the_file_is_kept(file):
    assert trained(file("zip,ok\n" + "1234,y\n" * 70_000 + "0123,n"))["zip"][-2:] == [
        "1234",
        "0123",
    ]


def test_long_codes_keep_every_digit(file):
    codes = ["123456789012345678901", "123456789012345678902"]
    assert trained(file(f"card,ok / {codes[0]},y / {codes[1]},n"))["card"] == codes


def test_spellings_of_one_value_are_merged_and_remembered(file, caplog):
    path = file("sure,ok / Yes,no / yes ,No / YES,no / Yes,fine")
    table = training(path)
    assert table.features[0].column == Column(
        "sure", "text", ("Yes",), {"YES": "Yes", "yes ": "Yes"}
    )
    assert table.classes == ("fine", "no")
    assert "letter case" in caplog.text


def test_one_letter_codes_in_two_cases_need_a_choice(file):
    path = file("code,ok / a,y / A,n / a,y")
    with pytest.raises(TreecompileError, match=r"--spelling merge.*--spelling keep-case"):
        trained(path)
    with pytest.raises(TreecompileError, match="--spelling merge"):
        scored(path, Column("code", "text", ("a", "b")))
    assert trained(path, spelling="merge")["code"] == ["a", "a", "a"]
    assert trained(path, spelling="keep-case")["code"] == ["a", "A", "a"]


@pytest.mark.parametrize(
    "day", ["2024-03-05", "05/03/2024", "5.3.2024", "5 Mar 2024", "2024-03-05T10:00:00Z"]
)
def test_dates_are_left_out_unless_kept(day, file, caplog):
    path = file(f"day,x,ok / {day},1,y / {day},2,n")
    assert list(trained(path)) == ["x", "ok"]
    assert "derive a number" in caplog.text
    assert trained(path, keep=["day"])["day"] == trained(path, as_given=True)["day"] == [day, day]


def test_rows_without_a_target_are_left_out_and_counted(file, caplog):
    found = trained(file("home,ok / own,1 / boat, / rent,0"))
    assert found == {"home": ["own", "rent"], "ok": [1, 0]}
    assert type(found["ok"][0]) is int
    assert 'Left out 1 row with no "ok"' in caplog.text


@pytest.mark.parametrize("title", ["", "Title\n"])
@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], [0.5, 2.0], [False, True], ["no", "yes"]])
def test_labels_keep_their_type(labels, title, file):
    frame = pd.DataFrame({"x": [5, 9], "y": labels})
    for data in (frame, frame.astype({"y": "category"}), file(title + frame.to_csv(index=False))):
        assert repr(trained(data)["y"]) == repr(labels)


def test_an_absent_column_is_named_with_the_likeliest_one(file):
    with pytest.raises(TreecompileError, match=r'no column "stauts".*Did you mean "status"'):
        trained(file("x,status / 1,a"), "stauts")


@pytest.mark.parametrize(
    ("values", "dtypes"),
    [
        ([1, None, 3], ["float32", "float16", "Int8", "Float64", "int64[pyarrow]", object]),
        ([1, None, 3], ["double[pyarrow]", "UInt64", "Sparse[float]"]),
        ([Decimal("1.5"), None, Decimal(3)], [object, pd.ArrowDtype(pyarrow.decimal128(5, 1))]),
        (["b", None, "a"], ["str", "string[python]", "category", object, "large_string[pyarrow]"]),
        ([True, None, False], ["boolean", "bool[pyarrow]", "category", object]),
    ],
)
def test_every_ordinary_dtype_is_read_by_its_values(values, dtypes):
    for dtype in dtypes:
        frame = pd.DataFrame({"x": pd.Series(values, dtype=dtype), "y": [0, 1, 0]})
        assert trained(frame)["x"] == values


def test_polars_and_arrow_tables_are_read():
    columns = {"n": [1, None], "home": ["own", None], "member": [None, True], "y": [0, 1]}
    assert trained(polars.DataFrame(columns)) == trained(pyarrow.table(columns)) == columns
    coded = polars.DataFrame(columns).cast({"home": polars.Categorical})
    assert trained(coded.with_columns(day=datetime.date(2024, 3, 5)), "y") == columns


def test_every_kind_of_missing_is_missing():
    gaps = [None, np.nan, pd.NA, ""]
    frame = pd.DataFrame({"age": [*gaps, 4], "home": [*gaps, "own"], "member": [*gaps, True]})
    assert scored(frame, AGE, HOME, MEMBER) == {
        "age": [None] * 4 + [4],
        "home": [None] * 4 + ["own"],
        "member": [None] * 4 + [True],
    }


def test_numbers_in_a_frame_are_not_copied():
    frame = pd.DataFrame({"x": np.arange(9.0) / 2, 7: np.arange(9) % 2})
    table = training(frame)
    assert np.shares_memory(table.features[0].data, frame["x"].to_numpy())
    assert table.target == "7"


@pytest.mark.parametrize(
    "text",
    [
        "age,home,member,ok / 31,Own,True,1 / ?,own ,,0 / 58,rent,false, / 40,own,TRUE,1",
        ",day,age,ok / 0,2024-01-05,1.5,y / 1,2024-02-05,,n",
    ],
)
def test_a_file_and_its_pandas_frame_read_alike(text, file):
    assert trained(file(text)) == trained(pd.read_csv(file(text)))


def test_scoring_reads_by_the_model_and_reports_new_values(file, caplog):
    path = file("extra,ZIP,Home / 1,1234,RENT / 2,5678,boat / 3,01234,boat")
    assert scored(path, HOME, ZIP) == {
        "home": ["rent", "<new>", "<new>"],
        "zip": ["<new>", "5678", "01234"],
    }
    assert '"home" has a new category in 2 rows: "boat"' in caplog.text


def test_a_frame_is_matched_exactly_and_near_misses_are_reported(caplog):
    assert scored({"home": ["Rent", "RENT"]}, HOME) == {"home": ["rent", "<new>"]}
    assert '"RENT" would be known but for letter case or spaces' in caplog.text


def test_a_column_that_tells_cases_apart_is_not_folded(file):
    column = Column("code", "text", ("A", "a", "b"))
    assert scored(file("code / A / a / B"), column) == {"code": ["A", "a", "<new>"]}


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (AGE, "old"),
        (AGE, datetime.date(2024, 1, 1)),
        (MEMBER, "maybe"),
        (MEMBER, 2),
        (HOME, 1),
        (HOME, True),
        (ZIP, 1234),
    ],
)
def test_a_value_of_the_wrong_type_is_an_error_that_names_the_column(column, value):
    with pytest.raises(TreecompileError, match=f'column "{column.name}" holds'):
        scored({column.name: [value]}, column)


def test_values_that_can_only_mean_one_thing_are_accepted():
    frame = {"age": ["42"], "member": ["False"], "zip": [5678]}
    assert scored(frame, AGE, MEMBER, ZIP) == {"age": [42], "member": [False], "zip": ["5678"]}


@pytest.mark.parametrize(
    "cells",
    [
        [str(9 + n % 4) for n in range(997)] + ["other"] * 3,
        [str(n) for n in range(40)] * 10 + ["some"] * 400,
    ],
)
def test_few_numbers_or_a_common_word_make_text(cells, file):
    assert trained(file("\n".join(["grade,y", *(f"{c},a" for c in cells)])))["grade"] == cells


def with_strays(file):
    rows = [f"{n % 50 * 20},{98000 + n % 70},{n % 40},{n % 50 > 20}" for n in range(400)]
    rows[7], rows[9] = "2100 - 2850,98033-6314,7,False", "180,98009,a few,False"
    return file("\n".join(["area,zip,how many rooms (if any),y", *rows]))


def test_strays_stop_training_only_in_columns_that_the_tree_needs(file, caplog):
    with pytest.raises(TreecompileError, match='"area" holds "2100 - 2850"') as raised:
        tc.train(with_strays(file))
    assert "zip" not in str(raised.value)
    assert tc.train(with_strays(file), ignore=["area", "how many rooms (if any)"])
    assert '"98033-6314" among its numbers. The model does not use' in caplog.text


def test_one_message_names_every_column_with_strays_in_options_that_can_be_pasted(file):
    with pytest.raises(TreecompileError) as raised:
        trained(with_strays(file))
    words = shlex.split(str(raised.value).splitlines()[-1].partition(":")[2])
    assert words[1::2] == ["area", "zip", "how many rooms (if any)"]


def test_strays_can_be_read_as_missing_in_training_and_scoring(file, caplog):
    assert trained(with_strays(file), strays="missing")["area"][6:9] == [120, None, 160]
    assert "Generated code objects" in caplog.text
    assert scored(with_strays(file), Column("area", "number"), strays="missing")["area"][7] is None


def test_an_integer_too_large_for_a_double_is_no_crash():
    frame = pd.DataFrame({"age": pd.Series([10**400, 1], dtype=object), "y": [0, 1]})
    assert trained(frame)["age"] == [str(10**400), "1"]
    assert scored(frame, AGE) == {"age": [np.inf, 1]}
