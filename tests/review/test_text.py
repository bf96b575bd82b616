import re
from functools import partial

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

import treecompile as tc
from tests.model.trees import chain, loans, one_split, prices, scorecard
from treecompile.model.tree import GroupSplit, Leaf, Tree
from treecompile.review.picture import to_dot
from treecompile.review.rule_list import to_markdown


def test_show_gives_counts_entropy_and_gain():
    lines = tc.show(loans()).splitlines()
    # By hand: H(85, 115) = 0.9837, H(75, 25) = 0.8113 and H(10, 90) = 0.4690.
    assert lines[0] == (
        "all rows  [bad 85, good 115]  entropy 0.9837; "
        "split on home: average entropy 0.6401, gain 0.3436"
    )
    assert (
        lines[3]
        == "│  │  ├─ age <= 30 → bad  (rule 1)  100% bad, 2.4x the average  "
        + "[bad 40]  entropy 0.0000"
    )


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
        "Rule 2: bad  (75% bad, 1.8x the average; 30 of 40 rows)\n"
        '  home is "rent"\n  and 30 < age <= 45 (or missing)',
        "Rule 4: good  (10% bad, 0.24x the average; 10 of 100 rows)\n"
        '  home is not "rent" (or is missing)',
    ]


def test_text_cannot_drive_a_terminal():
    model = one_split("a\x1b[2J", "b\x9b2J", ("c\x1b[2J", "d\ne"))
    assert (tc.show(model) + tc.show(model, rules=True)).replace("\n", "").isprintable()


def test_users_text_stays_text_in_markdown():
    hostile = "`<script>*a*[b](c)|``"
    page = MarkdownIt().render(
        to_markdown(one_split(hostile, hostile, (hostile, "x\n# y"), hostile))
    )
    assert page.count("`&lt;script&gt;*a*[b](c)|``") == 8
    assert not any(tag in page for tag in ("<script", "<em", "<a "))
    assert page.count("<h1") == 1


def test_a_regression_shows_its_numbers_and_runs_of_ordered_levels():
    assert tc.show(prices()).splitlines()[1:3] == [
        "├─ grade is A to B, missing or anything else → 100.5  (rule 1)  [60 rows, spread 10]",
        "└─ grade is C to E  [40 rows, mean 187.50]; split on age",
    ]
    assert "Rule 2: 150  (10 rows, spread 20)\n  grade is C to E\n" in tc.show(prices(), rules=True)
    explained = prices().explain({"grade": "D", "age": 50})
    assert explained == "Rule 3: 200.0, because grade is C to E and age is over 30"


@pytest.mark.parametrize("write", [tc.show, partial(tc.show, rules=True), to_markdown, to_dot])
def test_a_scorecard_shows_its_start_its_cutoff_and_every_rule_by_tree(write):
    text = write(scorecard()).lower()
    assert "starts at -100" in text and "from +0 up the label is bad" in text
    assert re.findall(r"rule (\d\.\d)", text) == ["1.1", "1.2", "2.1", "2.2"]
    assert re.findall(r"[+-]\d\d\b", text) == ["+40", "-20", "+90", "-10"]


def test_a_scorecard_explains_with_the_largest_effect_first():
    assert scorecard().explain({"home": "rent", "age": 25}) == (
        'bad, because of rule 2.1 (+90): age <= 30; rule 1.1 (+40): home is "rent"'
    )
    assert (
        scorecard()
        .explain({"home": "own", "age": 50})
        .startswith("good, because of rule 1.2 (-20)")
    )


def test_an_event_that_is_a_number_is_named_with_its_column():
    assert "75% default=1," in tc.show(one_split("home", "rent", (1, 0), "default"), rules=True)
