import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.learn.tables import (
    EXAMPLES,
    GRADES,
    accuracy,
    in_memory_and_duckdb,
    loans,
    prices,
    risks,
)
from treecompile.model.rules import rules
from treecompile.review.summary import summary


def numbered(model):
    found = rules(model.trees[0], model.columns)
    return {rule.leaf.rule: (rule.region, model.classes[rule.leaf.label]) for rule in found}


@pytest.mark.parametrize("options", [{}, {"textbook": True, "max_depth": 3}, {"balance": True}])
def test_the_same_rows_give_the_same_code(options):
    frame = loans(1000, noise=0.3)
    old = tc.train(frame, **options)
    assert tc.to_python(tc.train(frame, base=old, **options)) == tc.to_python(old)


def test_a_few_more_rows_keep_every_rule_and_update_its_counts():
    frame = loans(3000, noise=0.3)
    old = tc.train(frame[:2850])
    new = tc.train(frame, base=old)
    assert numbered(new) == numbered(old)
    assert sum(new.trees[0].counts()[0]) == 3000


def test_a_change_in_one_segment_is_followed_and_the_rest_keep_their_numbers(tmp_path):
    old, frame = tc.train(loans(4000)), loans(4000, seed=1)
    segment = (frame["age"] > 70) & (frame["home"] == "own")
    frame.loc[segment, "y"] = "frozen"
    tc.save(old, tmp_path / "old.json")
    new = tc.train(frame, base=tmp_path / "old.json")
    changed = new.predict(frame) != old.predict(frame)
    assert (changed == segment).mean() > 0.998
    was, now = numbered(old), numbered(new)
    kept = was.keys() & now.keys()
    assert len(kept) >= len(was) - 2
    assert all(was[rule] == now[rule] for rule in kept)
    assert min(now.keys() - kept) > max(was)
    assert f"kept {len(kept)} of {len(was)} rules" in summary(new, old, [])
    assert "age" in str(tc.diff(old, new)) and '"own"' in str(tc.diff(old, new))


def test_a_different_world_replaces_the_tree():
    frame = loans(2000, seed=1)
    frame["y"] = np.where(frame["luck"] > 49, "good", "bad")
    new = tc.train(frame, base=tc.train(loans(2000)))
    assert (new.n_leaves, accuracy(new, frame)) == (2, 1)


def test_a_rule_that_no_row_reaches_any_more_is_kept(tmp_path):
    frame = pd.DataFrame({"sky": ["sun", "rain", "snow"] * 30, "y": ["walk", "bus", "ski"] * 30})
    old = tc.train(frame)
    summer = pd.concat(
        [frame[frame["sky"] != "snow"], pd.DataFrame({"sky": ["sun"], "y": ["ski"]})]
    )
    tc.save(tc.train(summer, base=old), tmp_path / "new.json")
    assert accuracy(tc.load(tmp_path / "new.json"), frame) == 1


def test_a_new_spelling_of_an_old_category_keeps_its_branch():
    old = tc.train(
        pd.DataFrame({"sky": ["sun", "sun", "SUN", "rain"] * 30, "y": [1, 1, 1, 0] * 30})
    )
    frame = pd.DataFrame({"sky": ["SUN", "rain", "rain"] * 30, "y": [1, 0, 0] * 30})
    new = tc.train(frame, base=old)
    assert new.predict(pd.DataFrame({"sky": ["sun", "SUN", "rain"]})).tolist() == [1, 1, 0]
    assert numbered(new).keys() == numbered(old).keys()


def test_an_approved_tree_is_not_cut_back_just_for_its_size():
    frame = loans(2000, noise=0.3)
    old = tc.train(frame, prune=False, max_leaves=40)
    assert numbered(tc.train(frame, base=old)) == numbered(old)


def test_limits_apply_to_the_old_splits_too():
    frame = loans(2000)
    old = tc.train(frame)
    assert tc.train(frame, base=old, max_depth=1).n_leaves <= 2
    assert tc.train(frame, base=old, max_leaves=3).n_leaves == 3


def test_a_column_that_is_gone_is_named():
    with pytest.raises(tc.TreecompileError, match="home"):
        tc.train(loans(500).drop(columns="home"), base=tc.train(loans(500)))


@pytest.mark.parametrize(
    "options",
    [{"balance": True}, {"threshold": 0.1, "max_leaves": 4}, {"prune": False, "max_depth": 3}],
    ids=str,
)
def test_the_bases_options_hold_unless_they_are_given_again(options):
    frame = risks(6000)
    old = tc.train(frame[:5800], **options)
    new = tc.train(frame, base=old)
    assert new.n_leaves == old.n_leaves and (new.predict(frame) == old.predict(frame)).mean() > 0.9
    assert new.training.options.items() >= options.items()
    assert set(tc.train(frame, base=old, balance=False, threshold=0.9).predict(frame)) == {"good"}


def test_the_positive_class_is_inherited_when_it_is_no_longer_the_rarer():
    assert tc.train(risks(2000, shift=4), base=tc.train(risks(2000))).event == 0


@pytest.mark.parametrize(
    ("name", "table"),
    [("default", "penguins"), ("balanced", "penguins"), ("textbook", "restaurant")],
)
def test_a_base_of_the_first_format_is_unchanged_by_its_own_rows(name, table):
    old = tc.load(EXAMPLES.parent / "tests" / "model" / "released" / f"{name}.json")
    assert tc.train(EXAMPLES / f"{table}.csv", base=old).id == old.id
    options = tc.train(pd.read_csv(EXAMPLES / f"{table}.csv")[1:], base=old).training.options
    assert (options["labels_only"], options.get("balance", False)) == (True, name == "balanced")


@in_memory_and_duckdb
@pytest.mark.parametrize("table", [risks, prices])
def test_refreshing_keeps_every_split_and_renews_the_leaves(table, train):
    old, frame = tc.train(table(6000)), table(6000, seed=1)
    frame["y"] = frame["y"].sample(frac=1, random_state=0).to_numpy()
    new = train(frame, base=old, refresh=True)
    was, now = ({r.leaf.rule: r.region for r in rules(m.trees[0], m.columns)} for m in (old, new))
    assert was == now and len(was) > 3
    spreads = [np.ptp([leaf.scores[0] for leaf in m.trees[0].leaves()]) for m in (old, new)]
    assert spreads[1] < spreads[0] / 2


def test_a_regression_follows_a_change_in_one_segment_and_keeps_the_other_rules():
    old, frame = tc.train(prices(4000)), prices(4000, seed=1)
    assert {leaf.rule for leaf in tc.train(frame, base=old).trees[0].leaves()} == {1, 2, 3, 4}
    segment = (frame["size"] > 170) & (frame["district"] == "west")
    new = tc.train(frame.assign(y=frame["y"] + 150 * segment), base=old)
    assert (((new.predict(frame) - old.predict(frame)).abs() > 20) == segment).all()
    assert new.n_leaves == 5


def test_show_prints_a_command_that_makes_the_same_file(tmp_path):
    risks(900).rename(columns={"income": "net pay"}).to_csv(tmp_path / "DATA", index=False)
    options = {"order": {"grade": GRADES[::-1]}, "decreasing": ["net pay"], "prune": False}
    model = tc.train(tmp_path / "DATA", max_depth=3, threshold=0.2, cross_validate=True, **options)
    command = shlex.split(tc.show(model).splitlines()[-1])
    subprocess.run([sys.executable, "-m", *command, "-o", "m.json"], cwd=tmp_path, check=True)
    again = tc.load(tmp_path / "m.json")
    assert (again.id, again.training.fingerprint) == (model.id, model.training.fingerprint)
    assert (
        tc.train(risks(900, seed=1)).training.fingerprint
        != tc.train(risks(900)).training.fingerprint
    )


def test_an_inherited_option_that_no_longer_fits_says_where_it_came_from():
    frame = risks(600)
    old = tc.train(
        frame.assign(w=frame["luck"], note=1), "y", weight="w", ignore=["note"], threshold=0.2
    )
    with pytest.raises(tc.TreecompileError, match=r'no column "w".*--reset weight'):
        tc.train(frame, base=old)
    assert "weight" not in tc.train(frame, base=old, reset=["weight"]).training.options
    frame.loc[::3, "y"] = "late"
    with pytest.raises(tc.TreecompileError, match=r"two classes.*--reset threshold"):
        tc.train(frame, base=old, reset=["weight"])
    assert len(tc.train(frame, base=old, reset=["weight", "--threshold"]).classes) == 3
