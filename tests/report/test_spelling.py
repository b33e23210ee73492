"""Campaigns that are very quick, slow, cheap or dear must still read well. test_browser.py scans each kind of page."""

import re

import pytest
from spelling import in_terminal, on_page, unreadable

import prefaudit
from prefaudit.report.terminal import summary

ODD = {"version": 2, "world": {"kind": "rlhf"}, "annotators": [{"size": 6, "shift_hours": 24}]}


@pytest.mark.parametrize(
    "text",
    ["0.0205 days", "2.79e+03", "2,790 seconds", "3,600.00 of", "at 1e-05", "has 1 votes", "-0.0%", "0.1432", "12.345"],
)
def test_the_scan_finds_what_it_is_for(text):
    assert unreadable(f"It {text}.")
    assert not unreadable("It took 30 minutes (25 to 35), 21 votes, -0.05, 0.0205 and 3,600 on 2026-01-01.")


def test_an_audits_summary_and_findings(quickstart):
    said = [f"{each.summary} {each.advice}" for each in quickstart.findings.values()]
    assert unreadable(*said, in_terminal(summary(quickstart))) == []


@pytest.mark.parametrize(
    ("seconds", "pay", "budget", "ending"),
    [(2, 0.00001, 0.0012, "all of its budget of 0.0012"), (2790, 30, 3600, "all of its budget of 3,600")],
)
def test_a_campaigns_time_and_money(seconds, pay, budget, ending):
    changes = {"annotators.0.seconds": seconds, "protocol.pay_per_vote": pay, "protocol.budget": budget}
    report = prefaudit.audit(prefaudit.simulate(ODD, overrides=changes), only=["timing"])
    assert ending in report.ending
    assert unreadable(report.ending, report.findings["timing"].summary, in_terminal(summary(report))) == []


@pytest.mark.slow
def test_a_sweep_over_tiny_values_draws_its_times_in_a_smaller_unit_and_stores_days():
    vary = {"protocol.pay_per_vote": [0.00001, 0.00002]}
    report = prefaudit.sweep(ODD, vary, overrides={"protocol.budget": 0.002}, replicates=2, jobs=1)
    page = on_page(report.to_html())
    assert unreadable(page) == []
    days = report.to_dict()["cells"][0]["metrics"]["days"]
    assert (days["unit"], days["value"]) == ("amount", pytest.approx(report.table["days"][:2].mean()))
    ((unit, drawn),) = re.findall(r"Time taken, in (\w+)\.\D+([\d.]+)", page)
    in_a_day = {"seconds": 86_400, "minutes": 1_440, "hours": 24}[unit]
    assert float(drawn) == pytest.approx(days["value"] * in_a_day, abs=0.5)
