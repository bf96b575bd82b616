"""The SQL on tables as users have them. Expected answers are worked out by hand."""

import csv
from decimal import Decimal

import pandas as pd
import pytest

import treecompile as tc
from tests.emit import models
from tests.engines import ENGINES, engine
from treecompile.columns.schema import Column
from treecompile.model.tree import Leaf

pytestmark = pytest.mark.parametrize("name", ENGINES)
NAN = float("nan")
NO, YES = Leaf(1, 0, (1, 0)), Leaf(2, 1, (0, 1))

LOOSE_TEXT = {
    "sqlite": ["TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"],
    "duckdb": ["VARCHAR COLLATE NOCASE.NOACCENT", "ENUM('á', 'a', 'A', 'Á', 'á ', '')"],
    "postgres": ["text COLLATE loose"],
    "mariadb": ["VARCHAR(9) CHARACTER SET latin1"],
    "mysql": ["VARCHAR(9) CHARACTER SET latin1"],
    "spark": ["STRING COLLATE UNICODE_CI_AI"],
    "clickhouse": ["LowCardinality(Nullable(String))"],
}


def typed(name, kind):
    if name == "clickhouse":
        return f"Nullable({kind})"
    return "REAL" if kind == "FLOAT" and name == "postgres" else kind


def one_split(column, split):
    return models.model_of([column], [models.tree_of(split)])


def cut(threshold, missing=1):
    """`yes` up to the threshold."""
    return one_split(Column("x", "number"), models.at_most("x", threshold, YES, NO, 1 - missing))


def labels(name, model, table="t1"):
    rows = engine(name).execute(tc.to_sql(model, engine(name).dialect, table=table))
    return [row[-1] for row in sorted(rows, key=lambda row: int(row[0]))]


def answers(name, model, cells, kind):
    """For each cell of a column `x` of this type, whether the label is `yes`."""
    frame = pd.DataFrame({"id": range(len(cells)), "x": pd.Series(cells, dtype=object)})
    engine(name).load("t1", frame, {"x": kind})
    return [label == "yes" for label in labels(name, model)]


def test_text_matches_exactly_whatever_the_collation(name):
    if name == "postgres":
        engine(name).execute(
            "CREATE COLLATION IF NOT EXISTS loose "
            "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    split = models.among("x", [(["á"], YES), ([], NO)], missing=0, other=1)
    model = one_split(Column("x", "text", ("á",)), split)
    for kind in [engine(name).types[3], *LOOSE_TEXT[name]]:
        found = answers(name, model, ["á", "a", "A", "Á", "á ", "", None], kind)
        assert found == [True, False, False, False, False, True, True], kind


@pytest.mark.parametrize("takes_missing", [True, False])
def test_null_and_nan_take_the_same_branch(name, takes_missing):
    found = answers(name, cut(1.5, takes_missing), [1.0, 2.0, None, NAN], engine(name).types[1])
    assert found == [True, False, takes_missing, takes_missing]


def test_float4_double_and_decimal_columns_agree(name):
    for kind in (typed(name, "FLOAT"), engine(name).types[1], typed(name, "DECIMAL(9, 1)")):
        cells = [Decimal("42.2"), Decimal("42.3"), None]
        if name == "sqlite" or "DECIMAL" not in kind:
            cells = [cell and float(cell) for cell in cells]
        assert answers(name, cut(42.25), cells, kind) == [True, False, True], kind


def test_a_float4_is_compared_as_the_double_that_it_equals(name):
    # SQLite has no float4. Elsewhere 0.1 is stored as 0.10000000149.
    assert answers(name, cut(0.1), [0.1], typed(name, "FLOAT")) == [name == "sqlite"]


def test_64_bit_integers_compare_exactly(name):
    cells = [2**53, 2**53 + 1, -(2**63), 2**63 - 1]
    expected = [True, False, True, False]
    assert answers(name, cut(2.0**53), cells, engine(name).types[0]) == expected
    assert answers(name, cut(0.25), cells, engine(name).types[0]) == [False, False, True, False]


def test_booleans(name):
    split = models.among("x", [([True], NO), ([False], YES)])
    model = one_split(Column("x", "boolean"), split)
    assert answers(name, model, [True, False, None], engine(name).types[2]) == [False, True, False]


def test_integer_codes_match_a_column_that_was_learnt_as_text(name):
    split = models.among("x", [(["1234"], YES), (["1.4"], NO)], missing=1, other=1)
    model = one_split(Column("x", "text", ("1.4", "1234")), split)
    assert answers(name, model, [1234, 1, None], engine(name).types[0]) == [True, False, False]


def test_a_misspelt_column_is_an_error(name):
    engine(name).load("t1", pd.DataFrame({"id": [0], "z": [1.0]}))
    bare = tc.to_sql(cut(1.5), engine(name).dialect, expression=True)
    for query in (tc.to_sql(cut(1.5), engine(name).dialect), f"SELECT {bare} FROM t1"):
        with pytest.raises(Exception, match=r"(?i)column|identifier"):
            engine(name).execute(query)


def test_a_table_may_be_in_a_schema(name):
    schema = "main" if name == "sqlite" else "sales"
    if name != "sqlite":
        noun = "DATABASE" if name == "clickhouse" else "SCHEMA"
        engine(name).execute(f"CREATE {noun} IF NOT EXISTS {schema}")
    engine(name).load(f"{schema}.new_loans", pd.DataFrame({"id": [0, 1], "x": [1.0, 2.0]}))
    assert labels(name, cut(1.5), f"{schema}.new_loans") == ["yes", "no"]


def import_csv(name, path):
    """As each engine's own tool does it, into a table called `imported`."""
    server = engine(name)
    columns = "id int, {0}Records{0} text, {0}Income{0} {1}, {0}Home{0} text, {0}Member{0} {2}"
    server.execute("DROP TABLE IF EXISTS imported")
    if name == "sqlite":
        # The shell's .import makes every column TEXT, and stores an empty cell as ''.
        header, *rows = csv.reader(path.read_text().splitlines())
        server.load("imported", pd.DataFrame(rows, columns=header))
    elif name == "duckdb":
        server.execute(f"CREATE TABLE imported AS FROM '{path}'")
    elif name == "postgres":
        server.execute(
            f"CREATE TABLE imported ({columns.format(server.mark, 'float8', 'boolean')})"
        )
        statement = "COPY imported FROM STDIN (FORMAT csv, HEADER)"
        with (
            server.driver.connect(server.owner_url) as owner,
            owner.cursor().copy(statement) as copy,
        ):
            copy.write(path.read_bytes())
    elif name == "spark":
        frame = server.source.read.csv(str(path), header=True, inferSchema=True)
        frame.createOrReplaceTempView("imported")
    elif name == "clickhouse":
        server.execute(f"CREATE TABLE imported ENGINE = Memory AS SELECT * FROM file('{path}')")
    else:
        server.execute(f"CREATE TABLE imported ({columns.format(server.mark, 'double', 'text')})")
        server.execute(
            f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE imported FIELDS TERMINATED BY ',' "
            "IGNORE 1 LINES (id, Records, @income, Home, `Member`) SET Income = NULLIF(@income, '')"
        )


def test_a_table_from_the_engines_own_csv_import(name, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(
        "id,Records,Income,Home,Member\n"
        "0,yes,99.5,owner,false\n1,yes,1000,rent,true\n2,yes,,rent,true\n"
        "3,no,1,rent,false\n4,no,1,owner,true\n5,,1,,false\n6,no,1,owner,\n"
    )
    import_csv(name, path)
    expected = ["bad", "good", "good", "bad", "bad", "good", "good"]
    assert labels(name, models.loans(), "imported") == expected
    tc.save(models.loans(), tmp_path / "q.sql", dialect=engine(name).dialect, table="imported")
    report = tc.verify(models.loans(), tmp_path / "q.sql", data=engine(name).source)
    assert report and report.data_rows == 7, str(report)


def test_a_tree_too_deep_to_nest_still_runs_as_a_bare_expression(name):
    model = models.chain(30)
    frame = pd.DataFrame({f"x{at}": [0.0, 12.0, 99.0] for at in range(7)})
    engine(name).load("t1", frame)
    rule = tc.to_sql(model, engine(name).dialect, expression=True, rule=True)
    # The chain's last leaf is rule 1, and the leaf at level n is rule 31 - n.
    assert sorted(engine(name).execute(f"SELECT {rule} FROM t1")) == [(1,), (19,), (31,)]


def test_unusual_types_of_text_give_the_right_answer_or_an_error(name):
    kinds = {
        "mysql": ["VARBINARY(9)", "ENUM('no', 'yes', '20', '10')"],
        "duckdb": ["ENUM('no', 'yes', '20', '10')"],
    }
    split = models.among("x", [(["no"], NO), (["yes"], YES)], missing=1, other=1)
    words = one_split(Column("x", "text", ("no", "yes")), split)
    for kind in kinds.get(engine(name).dialect, [engine(name).types[3]]):
        assert answers(name, words, ["yes", "no"], kind) == [True, False], kind
        try:
            found = answers(name, cut(15.5), ["10", "20"], kind)
        except Exception as error:
            assert "x" in str(error)
        else:
            assert found == [True, False], kind
