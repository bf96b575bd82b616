from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import treecompile as tc
from tests.emit import models
from tests.emit.targets import SAMPLES, TARGETS, imported, verified, write
from tests.engines import engine, require_module
from treecompile.columns.schema import Column
from treecompile.importers.foreign import averaged

# MariaDB runs the same SQL as MySQL, and Spark is slow to plan, so these two skip near repeats.
NEAR_REPEATS = (
    "integer labels",
    "forest",
    "mean of numbers",
    "scorecard",
    "lone leaf",
    "huge scores",
)
CASES = [
    (t, s) for t in TARGETS for s in SAMPLES if t not in ("mysql", "spark") or s not in NEAR_REPEATS
]


@pytest.mark.parametrize(("target", "sample"), CASES)
def test_every_kind_of_model_answers_as_the_interpreter_does(target, sample, tmp_path):
    model = SAMPLES[sample]()
    report = verified(model, target, tmp_path, proba=bool(model.classes))
    assert ({"label", "probabilities"} if model.classes else {"number"}) <= set(report.compared)


@pytest.mark.parametrize("target", TARGETS)
def test_a_thousand_stumps_run_although_engines_refuse_so_long_a_sum(target, tmp_path):
    assert verified(models.stumps(1000), target, tmp_path).rules_covered == 2000


@pytest.mark.parametrize("target", TARGETS)
def test_a_scikit_learn_tree_keeps_its_float32_comparison(target, tmp_path):
    trees = require_module("sklearn.tree")
    fitted = trees.DecisionTreeClassifier().fit(pd.DataFrame({"x": [0.1, 0.2]}), ["A", "B"])
    model, rows = tc.from_model(fitted), pd.DataFrame({"x": [0.15]})
    assert list(model.predict(rows)) == list(fitted.predict(rows)) == ["B"]
    assert verified(model, target, tmp_path, data=rows, table="t1").data_rows == 1


@pytest.mark.parametrize("target", ["py", "mjs", "c", "java", "sqlite"])
def test_the_header_tells_of_balancing_and_of_nothing_incidental(target, tmp_path):
    plain = models.loans()
    text = write(plain, target, tmp_path, table="t1").read_text()
    elsewhere = replace(plain, training=replace(plain.training, table="other", accuracy=0.5))
    assert write(elsewhere, target, tmp_path, table="t1").read_text() == text
    assert "--balance" not in text
    assert "--balance" in write(models.loans(balanced=True), target, tmp_path).read_text()


ANY_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=8)
TEXT = ANY_TEXT | st.text("'\"`\\{}$%?*/-#u\n\r ;aA", min_size=1, max_size=8)


@settings(max_examples=12)
@given(
    names=st.lists(TEXT, min_size=2, max_size=2, unique_by=str.casefold),
    values=st.lists(TEXT, min_size=3, max_size=3, unique=True),
    threshold=st.floats(-1e200, 1e200).filter(lambda number: not 0 < abs(number) < 1e-200),
)
def test_any_text_stays_text(names, values, threshold, tmp_path_factory):
    import black

    leaves, classes = models.counting_leaves(3), tuple(sorted(values))
    below = models.at_most(names[1], threshold, next(leaves), next(leaves), missing=0)
    root = models.among(names[0], [(values[:1], below), (values[1:], next(leaves))], 0, 1)
    columns = [Column(names[0], "text", classes), Column(names[1], "number")]
    model = models.model_of(columns, [models.tree_of(root)], classes)
    for target in ("py", "mjs", "c", "sqlite", "duckdb"):
        verified(model, target, tmp_path_factory.mktemp("text"), proba=True)
    source = tc.to_python(model)
    assert black.format_str(source, mode=black.Mode()) == source


@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32), textbook=st.booleans(), name=st.sampled_from(models.AWKWARD_NAMES)
)
def test_a_learnt_tree_gives_its_own_answers_on_new_rows(seed, textbook, name, tmp_path_factory):
    rng = np.random.default_rng(seed)

    def table(values):
        frame = pd.DataFrame({name: rng.choice(values, 60), "size": rng.integers(0, 40, 60) / 10})
        return frame.mask(rng.random(frame.shape) < 0.15)

    old, new = table(models.AWKWARD_VALUES[:6]), table(models.AWKWARD_VALUES[:9])
    old["y"] = rng.choice(["p", "q", "r"], len(old))
    model = tc.train(old, target="y", textbook=textbook, prune=False)
    expected = list(model.predict(new))
    code = imported(model, tmp_path_factory.mktemp("learnt"))
    assert [code["predict"](row) for row in new.to_dict("records")] == expected
    for dialect in ("sqlite", "duckdb"):
        engine(dialect).load("fresh", new)
        rows = engine(dialect).execute(tc.to_sql(model, dialect, table="fresh"))
        assert [row[-1] for row in rows] == expected


@pytest.mark.parametrize("target", ["py", "mjs", "c", "java", "sqlite"])
def test_a_renamed_column_is_verified_and_the_file_keeps_the_models_id(target, tmp_path):
    model, rename = models.loans(), {"Income": "Home", "Home": "lives in"}
    old = pd.DataFrame({"Records": ["yes"], "Income": [1.0], "Home": ["rent"], "Member": [True]})
    assert verified(model, target, tmp_path, data=old, rename=rename).data_rows == 1
    text = write(model, target, tmp_path, rename=rename).read_text()
    assert model.id in text and '"Income"' not in text and "lives" in text


@pytest.mark.parametrize(
    ("rename", "cause"),
    [({"Incme": "x"}, "Did you mean"), ({"Income": "Home"}, "of its own"), (["Income"], "OLD=NEW")],
)
def test_a_rename_that_cannot_be_meant_is_refused(rename, cause):
    with pytest.raises(tc.TreecompileError, match=cause):
        tc.to_python(models.loans(), rename=rename)


@pytest.mark.parametrize(
    "write_code", [tc.to_python, tc.to_c, partial(tc.to_sql, dialect="duckdb")]
)
def test_comments_name_a_run_of_ordered_levels_by_its_ends(write_code):
    assert "grade is B2 to D1" in write_code(models.graded())


@pytest.mark.parametrize("target", [t for t in TARGETS if t not in ("mysql", "spark")])
def test_a_forests_means_can_tie_where_its_totals_do_not(target, tmp_path):
    assert 3.8 / 10 == 3.8000000000000003 / 10
    first, rest = models.Leaf(scores=(3.8, 3.8000000000000003)), models.Leaf(scores=(0.0, 0.0))
    trees = [models.tree_of(models.at_most("x", 0, first, first)), *[models.tree_of(rest)] * 9]
    model = models.model_of([Column("x", "number")], trees, ensemble=averaged(2))
    assert list(model.predict({"x": [1.0]})) == ["no"]
    verified(model, target, tmp_path)
