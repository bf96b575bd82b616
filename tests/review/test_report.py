import os
import shutil

import pytest
from hypothesis import given, settings
from playwright.sync_api import Error, sync_playwright

from tests.model.trees import ROWS, chain, loans, models, one_split, walk
from treecompile.review.report import to_html


@pytest.fixture(scope="module")
def show_report():
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            missing("Chromium is not installed")
        faults = []

        def show(model, width=1200):
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("pageerror", faults.append)
            page.on("request", faults.append)
            page.set_content(to_html(model))
            return page

        yield show
        assert not faults


def lit(page):
    return page.locator(".lit").evaluate_all("found => found.map(element => element.id)")


def test_typing_a_row_lights_its_path_and_rule(show_report):
    page = show_report(loans())
    page.get_by_label("home").fill("Rent")
    page.get_by_label("age").fill("45")
    assert lit(page) == ["node-0", "node-1", "node-3", "node-6", "rule-2"]
    assert page.inner_text("#answer").startswith("Rule 2: bad")
    page.get_by_label("age").fill("4,5")
    assert lit(page) == []
    assert "age needs a number" in page.inner_text("#answer")


@settings(max_examples=6)
@given(model=models(most_splits=20).filter(lambda model: model.n_leaves > 5))
def test_the_form_gives_the_trees_own_answers(show_report, model):
    page, rows = show_report(model), ROWS[::5]
    answers = page.evaluate(
        """rows => rows.map(row => {
          for (const label of document.querySelectorAll("label")) {
            label.control.value = String(row[label.firstChild.textContent] ?? "");
          }
          document.forms[0].dispatchEvent(new Event("input"));
          return document.querySelector("tr.lit").id;
        })""",
        rows,
    )
    assert answers == [f"rule-{walk(model, row).rule}" for row in rows]


def test_the_tree_folds_and_the_rules_are_searched(show_report):
    page = show_report(loans())
    page.click("#node-1 button")
    assert page.locator(".node:visible").count() == 3
    page.click("#unfold")
    assert page.locator(".node:visible").count() == 7
    page.fill("#search", "GOOD age")
    assert page.locator("tbody tr:visible").get_attribute("id") == "rule-3"


def test_a_large_tree_starts_folded_opens_along_a_path_and_fits_a_phone(show_report):
    page = show_report(chain(499), width=360)
    assert page.locator(".node:visible").count() <= 41
    page.get_by_label("age").fill("498")
    assert page.locator("#node-997.lit").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_users_text_stays_text_in_the_page(show_report):
    hostile = "</script><!--<img src=x onerror=alert(1)>\"'"
    page = show_report(one_split(hostile, hostile, (hostile, "ok"), hostile))
    page.locator("form input").fill(hostile)
    assert page.inner_text("#answer").startswith(f"Rule 1: {hostile}")
    assert page.inner_text("h1") == f"Rules for {hostile}"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
