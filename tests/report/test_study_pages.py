"""The pages other than an audit's report, with names as long as people give."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from spelling import on_page, unreadable

import prefaudit
from prefaudit.readers.io.own_tables import PAGES_FOLDER
from prefaudit.report.strip import Strip
from prefaudit.report.templating import _unbroken_options

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
TOO_WIDE = "[...document.querySelectorAll('html, .scroll')].filter(box => box.scrollWidth > box.clientWidth).length"
SMALL = {"version": 2, "annotators": [{"size": 6, "workload_sd": 0.3}], "protocol": {"budget": 90, "gold": 0.1}}
LONG = "helpfulness-guideline-with-worked-examples-v"


def test_a_strip_is_to_scale_and_keeps_what_lies_beyond_it_in_sight():
    assert Strip.of((10, 50), 20, 30, 25, 0) == (25, 50, 37.5, 0)
    assert Strip.of((1, 1), 1, 1, 9) == (0, 0, 100, None)


def test_an_option_is_kept_on_one_line_and_the_rest_stays_text():
    assert _unbroken_options("<b> --set a\x1b") == '&lt;b&gt; <span class="whole">--set</span> a\\x1b'


@pytest.mark.slow
def test_the_lead_that_is_drawn_is_positive_where_less_is_better():
    report = prefaudit.compare(SMALL, vary={"protocol.budget": [30, 90]}, by="score_error", replicates=3, jobs=1)
    gap = report.result.differences[0].metrics["score_error"]
    (drawn,) = re.findall(r"The lead of \S+ over\. \S+ (\S+)", on_page(report.to_html()))
    assert gap.value < 0
    assert float(drawn) == pytest.approx(-gap.value, abs=0.06)


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="install Chromium to test the pages")
def test_the_picture_is_on_a_phones_first_screen_and_no_table_scrolls(tmp_path):
    votes = prefaudit.simulate(SMALL).votes
    prefaudit.audit(votes, only=["annotators"]).save(tmp_path, annotator_pages=True)
    arms = votes.assign(guideline=[f"{LONG}{number}" for number in np.arange(len(votes)) % 4])
    pages = [next((tmp_path / PAGES_FOLDER).glob("*.html")), prefaudit.compare(arms).save(tmp_path / "logs")]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 390, "height": 800})
        for path in pages:
            assert unreadable(on_page(path.read_text("utf-8"))) == []
            page.goto(path.as_uri())
            assert page.locator("img, svg").first.bounding_box()["y"] < 700
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate(TOO_WIDE) == 0, path.name
