"""The same table, saved in the ways that people save tables."""

import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata
import zipfile
from unittest.mock import patch

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.columns.reading import scored, trained
from treecompile import TreecompileError
from treecompile.columns.schema import Column
from treecompile.files import source
from treecompile.files.formats import csv_parser
from treecompile.files.names import MAX_COLUMNS
from treecompile.files.opening import Request, open_source
from treecompile.files.options import ReadOptions

TABLE = {
    "città": ["Zürich", "São Paulo", "Zürich", None],
    "zip": ["01234", "20095", "08001", "20095"],
    "price": [1234.5, 7.25, None, -0.5],
    "member": [True, False, True, False],
    "ok": [1, 0, 0, 1],
}
COLUMNS = [
    Column("città", "text", ("São Paulo", "Zürich")),
    Column("zip", "text", ("01234", "08001", "20095")),
    Column("price", "number"),
    Column("member", "boolean"),
]
CLEAN = """città,zip,price,member,ok
Zürich,01234,1234.5,true,1
São Paulo,20095,7.25,false,0
Zürich,08001,,true,0
,20095,-0.5,false,1
"""
LINES = CLEAN.splitlines(keepends=True)
SEMICOLONS = CLEAN.replace(",", ";")
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ",").replace("1234,5", "1.234,50"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.50"'),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234,5", "1 234,5"),
    "accounting": CLEAN.replace("-0.5", "($0.50)").replace("7.25", "$7.25"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": "".join('"' + x.strip().replace(",", '", "') + '"\n' for x in LINES),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,,\nExported:,2024-03-05,,,\n,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": "".join([*LINES[:2], "\n", ",,,,\n", *LINES[2:], "  \n\n"]),
    "a row of separators": "".join([*LINES[:2], ",,,,\n", *LINES[2:]]),
    "repeated header": "".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "separator after data rows": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "row numbers": "".join(f"{n - 1 if n else ''},{line}" for n, line in enumerate(LINES)),
    "named row numbers": "".join(f"{n or '#'},{line}" for n, line in enumerate(LINES)),
    "booleans in capitals": CLEAN.replace("true", "TRUE").replace("false", "False"),
    "quoted throughout": "".join('"' + x.strip().replace(",", '","') + '"\n' for x in LINES),
    "a separator after some rows": "".join([*LINES[:2], LINES[2][:-1] + ",\n", *LINES[3:]]),
    "marks for missing": CLEAN.replace("08001,,", "08001,N/A,"),
}


def assert_reads_as_the_table(path, **reading):
    found = trained(path, **reading)
    assert found == TABLE
    assert type(found["ok"][0]) is int
    assert scored(path, *COLUMNS, **reading) == {c.name: TABLE[c.name] for c in COLUMNS}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_csv_reads_as_the_clean_one(form, file):
    assert_reads_as_the_table(file(FORMS[form]))


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("title", "Skipped 2 rows above the header"),
        ("empty rows", "Skipped 4 empty rows"),
        ("empty last columns", "2 empty columns"),
        ("decimal commas", 'decimal comma in "price"'),
        ("thousands commas", "thousands separators"),
        ("spaces", "spaces"),
        ("row numbers", "row numbers"),
        ("repeated header", "repeat of the header"),
        ("clean", 'Read "zip" as text'),
    ],
)
def test_whatever_is_tidied_is_said(form, said, file, caplog):
    trained(file(FORMS[form]))
    assert said in caplog.text


@pytest.mark.parametrize(("end", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_and_cut_ones_refused(end, module, file):
    packed = module.compress(CLEAN.encode())
    assert_reads_as_the_table(file(packed, f"rows.csv.{end}"))
    with pytest.raises(TreecompileError, match="Cannot read"):
        trained(file(packed[:-12], f"cut.csv.{end}"))


def test_a_zip_of_one_file_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "rows.zip", "w") as archive:
        archive.writestr("rows.csv", CLEAN)
    assert_reads_as_the_table(tmp_path / "rows.zip")


def test_parquet_and_json_lines_are_read(tmp_path, file):
    pd.DataFrame(TABLE, index=[5, 3, 9, 1]).to_parquet(tmp_path / "rows.parquet")
    assert_reads_as_the_table(tmp_path / "rows.parquet")
    rows = [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]
    del rows[2]["price"]
    rows[3]["città"] = float("nan")
    for row in rows[:2]:
        row["price"] = str(row["price"])
    assert_reads_as_the_table(file("\n".join(map(json.dumps, rows)), "rows.jsonl"))


def test_a_workbook_is_read_from_the_named_sheet_wherever_its_table_starts(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    for row in [["Sales"], [], list(TABLE), *zip(*TABLE.values(), strict=True)]:
        sheet.append([None, *row])
    book.save(tmp_path / "rows.xlsx")
    assert_reads_as_the_table(tmp_path / "rows.xlsx", sheet="data")
    assert_reads_as_the_table(tmp_path / "rows.xlsx", sheet=2)
    assert_reads_as_the_table(tmp_path / "rows.xlsx")
    with pytest.raises(TreecompileError, match='--sheet one of "Sheet", "data"'):
        trained(tmp_path / "rows.xlsx", sheet="other")


def test_a_windows_code_page_is_never_guessed(file):
    path = file(CLEAN.replace("città", "city").encode("cp1252"))
    with pytest.raises(TreecompileError, match=r"line 2.*Zürich,01234.*--encoding cp1252"):
        trained(path)
    assert trained(path, encoding="cp1252")["city"] == TABLE["città"]


def test_a_total_row_is_not_learnt_as_a_class(file):
    assert trained(file("kind,n / a,1 / b,2 / Total,3"), "kind") == {
        "n": [1, 2],
        "kind": ["a", "b"],
    }


def test_short_rows_are_padded_and_reported(file, caplog):
    assert trained(file("y,a,b / u,1,2 / v,3"), "y")["b"] == [2, None]
    assert "too few fields in 1 row, first on line 3" in caplog.text


@pytest.mark.parametrize("target", [None, "go"])
@pytest.mark.parametrize("above", ["Report,2024 /  / ", "Source,CRM / Date,today / , / ", "go / "])
def test_details_as_wide_as_the_table_are_not_its_header(above, target, file):
    found = trained(file(above + "sky,go" + " / sun,yes / rain,no" * 8), target)
    assert found == {"sky": ["sun", "rain"] * 8, "go": ["yes", "no"] * 8}


def test_an_early_empty_row_does_not_make_a_header_of_the_next(file):
    found = trained(file("sky,go / sun,yes /  / fog,no" + " / sun,yes / rain,no" * 8))
    assert found["sky"][:3] == ["sun", "fog", "sun"]
    assert trained(file("sky,go / " + " / sun,yes / rain,no" * 8))["sky"] == ["sun", "rain"] * 8


def test_separator_and_header_row_can_be_named(file):
    path = file("a:b:c / x:1.5:2.5 / u:1:2")
    assert trained(path, separator=":", header_row=2) == {"x": ["u"], "1.5": [1], "2.5": [2]}


MANY = "x,y\n" + "1,a\n2,b\n" * 300


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b,a / 1,2,3", "a.csv", 'line 1, has 2 columns named "a"'),
        ("a,b / 1,2,3 / 4,5,6", "a.csv", "line 2: the row has too many fields"),
        ("a,b / 1,x / 1,2,3 / 4,y", "a.csv", "line 3: the row has too many fields"),
        (MANY + "3,c,d\n", "a.csv", "line 602: the row has too many fields"),
        (MANY + '3,"c\n4,d\n', "a.csv", "line 602: a quote is never closed"),
        (MANY + "Exported on Monday\n", "a.csv", "line 602.*one field"),
        (MANY.encode() + b"3,tr\xe8s\n", "a.csv", "line 602.*très"),
        (MANY + "3,c\0d\n", "a.csv", "line 602.*zero bytes"),
        (MANY.encode("utf-16-le"), "a.csv", "--encoding utf-16-le"),
        ("Sales, by month / n,go / 1,y / 2,n", "a.csv", "both line 1 and line 2.*--header-row"),
        ("x;go / 1,5;y / 2.5;n", "a.csv", 'holds "1,5"'),
        ("1.5,a / 2.5,b / 3.5,a", "a.csv", "looks like data.*--no-header"),
        ("0,1,0 / 1,1,0 / 0,0,1", "a.csv", "looks like data.*--no-header"),
        ("2.5,7.1 / 1.5,9.2 / 3.5,6.3", "a.csv", "looks like data.*--no-header"),
        ("age  home / 31   own / 7    rent", "a.dat", "--separator space"),
        ("% Iris / @RELATION iris / @attribute a {x,y} / @data / x", "a.arff", "an ARFF file"),
        (MANY + '"3,c\n4,d\n', "a.csv", "line 602: a quote is never closed"),
        (",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)), "a.csv", "over the limit"),
        ("a,b / 1,2", "a.parquet", "as Parquet"),
        ("a,b / 1,2", "a.xlsx", "as a workbook"),
        ('{"a": 1} / [1]', "a.jsonl", "line 2"),
    ],
    ids=lambda value: str(value)[-30:].encode("unicode_escape").decode(),
)
def test_a_broken_file_is_refused_with_its_cause(content, name, cause, file):
    with pytest.raises(TreecompileError, match=cause):
        trained(file(content, name))


CELLS = st.text(st.sampled_from("ab,;\"' \n\r\\é"), min_size=1, max_size=5).filter(str.strip)


@settings(max_examples=120)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(["", "Title\n"]))
def test_awkward_cells_come_back_as_they_were_written(tmp_path_factory, rows, title):
    text = io.StringIO()
    csv.writer(text).writerows([("first", "second", "y"), *((*row, 1) for row in rows)])
    path = tmp_path_factory.getbasetemp() / "awkward.csv"
    path.write_bytes((title + text.getvalue()).encode())
    found = trained(path, spelling="exact")
    assert list(zip(found["first"], found["second"], strict=True)) == rows


def test_batches_join_up_without_losing_a_row(file, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 100)
    assert trained(file("Title\n" + MANY)) == {"x": [1, 2] * 300, "y": ["a", "b"] * 300}


def test_error_cells_of_a_workbook_are_missing_and_merged_ones_hold_what_they_show(
    tmp_path, caplog
):
    book = openpyxl.Workbook()
    for row in [["age", "home", "ok"], [1, "own", "y"], ["#DIV/0!", None, "n"], [3, "#REF!", "y"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "rows.xlsx")
    read = trained(tmp_path / "rows.xlsx")
    assert (read["age"], read["home"]) == ([1, None, 3], ["own", "own", None])
    assert "2 error cells as missing, first #DIV/0! in row 3" in caplog.text


def test_a_cell_merged_down_a_column_of_an_opendocument_sheet_fills_its_rows(tmp_path, caplog):
    def cell(text, spans=""):
        opening = f'<table:table-cell office:value-type="string" {spans}>'
        return f"{opening}<text:p>{text}</text:p></table:table-cell>"

    covered = "<table:covered-table-cell/>"
    rows = [
        cell("job") + cell("home") + cell("ok"),
        cell("cook") + cell("own", 'table:number-rows-spanned="2"') + cell("y"),
        cell("smith") + covered + cell("n"),
        cell("unknown", 'table:number-columns-spanned="2"') + covered + cell("y"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "rows.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="rows">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert trained(path)["home"] == ["own", "own", None]
    assert "1 range merged across columns, first in row 4" in caplog.text


def test_an_error_names_its_line_below_a_title_and_empty_rows(file):
    rows = "".join(f"{age},y\n" for age in range(200))
    with pytest.raises(TreecompileError, match="line 206 "):
        trained(file(f"Report\n\nage,ok\n\n,\n{rows}12O,n\n"))


def test_an_empty_line_inside_a_quoted_cell_is_no_empty_row(file, caplog):
    read = trained(file('note,ok\n"a\n\nb",y\n\nc,n\n'), "ok")
    assert read == {"note": ["a\n\nb", "c"], "ok": ["y", "n"]}
    assert caplog.text.count("Skipped 1 empty row.") == 1


def test_a_file_without_a_header_has_numbered_columns(file):
    path = file("\ufeff1.5,a / 2.5,b")
    assert trained(path, no_header=True) == {"x0": [1.5, 2.5], "x1": ["a", "b"]}
    assert scored(path, Column("x0", "number"), no_header=True) == {"x0": [1.5, 2.5]}


def test_columns_lined_up_with_spaces_are_read(file):
    path = file(' age  city       ok /   31  "New York" y  /    7\tRome       n')
    assert trained(path, separator="space") == {
        "age": [31, 7],
        "city": ["New York", "Rome"],
        "ok": ["y", "n"],
    }


@pytest.mark.parametrize("options", [{}, {"target": "Q3"}, {"header_row": 1}], ids=str)
@pytest.mark.parametrize(
    "headings",
    [
        "How old are you?,Where do you live?,Would you come again?",
        'Your age,Your home,Come again? / "{""ImportId"": 1}","{""Id"": 2}","{""Id"": 3}"',
    ],
)
@pytest.mark.parametrize("ages", [["31", "58"], ["young", "old"]])
def test_a_surveys_questions_below_the_header_are_no_data(ages, headings, options, file, caplog):
    rows = f" / {ages[0]},town,yes / {ages[1]},farm,no" * 10
    assert trained(file(f"Q1,Q2,Q3 / {headings}{rows}"), **options)["Q3"] == ["yes", "no"] * 10
    assert "further headings" in caplog.text


def test_a_first_row_of_rare_values_is_data(file):
    assert len(trained(file("sky,go / fog,maybe" + " / sun,yes / rain,no" * 10))["go"]) == 21


def test_between_commas_a_quoted_list_says_nothing_of_another_columns_mark(file):
    path = file('kg,order_ids / 1.250,"1041,977" / 2.375,1042')
    assert scored(path, Column("kg", "number")) == {"kg": [1.25, 2.375]}


def test_a_short_row_is_scored_as_it_was_learnt(file):
    path = file("y,a,b / u,1,2 / v,3 / u,5,6")
    assert scored(path, Column("b", "number"))["b"] == trained(path, "y")["b"] == [2, None, 6]


@settings(max_examples=150, derandomize=True)
@given(
    st.lists(st.lists(CELLS | st.just(""), max_size=3).filter(lambda r: len(r) != 1), max_size=60),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_batches_hold_the_rows_and_lines_that_the_csv_module_finds(tmp_path_factory, rows, end):
    text, expected = io.StringIO(f"a,b,c{end}", newline=""), []
    text.seek(0, io.SEEK_END)
    for row in rows:
        if any(row):
            expected.append([len(text.getvalue().encode().splitlines()) + 1, *row, "", ""][:4])
        csv.writer(text, lineterminator=end, quoting=csv.QUOTE_ALL).writerow(row)
    path = tmp_path_factory.getbasetemp() / "uneven.csv"
    path.write_bytes(text.getvalue().encode())
    options, request = ReadOptions(separator=",", header_row=1), source.Request(streamed=True)
    with (
        patch.object(source, "BATCH_CELLS", 1),
        patch.multiple(csv_parser, _BLOCK_BYTES=30, _BYTES_PER_COLUMN=1),
        patch("treecompile.files.layout.rows.count_headings", return_value=0),
        open_source(path, options, request) as opened,
    ):
        found = [list(row) for frame in opened.frames for row in frame.fillna("").itertuples()]
    assert found == expected


def test_a_row_longer_than_a_block_is_read(file):
    note = "word " * 700_000
    assert trained(
        file(f"{MANY}{note},c\n5,d"), as_given=True, spelling="exact", categorical=["x"]
    )["x"][-3:] == ["2", note, "5"]


@pytest.mark.parametrize("above", ["x,y\n", MANY], ids=["early", "late"])
def test_a_row_past_the_limit_is_refused_with_its_line(above, file):
    with pytest.raises(TreecompileError, match=f"line {above.count(chr(10)) + 1}.*over the limit"):
        trained(file(above.encode() + b"x" * 40_000_000))


def test_a_file_that_turns_ragged_late_is_still_read_in_batches(file, monkeypatch):
    monkeypatch.setattr("treecompile.files.formats.csv_parser._BLOCK_BYTES", 2**13)
    monkeypatch.setattr("treecompile.files.formats.csv_batches.batch_rows", lambda width: 1000)
    path = file("a,b,c\n" + "1,2,3\n" * 5000 + "100000,200000\n" * 50_000)
    with open_source(path, ReadOptions(), Request((), streamed=True)) as source:
        sizes = [len(frame) for frame in source.frames]
    assert sum(sizes) == 55_000
    assert max(sizes) < 25_000
