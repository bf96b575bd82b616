import os
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from playwright.sync_api import Error, sync_playwright

import treecompile as tc
from tests.model.trees import ROWS, chain, loans, models, one_split, prices, scorecard, walk
from tests.review.test_drift import borrowers, trained
from treecompile.review.report import to_html


@pytest.fixture(scope="module")
def show_report(tmp_path_factory):
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            missing("Chromium is not installed")
        faults = []

        def show(model, width=1200, **more):
            path = tmp_path_factory.mktemp("report") / "report.html"
            path.write_text(to_html(model, **more), "utf-8")
            page = browser.new_page(viewport={"width": width, "height": 650})
            page.on("pageerror", faults.append)
            page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r))
            page.goto(path.as_uri())
            return page

        yield show
        assert not faults


def lit(page):
    return page.locator(".lit").evaluate_all("found => found.map(element => element.id)")


def shown_rules(page):
    return page.locator("#rules tbody tr:visible td:first-child").all_inner_texts()


def is_uncovered(page, selector):
    """Whether its first and last lines are in the window, with nothing on top of them."""
    return page.locator(selector).evaluate(
        """found => {
          const { left, top, bottom } = found.getBoundingClientRect();
          return [top + 3, bottom - 3].every(
            y => found.contains(document.elementFromPoint(left + 3, y)));
        }"""
    )


def test_typing_a_row_lights_its_path_and_rule(show_report):
    page = show_report(loans())
    page.get_by_label("home").fill("Rent")
    page.get_by_label("age").fill("45")
    assert lit(page) == ["rule-2", "node-0", "node-1", "node-3", "node-6"]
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
          for (const label of document.querySelectorAll("form label")) {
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
    assert shown_rules(page) == ["3"]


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


@pytest.mark.parametrize(
    "typed", ["no checking", "No checking", "no checking ", "NO\u00a0CHECKING", "none"]
)
def test_the_form_reads_text_as_predict_does_and_flags_a_new_category(show_report, typed, tmp_path):
    model = one_split("account", "no checking")
    (tmp_path / "row.csv").write_text(f"account,n\n{typed},1\n", "utf-8")
    page = show_report(model)
    page.get_by_label("account").fill(typed)
    answer = page.inner_text("#answer")
    assert answer.splitlines()[0].endswith(model.predict(tmp_path / "row.csv").item())
    assert ("new category" in answer) == (typed == "none")


@pytest.mark.parametrize(("value", "written"), [("a  b", '"a  b"'), ("a\nb", '"a\\nb"')])
def test_an_awkward_value_is_shown_and_can_be_chosen_as_it_is(show_report, value, written):
    page = show_report(one_split("note", value))
    assert page.inner_text("#rule-1 div") == f"note is {written}"
    page.get_by_label("note").fill(page.get_attribute("datalist option", "value"))
    assert page.inner_text("#answer").startswith("Rule 1")


def test_a_right_to_left_name_leaves_a_range_in_its_order(show_report):
    frame = pd.DataFrame({"גיל": np.arange(600) % 60})
    page = show_report(tc.train(frame.assign(y=frame["גיל"].between(31, 45))))
    lefts = page.locator("#rules td div", has_text="30 <").evaluate(
        """line => {
          const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT), lefts = [];
          for (const range = new Range(); walker.nextNode(); ) {
            range.selectNode(walker.currentNode);
            lefts.push(range.getBoundingClientRect().left);
          }
          return lefts;
        }"""
    )
    assert len(lefts) == 3 and lefts == sorted(lefts)


def test_rules_are_filtered_by_label_and_found_by_their_exact_number(show_report):
    page = show_report(chain(129))
    for query in ("rule 12", "12"):
        page.fill("#search", query)
        assert shown_rules(page) == ["12"]
    page.fill("#search", "")
    page.select_option("#label", label="bad")
    assert sorted(map(int, shown_rules(page))) == list(range(1, 131, 2))


def test_a_link_shows_its_rule_though_a_search_hid_it_and_back_agrees_with_the_box(show_report):
    page = show_report(chain(129))
    page.get_by_label("age").fill("70")
    for _ in range(2):
        page.fill("#search", "rule 3")
        page.click("#answer a")
        page.wait_for_function("() => !document.getElementById('rule-71').hidden")
        assert is_uncovered(page, "#rule-71 div")
        assert (page.input_value("#search"), len(shown_rules(page))) == ("", 130)
    page.fill("#search", "rule 3")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    assert len(shown_rules(page)) == (1 if page.input_value("#search") else 130)


def test_the_answer_with_every_probability_is_in_view_from_any_field(show_report):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 9, (900, 30))).add_prefix("x")
    labels = random.choice(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 900)
    page = show_report(tc.train(frame.assign(y=labels), prune=False, max_depth=9))
    for field in (page.locator("form input").last, page.locator("form input").first):
        field.fill("3")
        assert is_uncovered(page, "#answer")
        assert page.locator("#answer .chances > span").count() == 26
        assert page.locator("#answer").evaluate("box => box.scrollHeight <= box.clientHeight")


def test_paper_gets_every_branch_and_rule_whole(show_report):
    page = show_report(chain(99), width=700)
    page.fill("#search", "rule 3")
    page.click("#code summary")
    page.emulate_media(media="print")
    assert (page.locator(".node:visible").count(), len(shown_rules(page))) == (199, 100)
    assert page.evaluate(
        """[...document.querySelectorAll("html, .scroll, pre")].every(
          box => box.scrollWidth <= box.clientWidth
            && (box.matches("html") || box.scrollHeight <= box.clientHeight))"""
    )
    assert page.locator("#rule-1").evaluate("row => getComputedStyle(row).breakInside") == "avoid"


def test_a_committee_sees_rates_in_order_with_charts_scores_and_provenance(show_report):
    model = tc.train(borrowers(5000).assign(noise=1.5), "y", max_leaves=6)
    checked = tc.evaluate(model, borrowers(900, seed=1))
    page = show_report(model, checked=("recent.csv", checked))
    cells = page.locator("#rules tbody td:nth-child(4)").all_inner_texts()
    rates = [float(cell.partition("%")[0]) for cell in cells]
    assert rates == sorted(rates, reverse=True) and len(rates) == model.n_leaves
    bands = len(model.training.validation.bands)
    assert (
        page.locator("#lift rect").count() == page.locator("#calibration circle").count() == bands
    )
    text = page.inner_text("body")
    for words in (model.id, "--max-leaves 6", "Score to beat", f"{checked.auc:.3f}", "rule: noise"):
        assert words in text
    assert page.locator("#rules td div", has_text="and ").count()


@pytest.mark.parametrize("make", [scorecard, lambda: trained(4)])
def test_the_form_adds_up_a_scorecard(show_report, make):
    model, row = make(), {"age": 25, "home": "rent", "income": 9000}
    page = show_report(model)
    for column in model.columns:
        page.get_by_label(column.name).fill(str(row[column.name]))
    answer, rows = page.inner_text("#answer"), pd.DataFrame([row])
    assert answer.startswith(model.predict(rows).item())
    assert f"bad {model.predict_proba(rows)['bad'].item():.0%}" in answer
    assert page.locator("#answer a").count() == page.locator("tr.lit").count() == len(model.trees)


def test_the_form_gives_a_regressions_number(show_report):
    page = show_report(prices())
    page.get_by_label("grade").fill("D")
    assert page.inner_text("#answer").strip() == "Rule 3: 200"
