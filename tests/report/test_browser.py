"""Every kind of page in Chromium: on a desktop, on a phone and in print."""

import shutil

import numpy as np
import pytest
from judge_server import serving
from playwright.sync_api import sync_playwright
from scripted_judges import CITE, Judge, guideline, pairs
from spelling import in_terminal, on_page, unreadable

import prefaudit
from prefaudit.studies.plan.choices import CHOICES

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="install Chromium to test the pages")]

MARKUP = "<img src=x onerror=alert(1)>" + "W" * 70
SMALL = {
    "version": 2,
    "name": MARKUP,
    "annotators": [{"name": MARKUP, "size": 12, "position_bias": 1, "workload_sd": 0.3}],
    "protocol": {"budget": 180, "gold": 0.1, "twins": 0.1},
}
SPILLS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
CUT_OFF = "[...document.querySelectorAll('.scroll')].filter(box => box.scrollWidth > box.clientWidth + 1).length"


def trial(folder):
    table, judge = pairs(30, np.random.default_rng(0), cited=0.5), Judge(noise=0.01, position=0.5)
    votes = table.rename(columns={"gold": "winner"}).loc[table.index.repeat(2)].assign(annotator=["ann", "bo"] * 30)
    guidelines = {MARKUP: guideline(MARKUP, CITE), "v2": "Be fair."}
    with serving(lambda model, said: MARKUP + "\n" + judge(said[0]["content"]) * (model != "mute")) as server:
        options = {"votes": votes, "rules": True, "probes": 5, "out": folder}
        return prefaudit.trial(table, guidelines, judges=[MARKUP, "mute"], endpoint=server.url, **options)


def reports(folder):
    yield trial(folder)
    once = {"replicates": 3, "jobs": 1}
    yield prefaudit.audit(prefaudit.simulate(SMALL))
    yield prefaudit.compare(SMALL, SMALL | {"guideline": {"ties": "forbid"}}, test_assumptions=False, **once)
    yield prefaudit.sweep(SMALL, {"protocol.budget": [30, 60]}, **once)
    yield prefaudit.fit(prefaudit.simulate(SMALL).votes, name=MARKUP, jobs=1)
    yield prefaudit.plan(SMALL, keep=[choice for choice in CHOICES if choice != "ties"], jobs=1)


def test_each_page_loads_nothing_runs_nothing_and_fits(rough_fit, rough_plan, tmp_path):
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", events.append)
        page.on("console", lambda message: events.append(message.text))
        for report in reports(tmp_path / "trial"):
            path = tmp_path / report.FILES[0]
            path.write_text(report.to_html(), encoding="utf-8")
            assert unreadable(on_page(path.read_text("utf-8"))) == []
            if hasattr(report, "summary"):
                assert unreadable(in_terminal(report.summary())) == []
            events.clear()
            page.goto(path.as_uri())
            assert [event for event in events if not str(event).startswith("data:")] == [path.as_uri()]
            assert MARKUP[:28] in page.inner_text("main")
            assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt.length > 20)")
            for media, width in (("screen", 1280), ("screen", 360), ("print", 700)):
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate(SPILLS) == 0, (path.name, width)
            # Paper does not scroll.
            assert page.evaluate(CUT_OFF) == 0, path.name


def test_the_first_screen_has_the_first_step_and_a_picture_of_every_flag(quickstart, tmp_path):
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1280, "height": 720})
        page.goto(quickstart.save(tmp_path).as_uri())
        boxes = [each.bounding_box() for each in page.locator("#first, .gauge.flag svg").all()]
        assert len(boxes) == 1 + len(quickstart.flags)
        assert all(box["height"] > 15 and box["y"] + box["height"] < 720 for box in boxes)
        assert not page.locator("#missing li").first.is_visible()
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        page.set_viewport_size({"width": 360, "height": 720})
        assert page.evaluate(SPILLS) == 0
