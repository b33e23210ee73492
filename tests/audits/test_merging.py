"""Made-up findings for a whole and its parts, or for several criteria, merged into one."""

from dataclasses import replace
from itertools import product

import pytest
from scipy import stats

from prefaudit.audits.core.audit import Audit
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import VERDICTS, Finding, Gauge, IntervalChart
from prefaudit.audits.core.merging import Part, over_criteria, with_parts
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric

AUDIT = Audit(id="made_up", title="Made up", threshold=0.1, measure=None, decide=None, describe=None)
RULE = DecisionRule(0.1, 0.01)


def found(name, verdict, value=0, se=1):
    """Each text says whose it is."""
    metrics = {"size": Metric.of("Size", "number", Estimate(value, se)), "votes": Metric("Votes", "count", 9)}
    if verdict == "not_measurable":
        return Finding(verdict, f"<{name} summary>", f"<{name} advice>")
    return Finding(verdict, f"<{name} summary>", f"<{name} advice>", f"<{name} method>", metrics)


def part(name, verdict, *estimate, kind="subsets"):
    return Part(kind, name, found(name, verdict, *estimate), RULE.threshold, is_cleared=verdict == "clear")


def merged(verdict, *parts, subject="", audit=AUDIT, rule=RULE):
    return with_parts(audit, found("whole", verdict), list(parts), rule, subject)


def quoted(finding, *names):
    return [name for name in names if f"<{name} summary>" in finding.summary]


def promised(verdicts):
    """Any flag is a flag. Clear and not measurable hold only if they hold throughout."""
    return "flag" if "flag" in verdicts else verdicts[0] if len(set(verdicts)) == 1 else "inconclusive"


def test_every_mix_of_verdicts_keeps_the_promise():
    for verdicts in product(VERDICTS, repeat=3):
        whole, first, second = verdicts
        assert merged(whole, part("a", first), part("b", second, kind="judges")).verdict == promised(verdicts)
        criteria = {name: found(name, verdict) for name, verdict in zip("abc", verdicts, strict=True)}
        assert over_criteria(AUDIT, criteria).verdict == promised(verdicts)


@pytest.mark.parametrize(
    ("whole", "other", "summaries", "advice"),
    [
        ("flag", "flag", ["whole"], "whole"),
        ("flag", "clear", ["whole"], "whole"),
        ("clear", "flag", ["odd"], "odd"),
        ("clear", "clear", ["whole"], "whole"),
        ("clear", "inconclusive", ["whole"], "odd"),
        ("inconclusive", "inconclusive", ["whole"], "whole"),
        ("not_measurable", "clear", ["whole", "fine"], "whole"),
    ],
)
def test_the_summary_and_the_advice_come_from_what_decided_the_verdict(whole, other, summaries, advice):
    finding = merged(whole, part("fine", "clear"), part("odd", other))
    assert quoted(finding, "whole", "fine", "odd") == summaries
    assert f"<{advice} advice>" in finding.advice
    assert ("odd" in finding.summary) == (other == "flag" or advice == "odd")
    assert "fine" not in finding.advice


def test_a_flagged_judge_speaks_for_itself_where_the_whole_is_only_judges_pooled():
    judge, subset = part("bot", "flag", kind="judges"), part("odd", "flag")
    assert quoted(merged("flag", judge, subset, subject="judges"), "whole", "bot", "odd") == ["bot"]
    assert quoted(merged("flag", subset, subject="judges"), "whole", "odd") == ["whole"]
    beside_people = merged("flag", judge, subject="people")
    assert (quoted(beside_people, "whole", "bot"), beside_people.summary[:6]) == (["whole"], "People")
    assert merged("flag", subset, rule=replace(RULE, of_part=True)).summary == "<whole summary>"


@pytest.mark.parametrize("quotes_headline", [True, False])
def test_one_flagged_part_is_quoted_and_the_rest_are_named(quotes_headline):
    parts = [part(name, "flag", 7) for name in ("first", "second", "third")]
    finding = merged("clear", *parts, audit=replace(AUDIT, quotes_headline=quotes_headline))
    assert quoted(finding, "first", "second", "third") == ["first"]
    assert ("third" in finding.summary, "7" in finding.summary) == (True, quotes_headline)
    assert "also" not in merged("clear", *parts[:1]).summary
    assert finding.advice == "<first advice>"


def test_the_part_that_is_furthest_past_its_limit_is_told_of_and_drawn():
    def leaning(name, share):
        found = part(name, "flag")
        return replace(found, finding=replace(found.finding, gauge=Gauge(Metric("Left", "share", share), 0.47, 0.53)))

    finding = merged("clear", leaning("mild", 0.6), leaning("worst", 0.2), leaning("bad", 0.7))
    assert (quoted(finding, "mild", "worst", "bad"), finding.gauge.part) == (["worst"], "subset worst")


@pytest.mark.parametrize(
    ("kind", "name", "each", "note"),
    [
        ("subsets", "subset odd", "subset", ""),
        ("groups", "group odd", "group", ""),
        ("judges", "for odd", "judge", "LLM judge"),
        ("heavy voters", "for odd", "person", "person"),
    ],
)
def test_a_reader_is_told_what_kind_of_part_was_flagged(kind, name, each, note):
    finding = merged("clear", part("odd", "flag", kind=kind), part("rest", "clear", kind="others"))
    assert f"{name}: <odd summary>" in finding.summary.lower()
    assert f"Each {each} " in finding.method
    assert [next(iter(finding.tables.values()))[0].note, finding.charts[0].title.split()[-1]] == [
        note,
        "voter" if note else each,
    ]


def test_an_audit_chooses_the_figures_that_its_parts_show():
    finding = merged("clear", part("a", "clear"), audit=replace(AUDIT, headline=["absent", "votes"]))
    assert (list(finding.tables["subsets"][0].metrics), finding.charts[0].axis) == (["votes"], "Votes")


def test_parts_that_are_alike_add_nothing_to_an_unsettled_summary():
    for kind, second in (("groups", 0), ("subsets", 0), ("subsets", 0.1)):
        parts = part("a", "clear", kind=kind), part("b", "clear", second, kind=kind)
        assert merged("inconclusive", *parts).summary == "<whole summary>"


def test_a_clear_says_when_a_part_needed_a_looser_threshold():
    fine = part("a", "clear")
    loosely = [replace(part("b", "inconclusive"), is_cleared=True), replace(fine, threshold=0.2)]
    assert ["looser" in merged("clear", fine, other).summary for other in (fine, *loosely)] == [False, True, True]


def test_a_whole_that_cannot_be_measured_borrows_figures_from_a_part():
    unmeasured, measured = part("a", "not_measurable"), part("b", "clear", 5)
    finding = merged("not_measurable", unmeasured, measured)
    assert (finding.metrics, finding.method[:10]) == (measured.finding.metrics, "<b method>")
    finding = merged("clear", unmeasured, measured)
    assert (finding.metrics["size"].value, finding.method[:14]) == (0, "<whole method>")
    assert merged("inconclusive", unmeasured) == found("whole", "inconclusive")
    assert merged("clear", unmeasured).verdict == "inconclusive"


def test_each_kind_of_part_has_a_table_and_a_chart_against_the_audits_own_reference():
    whole = found("whole", "clear")
    own = [IntervalChart("", "", [("", whole.metrics[key])], line) for key, line in (("votes", 9), ("size", 0.5))]
    kinds = ("subsets", "weeks", "heavy voters", "others")
    parts = [part(name, "clear", value, kind=kind) for kind in kinds for name, value in (("high", 2), ("low", 1))]
    finding = with_parts(AUDIT, replace(whole, charts=own, tables={"own": []}), parts, RULE, "")
    assert {
        name: [(row.name, row.verdict, *row.metrics) for row in rows[:1]] for name, rows in finding.tables.items()
    } == {
        "own": [],
        "judges": [("high", "clear", "size", "votes")],
        **{name: [("high", "clear", "size")] for name in ("subsets", "weeks", "others")},
    }
    assert [(chart.axis, chart.reference, chart.rows[0][0]) for chart in finding.charts[2:]] == [
        ("Size", 0.5, first) for first in ("low", "high", "low")
    ]


@pytest.mark.parametrize("whole", ["flag", "inconclusive", "clear"])
@pytest.mark.parametrize(("beyond", "is_told"), [(0.01, True), (-0.01, False)])
def test_a_gap_between_subsets_is_told_if_it_survives_a_correction_for_every_pair(whole, beyond, is_told):
    gap = (stats.norm.isf(RULE.alpha / 2 / 6) + beyond) * 0.05
    parts = part("top", "clear", 1 + gap, 0.04), part("bottom", "clear", 1, 0.03)
    summary = merged(whole, *parts, part("wide", "clear", -5, 99), part("open", "clear", -9, float("inf"))).summary
    assert ("subset top" in summary, "subset bottom" in summary) == (is_told, is_told)


@pytest.mark.parametrize(
    "low",
    [
        Metric("", "share", 0, 0, 0.9),
        Metric("", "share", 0, -0.9, 0),
        Metric("", "share", 0, 0),
        Metric("", "share", 0, None, 0),
    ],
)
def test_an_interval_that_is_cut_short_or_missing_makes_no_gap(low):
    unsure = replace(part("low", "clear"), finding=Finding("clear", "", metrics={"size": low}))
    assert "subset low" not in merged("clear", unsure, part("high", "clear", 1, 0)).summary


def test_criteria_take_the_figures_of_the_worst_and_tell_of_every_one():
    verdicts = {"tone": "clear", "depth": "not_measurable"} | dict.fromkeys(
        ["safety", "truth", "tact", "style"], "flag"
    )
    each = {name: found(name, verdict, value) for value, (name, verdict) in enumerate(verdicts.items())}
    finding = over_criteria(AUDIT, each | {"harm": each["safety"]})
    assert finding.metrics == each["safety"].metrics
    assert finding.advice.startswith("On safety and harm: <safety advice> On truth: <truth advice>")
    assert quoted(finding, *each) == ["safety", "truth", "tact"]
    assert finding.summary.startswith("On safety and harm: ")
    assert finding.summary.endswith("On style: flag. On depth: not measurable. On tone: clear.")
    assert {row.name: row.verdict for row in finding.tables["criteria"]} == verdicts | {"harm": "flag"}
    assert finding.tables["criteria"][0].metrics == {"size": each["tone"].metrics["size"]}
    assert finding.criteria == each | {"harm": each["safety"]}


def test_criteria_take_the_fullest_method():
    each = {"unknown": found("unknown", "not_measurable"), "z": found("z", "clear"), "long": found("long", "clear")}
    assert over_criteria(AUDIT, each).method == "<long method>"
