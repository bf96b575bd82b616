import json

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from sklearn import metrics

import treecompile as tc
from tests.model.trees import chain, loans, one_split
from treecompile.files import source
from treecompile.model.tree import GroupSplit, Leaf, Tree
from treecompile.review.rule_list import to_markdown


def test_show_gives_counts_entropy_and_gain():
    lines = tc.show(loans()).splitlines()
    # By hand: H(85, 115) = 0.9837, H(75, 25) = 0.8113 and H(10, 90) = 0.4690.
    assert lines[0] == (
        "all rows  [bad 85, good 115]  entropy 0.9837; "
        "split on home: average entropy 0.6401, gain 0.3436"
    )
    assert lines[3] == "│  │  ├─ age <= 30 → bad  (rule 1)  [bad 40]  entropy 0.0000"


def test_show_leaves_out_values_that_the_path_has_ruled_out():
    first = GroupSplit("home", (("own", "rent"), ()), (1, 2), missing=1, other=1)
    second = GroupSplit("home", (("own",), ()), (3, 4), missing=1, other=1)
    leaves = [Leaf(rule, 0, (1, 1)) for rule in (3, 1, 2)]
    text = tc.show(replace(loans(), trees=(Tree((first, second, *leaves)),)))
    assert 'home is "rent" → bad  (rule 2)' in text
    assert "home is missing or anything else → bad  (rule 3)" in text


def test_branches_are_listed_in_the_order_of_their_rule_numbers():
    split = GroupSplit("home", (("own",), ("rent",)), (1, 2), missing=0, other=0)
    model = replace(loans(), trees=(Tree((split, Leaf(2, 0, (1, 1)), Leaf(1, 1, (1, 2)))),))
    _, first, second = tc.show(model).splitlines()
    assert first.startswith('├─ home is "rent" → good  (rule 1)')
    assert second.startswith('└─ home is "own", missing or anything else → bad  (rule 2)')


def test_show_keeps_the_lines_of_a_deep_tree_short():
    lines = tc.show(chain(2000)).splitlines()
    assert len(lines) == 4001
    assert max(map(len, lines)) < 300


def test_rules_name_a_column_once_and_say_where_missing_values_go():
    assert tc.show(loans(), rules=True).split("\n\n")[2::2] == [
        "Rule 2: bad  (30 of 40 rows, confidence 75.0%)\n"
        '  home is "rent"\n  and 30 < age <= 45 (or missing)',
        'Rule 4: good  (90 of 100 rows, confidence 90.0%)\n  home is not "rent" (or is missing)',
    ]


def test_text_cannot_drive_a_terminal():
    model = one_split("a\x1b[2J", "b\x9b2J", ("c\x1b[2J", "d\ne"))
    assert (tc.show(model) + tc.show(model, rules=True)).replace("\n", "").isprintable()


def test_users_text_stays_text_in_markdown():
    hostile = "`<script>*a*[b](c)|``"
    page = MarkdownIt().render(
        to_markdown(one_split(hostile, hostile, (hostile, "x\n# y"), hostile))
    )
    assert page.count("`&lt;script&gt;*a*[b](c)|``") == 6
    assert not any(tag in page for tag in ("<script", "<em", "<a "))
    assert page.count("<h1") == 1


def test_evaluation_agrees_with_scikit_learn_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 100)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(20, 60, 300)})
    frame["home"] = random.choice(["own", "rent"], 300)
    frame["status"] = true = random.choice(["bad", "good"], 300, p=[0.3, 0.7])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    predicted = np.where((frame.home == "rent") & (frame.age <= 45), "bad", "good")
    result = tc.evaluate(loans(), tmp_path / "rows.csv")
    precision, recall, *_ = metrics.precision_recall_fscore_support(true, predicted)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    assert result.baseline == pytest.approx((true == "good").mean())
    assert result.confusion == metrics.confusion_matrix(true, predicted).tolist()
    assert [score.precision for score in result.classes] == pytest.approx(precision)
    assert [score.recall for score in result.classes] == pytest.approx(recall)
    assert not result.outcomes


def test_evaluation_lists_the_worst_rule_first_and_each_row_of_a_small_table(caplog):
    rows = {
        "age": [20, 40, 40, 50, 50],
        "home": "rent",
        "status": ["BAD", "good", "bad", "odd", ""],
    }
    result = tc.evaluate(loans(), pd.DataFrame(rows))
    scores = [(score.rule, score.accuracy, score.training_accuracy) for score in result.rules]
    assert scores == [(3, 0, 0.75), (2, 0.5, 0.75), (1, 1, 1), (4, None, 0.9)]
    outcomes = json.loads(result.to_json())["outcomes"]
    assert outcomes[3:] == [{"row": 4, "true": "odd", "predicted": "good", "rule": 3}]
    assert "Accuracy 50.0% on 4 rows" in str(result)
    assert 'Left out 1 row with no "status"' in caplog.text


def test_number_labels_are_matched_by_value():
    rows = pd.DataFrame({"home": ["rent", "own", "own"], "status": ["0.0", "1", "NA"]})
    assert tc.evaluate(one_split("home", "rent", (0, 1)), rows).confusion == [[1, 0], [0, 1]]
