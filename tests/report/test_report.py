import base64
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import arena
from rich.console import Console

import prefaudit
from prefaudit.audits.catalogue import AUDITS
from prefaudit.audits.core.finding import Finding, IntervalChart, Row
from prefaudit.report import terminal
from prefaudit.stats.metric import Metric
from prefaudit.text import short_names


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def figures(self):
        return [base64.b64decode(attrs["src"].split(",")[1]).decode() for tag, attrs in self.tags if tag == "img"]


def test_the_page_is_self_contained_and_leads_with_what_is_wrong(quickstart):
    page = Page(quickstart.to_html())
    links = [attrs[name] for _, attrs in page.tags for name in ("src", "href") if name in attrs]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert all(attrs["alt"] for tag, attrs in page.tags if tag == "img")
    assert len(page.figures()) >= 5
    landmarks = ["problems found", "Do this first", "What to do", "Planted and found", "How the log was read"]
    assert sorted(landmarks, key=page.text.index) == landmarks
    assert len(re.findall(r"Vote \d+:", page.text.partition("How the log was read")[2])) == 3
    assert "simulated votes" in page.text


def test_users_text_stays_text_and_addresses_stay_private():
    names = ["<script>alert(1)</script>", r"$\frac{$", "\x1b[31mred", "模型"]
    log, scores = arena(0, items=4, n=600, annotators=3, position=1)
    log = log.replace(dict(zip(scores.index, names, strict=True)))
    log["annotator"] = log["annotator"].map({0: "kim@example.org", 1: "192.0.2.7", 2: "<b>judge</b>"})
    report = prefaudit.audit(log)
    html = report.to_html()
    page = Page(html)
    assert "script" not in [tag for tag, _ in page.tags]
    assert names[0] in page.text
    assert "<b>judge</b>" in page.text
    assert "\x1b" not in html
    drawn = "".join(text for figure in page.figures() for text in ElementTree.fromstring(figure).itertext())
    assert names[0] in drawn
    assert names[1] in drawn
    assert not re.search(r"kim@|192\.0\.2", html + drawn + json.dumps(report.to_dict()))


rows = st.fixed_dictionaries(
    {
        "left": st.sampled_from("ABC"),
        "right": st.sampled_from("ABCD"),
        "winner": st.sampled_from(["left", "right", "tie"]),
        "annotator": st.sampled_from([*"uvwxyz", None]),
        "group": st.sampled_from("gh"),
        "prompt": st.sampled_from([*"pq", None]),
        "left_text": st.sampled_from(["", "a", "**bb**"]),
        "right_text": st.sampled_from(["", "a", "ccc"]),
        "left_score": st.sampled_from([0, 1, 500, None]),
        "right_score": st.sampled_from([0, 1]),
        "gold": st.sampled_from([None, None, "left", "tie"]),
        "padded": st.sampled_from([None, None, None, "left", "right"]),
        "subset": st.sampled_from("st"),
        "seconds": st.sampled_from([0, 1, 30, None]),
        "count": st.sampled_from([1, 1, 60]),
    }
)


@given(
    st.lists(rows, min_size=1, max_size=12),
    st.sets(st.sampled_from(["annotator", "prompt", "gold", "padded", "count"])),
)
def test_any_tiny_log_gives_strict_json_with_advice(records, dropped):
    report = prefaudit.audit(pd.DataFrame(records).drop(columns=list(dropped))).to_dict()
    json.dumps(report, allow_nan=False)
    assert report["log"]["votes"] == report["log"]["decisive"] + report["log"]["ties"]
    for finding in report["findings"].values():
        assert finding["summary"]
        assert finding["advice"]
        assert not re.search(r"\b(nan|inf)\b", finding["summary"] + finding["advice"])


def test_row_order_changes_no_result():
    log = prefaudit.simulate("quickstart", overrides={"protocol.budget": 450}).votes
    first, second = (prefaudit.audit(table).findings for table in (log, log.sample(frac=1, random_state=0)))
    for name, finding in first.items():
        assert second[name].verdict == finding.verdict
        for key, metric in finding.metrics.items():
            assert second[name].metrics[key].value == pytest.approx(metric.value, abs=2e-3), (name, key)


def test_a_notebook_shows_the_page():
    assert "Position bias" in prefaudit.audit(arena(0, n=30)[0])._repr_html_()


@pytest.mark.parametrize("pattern", ["x" * 80 + "-{}", "{}-" + "x" * 80, "x" * 80 + "-{}-" + "y" * 80])
def test_long_names_keep_the_part_that_differs(pattern):
    sizes = ["7B", "13B", "70B"]
    shown = short_names(map(pattern.format, sizes), 36)
    assert all(size in name and len(name) <= 36 for size, name in zip(sizes, shown, strict=True))


def test_a_chosen_and_rejected_page_uses_the_files_words_and_shows_ids():
    opening = "\n\nHuman: hi\n\nAssistant: "
    log = pd.DataFrame({"chosen": [opening + "hello"], "rejected": [opening + "go away"]})
    text = Page(prefaudit.audit(log, only=["position"]).to_html()).text
    assert "the chosen response won" in text
    assert "the opening that chosen and rejected share as prompt" in text
    assert "position bias position" in text


def test_annotators_removed_are_whole_numbers(quickstart):
    assert quickstart.outcomes["honest_removed"].shown == "0"


MARKUP = "<i>[red]x[/bold]\x1b[2J"
AS_TEXT = r"<i>[red]x[/bold]\x1b[2J"


def with_own_audit(report, finding):
    audit = replace(AUDITS["position"], id="own", title=f"Odd {MARKUP}", unit="log_odds")
    return replace(report, headings={"own": audit.heading(0.4)}, findings={"own": finding}, thresholds={"own": 0.4})


def test_a_users_audit_stays_text_on_the_page_and_in_the_terminal(quickstart):
    tables = {f"table {MARKUP}": [Row(f"row {MARKUP}", {"n": Metric(f"Label {MARKUP}", "count", 3)}, note=MARKUP)]}
    report = with_own_audit(quickstart, Finding("flag", f"Summary {MARKUP}", "", tables=tables))
    page, console = Page(report.to_html()), Console(width=200, color_system=None)
    with console.capture() as shown:
        console.print(terminal.summary(report))
    assert "i" not in [tag for tag, _ in page.tags]
    assert "\x1b" not in page.text + shown.get()
    assert all(f"{start} {AS_TEXT}" in page.text for start in ("Odd", "Summary", "row", "Label"))
    assert "Table <i>[red]" in page.text
    assert all(f"{start} {AS_TEXT}" in shown.get() for start in ("1 problem found: odd", "own: Summary"))
    assert "What to do" not in page.text


@pytest.mark.parametrize(
    ("verdict", "evidence"),
    [
        ("flag", {}),
        ("clear", {"metrics": {"n": Metric("Oddities", "count", 3)}}),
        ("clear", {"charts": [IntervalChart("Oddities", "", [("a", Metric("", "count", 3, 2, 4))])]}),
    ],
)
def test_a_finding_without_a_method_shows_its_evidence_and_threshold(quickstart, verdict, evidence):
    page = Page(with_own_audit(quickstart, Finding(verdict, "Seen.", "", **evidence)).to_html())
    assert "The threshold is 0.4 log-odds." in page.text
    assert ("Oddities" in page.text) == bool(evidence)
    assert ("a", {"href": "#own"}) in page.tags
    assert "own" in [attrs.get("id") for _, attrs in page.tags]


def test_no_template_names_an_audit():
    for template in Path(terminal.__file__).with_name("templates").glob("*.html"):
        assert not set(re.findall(r'"(\w+)"', template.read_text("utf-8"))) & set(AUDITS), template.name


def test_a_reply_that_cannot_be_seen_is_spelt_out():
    log = pd.DataFrame({"prompt": ["Hi"], "chosen": ["Hello\u200b"], "rejected": ["\u200b"]})
    (vote,) = prefaudit.audit(log, only=["integrity"]).overview.examples
    assert (vote["left_text"], vote["right_text"]) == ("Hello\u200b", r"\u200b")
