import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.learn.tables import accuracy, loans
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
