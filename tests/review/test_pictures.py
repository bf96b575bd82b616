from xml.etree import ElementTree

import pytest

import treecompile as tc
from tests.model.trees import chain, loans, one_split
from treecompile.columns.schema import Column
from treecompile.model.model import Model
from treecompile.model.tree import GroupSplit, Leaf, Tree
from treecompile.review.picture import MOST_ENDS, to_svg


def texts(svg):
    return [(node.text or "").strip() for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_picture_shows_columns_gains_values_and_rules(tmp_path):
    tc.save(loans(), *(tmp_path / f"tree.{end}" for end in ("svg", "png", "dot")))
    shown = set(texts((tmp_path / "tree.svg").read_text()))
    assert {"home", "gain 0.344", '"rent"', "<= 45 or missing", "rule 4", "10 of 100 rows"} <= shown
    assert "10% bad, 0.24x the average" in shown
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "tree.dot").read_text().startswith("digraph")


@pytest.mark.parametrize(
    "text", ["<b>x</b>", "a&amp;b", "&lt;i&gt;", r"\N\G\\", "O'N\"", "]]>-->", "größe"]
)
def test_users_text_stays_text_in_a_picture(text):
    assert texts(to_svg(one_split(text, "v", (text, "~"), text))).count(text) == 4


def test_deep_and_wide_trees_fold_and_account_for_every_rule():
    values = tuple(f"v{n:04}" for n in range(500))
    split = GroupSplit("c", tuple((value,) for value in values), tuple(range(1, 501)), 0, 0)
    leaves = [Leaf(n + 1, n % 2, (n, 1)) for n in range(500)]
    wide = Model("y", (0, 1), (Column("c", "text", values),), (Tree((split, *leaves)),))
    for model in (chain(499), wide):
        shown = texts(to_svg(model))
        drawn = sum(text.startswith("rule ") for text in shown)
        assert drawn <= MOST_ENDS
        assert f"{500 - drawn} more rules" in shown


def test_a_notebook_gets_the_picture():
    assert "rule 4" in texts(loans()._repr_svg_())
