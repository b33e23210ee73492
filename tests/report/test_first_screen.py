"""What a reader with two minutes sees: the picture of the verdicts, the first step, and commands to paste."""

import math
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import rlhf
from rich.console import Console
from typer.main import get_command

import prefaudit
from prefaudit.audits import Gauge, Metric, rate
from prefaudit.audits.core.finding import Finding, Remedy
from prefaudit.cli.app import app
from prefaudit.cli.reading import Reading
from prefaudit.report import terminal
from prefaudit.report.commands import LogArguments
from prefaudit.report.first_step import additions, first_step
from prefaudit.report.gauges import Strip, in_one_line
from prefaudit.report.levels import Level

shares = st.integers(0, 100).map(lambda percent: percent / 100)


@given(st.lists(shares, min_size=3, max_size=3), st.sampled_from([(0.47, 0.53), (0.8, None), (None, 0.01)]))
def test_the_strip_crosses_its_line_where_the_figure_crosses_its_threshold(numbers, limits):
    (low, value, high), (least, most) = sorted(numbers), limits
    strip = Strip.of(Gauge(Metric("", "share", value, low, high), least, most))

    def matters(number):
        return (least is not None and number < least) or (most is not None and number > most)

    assert 0 < strip.low <= strip.value <= strip.high < 100
    assert (strip.value > strip.line) == matters(value)
    assert (strip.other_limit <= strip.low and strip.high <= strip.line) == (not matters(low) and not matters(high))


def test_an_unbounded_interval_runs_off_the_strip_and_a_figure_without_limits_has_none():
    strip = Strip.of(Gauge(Metric("", "log_odds", 0.1, -math.inf, math.inf), most=0.2))
    assert (strip.low, strip.high) == (0, 100)
    assert Strip.of(Gauge(Metric("", "share", 0.7))) is None
    assert Strip.of(Gauge(Metric("", "share", math.nan), most=0.2)) is None


def test_a_figure_just_past_its_threshold_is_drawn_near_it():
    near, far = (Strip.of(Gauge(Metric("", "share", value), most=0.1)) for value in (0.105, 0.5))
    assert near.line < near.value < near.line + 5 < far.value


def test_a_line_of_numbers_has_the_interval_and_the_limits():
    gauge = Gauge(Metric("Left side wins", "share", 0.54, 0.49, 0.59), 0.47, 0.53, "few annotators", "judge-a")
    assert in_one_line(gauge) == (
        "Left side wins (judge-a): 54.0% (49.0% to 59.0%); acceptable: 47% to 53%; few annotators"
    )


def flag(*options, command="export"):
    return Finding(
        "flag", 'It says "Sorry. No" often. More.', "Mend it. Then rest.", remedy=Remedy("", command, options)
    )


def test_one_export_mends_every_flag_that_an_export_can():
    findings = {
        "a": Finding("clear", "", "Nothing."),
        "b": flag("--balance", "length"),
        "c": flag(command="rank"),
        "d": flag("--balance", "length", "--balance", "I am sorry"),
        "e": flag("--criterion", "tone", "--balance", "lists"),
    }
    step = first_step(findings, [])
    assert (step.audit, step.found, step.advice) == ("b", 'It says "Sorry. No" often.', "Mend it.")
    assert (step.remedy.options, step.mends) == (("--balance", "length", "--balance", "I am sorry"), ["b", "d"])
    assert first_step(findings, ["c"]).mends == ["c"]


def test_without_a_flag_only_a_suspicion_is_worth_a_first_step():
    def unsettled(value):
        return Finding("inconclusive", "Seen.", "Get more.", gauge=Gauge(Metric("", "share", value), most=0.1))

    assert first_step({"a": unsettled(0.05)}, []) is None
    assert first_step({"a": unsettled(0.05), "b": unsettled(0.2)}, []).audit == "b"


def test_audits_that_lack_one_thing_share_a_line_and_new_labels_come_last():
    findings = {
        "a": Finding("not_measurable", "No gold.", "Add gold.", takes_labelling=True),
        "b": Finding("not_measurable", "No times.", "Add times."),
        "c": Finding("not_measurable", "Nobody.", "Add names."),
        "d": Finding("not_measurable", "No voters.", "Add names."),
        "e": Finding("clear", "Fine.", "Add names."),
    }
    assert [list(each.lacks) for each in additions(findings)] == [["c", "d"], ["b"], ["a"]]


def test_a_command_reads_the_log_as_the_audit_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = Reading(
        columns=["winner=the verdict", "left=a"],
        labels=["it's B=right"],
        order="shown",
        id_case="keep",
        date_order="dmy",
        encoding="cp1251",
        format="votes",
        top=5,
        items=Path("items.csv"),
        annotators=Path("who.csv"),
        judges=["gpt*"],
        people=["claude"],
        criterion="tone",
    )
    assert None not in vars(given).values()
    line = LogArguments([tmp_path / "-my votes.csv"], given.words()).command(Remedy("", "export"), {}, shared=True)
    parsed = get_command(app).commands["export"].make_context("export", shlex.split(line)[2:]).params
    assert list(map(Path, parsed["files"])) == [Path("-my votes.csv")]
    assert Reading(
        **{name: list(each) if isinstance(each := parsed[name], tuple) else each for name in vars(given)}
    ) == replace(given, items=parsed["items"], annotators=parsed["annotators"])
    assert [Path(parsed["items"]), Path(parsed["annotators"])] == [given.items, given.annotators]


def test_a_shared_command_names_no_person_and_no_home_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    log, remedy = LogArguments([tmp_path / "kim" / "votes.csv"], ["--judge", "kim@example.org"]), Remedy("", "export")
    key = {"person-1": "kim@example.org"}
    assert log.command(remedy, key, shared=True) == "prefaudit export votes.csv --judge person-1"
    assert shlex.split(log.command(remedy, key, shared=False))[2] == str(tmp_path / "kim" / "votes.csv")
    assert LogArguments().command(remedy, {}, shared=True) == "prefaudit export FILE"


def test_an_export_that_is_audited_again_is_not_told_to_replace_itself(cli):
    Path("prefaudit-out").mkdir()
    pairs = pd.DataFrame({"prompt": [f"Say {n}." for n in range(9)], "chosen": "Yes.", "rejected": ["No.", "", ""] * 3})
    pairs.to_json("prefaudit-out/pairs.jsonl", orient="records", lines=True)
    command = cli("audit", "prefaudit-out/pairs.jsonl", "--only", "integrity")[1].partition("  prefaudit ")[2]
    assert cli(*shlex.split(command.splitlines()[0]))[0] == 0
    assert len(pd.read_json("prefaudit-out/mended.jsonl", lines=True)) == 3


@pytest.mark.parametrize(("alpha", "is_low"), [(0.14, True), (0.5, False)])
def test_a_clear_but_low_agreement_is_called_low(quickstart, alpha, is_low):
    finding = Finding("clear", "Above guessing.", metrics={"alpha": Metric("Alpha", "number", alpha)})
    report = replace(quickstart, findings={"agreement": finding})
    console = Console(width=200, color_system=None)
    with console.capture() as shown:
        console.print(terminal.summary(report))
    first_screen = report.to_html().partition("<nav")[0]
    assert "(in public logs, 0.24 to 0.55)" in first_screen
    assert ("which is low" in first_screen, "which is low" in shown.get()) == (is_low, is_low)
    assert report.to_dict()["findings"]["agreement"]["level"]["is_low"] is is_low
    assert Level.of("agreement", Finding("not_measurable", "")) is None


def both_bad_audit():
    def describe(share, verdict, rule):
        metric = Metric.of("Both bad", "share", share)
        return Finding(
            verdict,
            "Seen.",
            "Act.",
            metrics={"share": metric},
            gauge=Gauge(metric, most=rule.threshold),
            examples={"it": [{"vote": 1, "winner": "both_bad", "left": f"{verdict} kim@example.org", "right": "b"}]},
            remedy=Remedy("Balances.", "export", ("--balance", "length")),
        )

    return prefaudit.Audit(
        id="poor",
        title="Poor",
        threshold=0.2,
        measure=lambda context: rate(context.log, context.log.both_bad),
        decide=lambda share, rule: rule.at_most(share),
        describe=describe,
    )


@pytest.mark.parametrize("column", ["subset", "criterion"])
def test_where_one_part_is_at_fault_the_picture_and_the_pairs_are_that_parts(column):
    log = rlhf(seed=0)
    log[column] = np.where(pd.factorize(log["prompt"])[0] % 8 == 0, "code", "chat")
    log.loc[(log[column] == "code") & (np.arange(len(log)) % 3 > 0), "winner"] = "both_bad"
    log["annotator"] = log["annotator"].astype(str).mask(log["annotator"] == log["annotator"][0], "kim@example.org")
    report = prefaudit.audit(log, extra=[both_bad_audit()], only="poor")
    found = report.findings["poor"]
    assert (found.verdict, found.gauge.excess > 0) == ("flag", True)
    assert found.gauge.part.endswith("code")
    assert [vote["left"] for votes in found.examples.values() for vote in votes] == ["flag person-1"]
    # Balancing the whole log would not balance one subset.
    assert (found.remedy and found.remedy.options) == (
        ("--criterion", "code", "--balance", "length") if column == "criterion" else None
    )
    assert "kim@" not in report.to_html()


def test_a_doubt_about_the_reading_comes_before_the_verdicts(tmp_path):
    def opening(log):
        prefaudit.audit(log, only="ties").save(tmp_path)
        return (tmp_path / "report.html").read_text().partition('id="verdicts"')[0]

    log = rlhf(0, prompts=100)
    assert "Check <a" not in opening(log)
    assert f"60 of {len(log)} rows were skipped" in opening(log.assign(winner=log["winner"].mask(log.index < 60)))
    assert "annotator=ip" in opening(log.rename(columns={"annotator": "ip"}))
