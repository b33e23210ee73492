import json

import numpy as np
import pytest
from campaigns import scenario
from scipy.stats import ttest_rel

import prefaudit
from prefaudit import InputError

SMALL = {"version": 2, "world": {"kind": "rlhf"}, "protocol": {"budget": 90, "votes_per_pair": 1}}
QUICK = {"replicates": 6, "jobs": 1}


@pytest.mark.slow
def test_a_scenario_does_not_differ_from_itself():
    report = prefaudit.compare(SMALL, SMALL, **QUICK)
    assert report.winner is None
    assert {metric.value for metric in report.result.differences[0].metrics.values()} == {0}


@pytest.mark.slow
def test_under_different_seeds_it_seldom_wins():
    reports = [
        prefaudit.compare(SMALL | {"seed": 2 * n}, SMALL | {"seed": 2 * n + 1}, replicates=3, jobs=1) for n in range(8)
    ]
    assert sum(report.winner is not None for report in reports) <= 2
    assert "different seeds" in reports[0].result.notes[0]


def test_the_intervals_are_the_paired_t_tests_on_the_runs_reported():
    result = prefaudit.compare(SMALL, vary={"annotators.0.sharpness": [0.2, 2]}, **QUICK).to_dict()
    blunt, sharp = ([run["accuracy"] for run in result["runs"] if run["arm"] == arm] for arm in result["arms"])
    gap = result["differences"][0]["metrics"]["accuracy"]
    assert result["winner"] == "sharpness=2"
    assert (gap["low"], gap["high"]) == pytest.approx(ttest_rel(sharp, blunt).confidence_interval(0.99))
    run = result["runs"][-1]
    again = prefaudit.audit(prefaudit.simulate(result["scenarios"][run["arm"]], run["seed"]), only="integrity")
    assert again.outcomes["accuracy"].value == pytest.approx(run["accuracy"])


def test_a_winner_must_beat_every_other_arm():
    report = prefaudit.compare(SMALL, SMALL, SMALL | {"annotators": [{"sharpness": 0}]}, **QUICK)
    assert report.winner is None
    assert report.headline.startswith("No winner: scenario (1) and scenario (2) cannot")


def test_unequal_money_is_in_the_headline():
    assert prefaudit.compare(SMALL, vary={"protocol.budget": [20, 300]}, **QUICK).headline.endswith("at unequal money.")


@pytest.mark.slow
def test_the_break_even_is_where_the_arms_are_alike():
    """Told to ignore length and following that to 0.5, annotators with a cue of 2 are those with a cue of 1."""
    told = scenario(
        {"length_cue": 2}, guideline={"length": "ignore", "assumptions": {"follows_length": 0.9}}, budget=600
    )
    report = prefaudit.compare(
        told | {"name": "told"}, scenario({"length_cue": 1}, budget=600) | {"name": "other"}, **QUICK
    )
    (assumption,) = report.result.assumptions
    (point,) = assumption.break_evens
    assert (report.winner, point.leader) == ("told", "other")
    assert point.value == pytest.approx(0.5, abs=0.07)
    assert assumption.finding in report.to_html()


def test_the_command_takes_a_scenario_and_guideline_files(cli, write):
    base = write(json.dumps(SMALL), "base.yaml")
    guidelines = write("name: <b>as-is</b>\n", "a.yaml"), write("length: prefer_longer\n", "long.yaml")
    status, out, _ = cli(
        "compare", base, *guidelines, "--replicates", 6, "--jobs", 1, "--skip-assumptions", "--out", "o"
    )
    result, page = (base.parent.joinpath("o", f"compare.{kind}").read_text() for kind in ("json", "html"))
    result = json.loads(result, parse_constant=pytest.fail)
    assert (status, list(result["arms"]), result["simulated"]) == (0, ["<b>as-is</b>", "long"], True)
    assert [each["name"] for each in result["assumptions"]] == ["follows_length", "length_pull"]
    assert "<b>as-is" in out
    assert "<b>as-is" not in page


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ([SMALL], {}, "only one arm"),
        ([SMALL, SMALL], {"by": "agreement"}, "Unknown outcome"),
        ([SMALL, SMALL], {"by": "kendall"}, "Arena only"),
        ([SMALL, SMALL], {"replicates": 1}, "At least 3"),
        ([SMALL, SMALL, {"ties": "forbid"}], {}, "on one scenario"),
        ([SMALL, "votes.csv"], {}, "scenarios with scenarios"),
        ([SMALL], {"vary": {"protocol.budgt": [1, 2]}}, "--vary protocol.budgt.*Did you mean"),
        ([SMALL, scenario({"stay_days": 0.001})], {}, r"scenario \(2\), with seed \d+: No annotators"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(arms, options, message):
    with pytest.raises(InputError, match=message):
        prefaudit.compare(*arms, **QUICK | options)


def test_the_outcomes_agree_with_the_audits():
    source = scenario({"position_bias": 0.5, "length_cue": -0.4, "tie_rate": 0.3}, budget=6000)
    report = prefaudit.audit(prefaudit.simulate(source), only=["agreement"])
    found = {name: metric.value for name, metric in report.outcomes.items()}
    assert found["agreement"] == pytest.approx(report.findings["agreement"].metrics["agreement"].value)
    assert found["tie_share"] == pytest.approx(report.overview.ties / 6000)
    assert (found["position_bias"], found["length_bias"]) == pytest.approx((0.5, -0.4), abs=0.2)
    # Words reveal 70% of the variance, which bounds any model: Sheppard's formula.
    # A model trained on these votes falls two points short of it, with an SD of 1.4.
    assert found["accuracy"] == pytest.approx(1 - np.arccos(0.7**0.5) / np.pi - 0.02, abs=0.055)


def test_a_wide_interval_is_not_called_a_small_difference():
    summary = prefaudit.compare(SMALL | {"seed": 1}, SMALL | {"seed": 2}, replicates=3, jobs=1).result.summary
    assert "not ruled out" in summary


def test_a_misspelt_guideline_is_still_taken_for_one(write):
    with pytest.raises(InputError, match=r"typo.yaml, line 1.*Did you mean 'ties'"):
        prefaudit.compare(SMALL, write("tie: forbid\n", "typo.yaml"), **QUICK)
    with pytest.raises(InputError, match="is a guideline, not a scenario"):
        prefaudit.simulate(write("ties: forbid\n", "g.yaml"))
