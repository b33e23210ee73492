"""What a plan says that it delivers, the rules that it refuses, and the choices that take more than one sheet."""

import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import prefaudit
from prefaudit.report.plan import PlanReport
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.studies.fit.ranges import RANGES
from prefaudit.studies.plan.choices import CHOICES, changed, describe, steps
from prefaudit.studies.plan.delivery import Delivery, ranges
from prefaudit.studies.plan.goals import GOALS, Goal, Score
from prefaudit.studies.plan.planning import make_plan
from prefaudit.studies.plan.screening import gap_that_keeps, screen_accuracy, share_kept
from prefaudit.studies.workers import Workers

pytestmark = pytest.mark.usefixtures("rough_plan")

CAMPAIGN = {
    "version": 2,
    "world": {"items": 10, "prompts": 500},
    "annotators": [{"size": 12, "workload_sd": 0, "shift_hours": 24, "spammers": 0.25}],
    "protocol": {"budget": 400, "pay_per_vote": 1, "votes_per_pair": 2},
}
GOLD = {"protocol.gold": 0.1}
FIRING = GOLD | {"protocol.removal": {"gold_accuracy": 0.9, "after_gold": 2}}
TEST = {"protocol.qualification": {"tasks": 3, "pass_mark": 0.6}}
RULES = ("gold", "firing", "qualification")


def fitted(*unknown, measured=()):
    """Settings that make it a fitted scenario, in which only those values are assumed."""
    known = [kind for kind in RANGES if kind not in unknown]
    return {"pilot": {"votes": 400, "known": known, "intervals": dict(measured)}}


def planned(settings, quality, choices, removed=lambda _: {}, *, name="known", target=None, **options):
    """`removed` gives the honest and the careless people that each rule removes."""

    def score(scenario):
        value = 0.7 + quality(scenario) + np.random.default_rng(scenario.seed).normal(0, 0.002)
        honest, careless = (Counter({rule: pair[side] for rule, pair in removed(scenario).items()}) for side in (0, 1))
        return Score(value, value, Delivery(3.0, 400, 400, 400, 40 * scenario.protocol.extra_votes, honest, careless))

    keep, goal = [choice for choice in CHOICES if choice not in choices], Goal(name, "Quality", "A formula.", score)
    return PlanReport(make_plan(open_scenario(CAMPAIGN, settings), goal, target, keep, Workers(1), **options))


def stricter_is_better(scenario):
    protocol = scenario.protocol
    return (protocol.removal.gold_accuracy / 10 if protocol.removal else 0) + bool(protocol.qualification) / 50


def by_gold(count):
    return lambda it: {"removed for gold": count(it)} if it.protocol.removal else {}


def notes(report):
    return " ".join(json.loads(json.dumps(report.to_dict(), allow_nan=False))["notes"])


def test_a_delivery_is_what_the_log_and_the_truth_show():
    controls = {"protocol.twins": 0.1, "protocol.repeats": 0.1, "protocol.extra_votes": 1, "annotators.0.size": 30}
    run = prefaudit.simulate(CAMPAIGN, overrides=FIRING | TEST | controls | {"protocol.budget": 600})
    found, people, kinds = Delivery.of(run.record), run.truth.annotators, run.truth.votes["kind"]
    gone, ordinary = people[people["status"] != "stayed"], run.votes[kinds == "ordinary"]
    sides = np.sort(ordinary[["left", "right"]].to_numpy(str), axis=1).T
    assert (found.paid, found.delivered, found.usable) == (people["paid_votes"].sum(), len(run.votes), len(ordinary))
    assert found.thrown_out == gone["paid_votes"].sum() + 3 * (len(people) - len(gone))
    assert found.honest == Counter(gone["status"][gone["conduct"] == "honest"])
    assert found.careless_removed == (gone["conduct"] != "honest").sum() > 0
    assert found.extra == pytest.approx((ordinary.groupby(["prompt", *sides]).size() == 3).sum(), abs=2)


@pytest.mark.parametrize("campaigns", [39, 80])
def test_a_range_holds_95_percent_of_a_long_tail(campaigns):
    days = np.random.default_rng(campaigns).lognormal(0, 2, (150, campaigns + 20))
    found = [ranges([Delivery(each) for each in row[:campaigns]])["days"] for row in days]
    inside = [[not each.excludes(new) for new in row[campaigns:]] for each, row in zip(found, days, strict=True)]
    assert np.mean(inside) == pytest.approx(0.95, abs=0.025)


def test_the_best_fair_rule_is_chosen_and_the_unfair_one_is_named():
    removed = by_gold(lambda it: (6, 1) if it.protocol.removal.gold_accuracy > 0.7 else (1, 3))
    report = planned(GOLD, stricter_is_better, RULES, removed)
    assert report.scenario.protocol.removal.gold_accuracy == 0.65
    assert "“under 80% after 10 gold”, with 8% gold, is refused: it removes 6 honest people for 1" in notes(report)
    assert "Refused: wrongful removals" in report.to_html()
    assert [report.delivery[name].value for name in ("honest_removed", "careless_removed")] == [1, 3]

    anyway = planned(GOLD, stricter_is_better, RULES, removed, any_rule=True)
    assert anyway.scenario.protocol.removal.gold_accuracy == 0.8
    assert "would be refused by default: it removes 6 honest" in notes(anyway)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({}, "unmeasured gold"),
        (GOLD | fitted("protocol.gold_gap"), "unmeasured gold"),
        (GOLD | {"protocol.gold_pairs": 4}, "too few gold pairs"),
        ({"protocol.gold_gap": 3}, None),
        (fitted("protocol.gold_gap", measured={"protocol.gold_gap": [3, 4, 5]}), None),
    ],
)
def test_a_rule_needs_gold_that_is_known(settings, reason):
    report = planned(settings, stricter_is_better, RULES)
    assert {each.refusal.reason for each in report.plan.tried if each.refusal} == {reason} - {None}
    assert bool(report.scenario.protocol.removal) == (reason is None)
    assert ("--any-rule" in notes(report)) == (reason is not None)


def test_an_own_rule_is_dropped_unless_it_is_kept_and_a_fair_one_hides_nothing():
    def removed(it):
        rule, test = it.protocol.removal, it.protocol.qualification
        found = {"failed the test": (2, 1)} if test else {}
        found |= {"removed for gold": (3, 0)} if rule and rule.gold_accuracy else {}
        return found | ({"removed for speed": (0, 9)} if rule and rule.seconds else {})

    settings = FIRING | TEST | {"protocol.removal": {"gold_accuracy": 0.9, "after_gold": 2, "seconds": 10}}
    report = planned(settings, lambda it: bool(it.protocol.removal and it.protocol.removal.seconds) / 9, RULES, removed)
    document = report.to_dict()
    assert [document["protocol"][name] for name in RULES[1:]] == ["faster than 10 seconds", "none"]
    assert [each["choice"] for each in document["dropped"]] == ["qualification", "firing"]
    assert [each["delivery"]["honest_removed"]["value"] for each in (document["before"], document)] == [5, 0]

    kept = planned(settings, stricter_is_better, (), removed)
    assert kept.scenario == kept.plan.start
    assert notes(kept).count("would be refused by default") == 2


@pytest.mark.parametrize("own", [GOLD, FIRING])
def test_a_rule_must_be_fair_at_the_ends_of_what_fit_assumed(own):
    removed = by_gold(lambda it: (4 if it.annotators[0].taste else 0, 2))
    report = planned(own | fitted("annotators.*.taste") | {"protocol.gold_gap": 3}, stricter_is_better, RULES, removed)
    assert report.scenario.protocol.removal is None
    assert "with annotators.0.taste at 0.5, which the pilot allows, it removes 4 honest" in notes(report)


def test_a_rule_that_a_later_change_makes_unfair_is_taken_back():
    removed = by_gold(lambda it: (it.annotators[0].size // 12, 2))
    report = planned(GOLD, lambda it: stricter_is_better(it) + it.annotators[0].size / 999, (*RULES, "panel"), removed)
    assert (report.scenario.annotators[0].size, report.scenario.protocol.removal) == (48, None)
    assert "with the plan's other choices, it removes 4 honest people for 2" in notes(report)


@pytest.mark.slow
def test_a_rule_that_only_the_targets_budget_makes_unfair_is_taken_back():
    def quality(it):
        return stricter_is_better(it) / 9 + np.log(it.protocol.budget / 400) / 20

    report = planned(GOLD, quality, RULES, by_gold(lambda it: (int(it.protocol.budget // 400), 2)), target=0.79)
    assert (report.plan.reach, report.scenario.protocol.removal) == ("reached", None)


@pytest.mark.slow
def test_a_rule_that_leaves_nobody_is_dropped():
    settings = {
        "protocol.gold": 0.5,
        "protocol.gold_gap": 0.1,
        "protocol.removal": {"gold_accuracy": 1, "after_gold": 1},
    }
    keep = [choice for choice in CHOICES if choice not in ("firing", "qualification")]
    settings |= {"annotators.0.size": 4, "protocol.qualification": {"tasks": 1, "pass_mark": 0}}
    report = prefaudit.plan(CAMPAIGN, budget=90, keep=keep, overrides=settings, jobs=1)
    assert [(each.rule.choice, each.reason) for each in report.plan.dropped] == [("firing", "unfinished campaigns")]
    assert "Most campaigns under your protocol could not be completed" in report.to_html()


@pytest.mark.parametrize(
    ("worth", "given", "scale", "hangs_on"),
    [
        (lambda _: 0.1, (), 7, None),
        (lambda it: 0.1 * (it.form.assumptions.grade_noise < 1), (), 3, "form.assumptions.grade_noise"),
        (lambda it: 0.1 * (it.form.assumptions.grade_noise < 1), ["form.assumptions.grade_noise"], 7, None),
        (lambda _: 0.02, (), 3, "form.assumptions.point_time"),
    ],
)
def test_a_longer_scale_must_gain_with_noisy_grades_and_with_its_time_paid_for(worth, given, scale, hangs_on):
    def quality(it):
        return worth(it) * (it.form.scale == 7) + np.log(it.protocol.budget / 400) / 10

    report = planned({"pilot": {"known": given}}, quality, ["scale"])
    assert report.scenario.form.scale == scale
    assert {each.doubt.assumed.key for each in report.plan.tried if each.doubt} == {hangs_on} - {None}
    assert ("12% slower, at the same price" in notes(report)) == (scale == 7)
    assert ("If what was assumed is wrong" in report.headline) == (scale == 7)


@pytest.mark.parametrize(
    ("goal", "given", "selection", "words"),
    [
        ("accuracy", (), "random", "It takes a screening model"),
        ("accuracy", ["Protocol.screening-noise"], "least_gap", "the 50% whose scores differ most"),
        ("ranking", (), "round_robin", "every two items meet equally often"),
        ("ranking", (), "round_robin", "which task sheets cannot do"),
    ],
)
def test_only_a_selection_that_the_user_can_carry_out_is_recommended(goal, given, selection, words):
    worth = {"random": 0, "round_robin": 0.01, "least_gap": 0.05, "greedy": 0.05}
    report = planned({}, lambda it: worth[it.protocol.selection], ["selection"], name=goal, given=given)
    assert report.scenario.protocol.selection == selection
    assert words in report.to_html()


def test_a_screen_is_described_as_it_works():
    scenario, rng = open_scenario({"version": 2, "world": {"kind": "rlhf", "response_sd": 2}}), np.random.default_rng(0)
    true, error = (np.subtract(*rng.normal(0, sd, (2, 50_000))) for sd in (2, 1))
    gap = gap_that_keeps(0.3, scenario)
    assert np.mean(abs(true + error) >= gap) == pytest.approx(0.3, abs=0.01)
    assert share_kept(open_scenario(scenario, {"protocol.least_gap": gap})) == pytest.approx(0.3, abs=0.002)
    assert np.mean(true * (true + error) > 0) == pytest.approx(screen_accuracy(scenario), abs=0.01)


def test_extra_votes_take_a_second_round_with_its_own_money_and_day():
    report = planned({"protocol.deadline_days": 9}, lambda it: (it.protocol.extra_votes == 1) / 20, ["extra_votes"])
    document = report.to_dict()
    first, _, second = (shlex.split(step["command"]) for step in document["steps"])
    assert (document["rounds"], report.scenario.protocol.deadline_days) == (2, 8)
    assert (first[-1], second[-1]) == ("protocol.budget=360", "protocol.budget=40")
    assert "takes 4 days, in 2 rounds" in report.to_html()


def test_a_deadline_with_no_room_for_a_round_gets_no_extra_votes():
    start = open_scenario(CAMPAIGN, {"protocol.deadline_days": 1})
    rivals = [changed(start, change) for change in steps(start, GOALS["ranking"], ())["votes a pair"]]
    assert {describe(rival)["extra_votes"] for rival in rivals if rival} == {"none"}


def test_a_stored_plan_opens_and_its_rule_on_unmeasured_gold_is_dropped():
    stored = open_scenario(Path(__file__).parents[1] / "stored/version-2/plan.yaml")
    goal = Goal("known", "", "", lambda _: Score(0.5, 0.5, Delivery()))
    plan = make_plan(stored, goal, None, [choice for choice in CHOICES if choice != "firing"], Workers(1))
    assert describe(stored)["firing"] == "under 80% after 10 gold"
    assert ([each.reason for each in plan.dropped], plan.chosen.protocol.removal) == (["unmeasured gold"], None)


@pytest.mark.slow
def test_the_forecast_covers_campaigns_run_from_the_saved_plan(tmp_path):
    settings = {"protocol.gold": 0.2, "protocol.removal": {"gold_accuracy": 0.65, "after_gold": 4}, "seed": 1}
    report = prefaudit.plan(CAMPAIGN, keep=list(CHOICES), overrides=settings, jobs=1)
    report.save(tmp_path)
    runs = [prefaudit.simulate(tmp_path / "plan.yaml", seed=seed) for seed in range(40)]
    fired = [run.truth.annotators.query("status != 'stayed'")["conduct"] for run in runs]
    found = {
        "delivered": [len(run.votes) for run in runs],
        "usable": [run.votes["gold"].isna().sum() for run in runs],
        "days": [run.truth.campaign["days"] for run in runs],
        "honest_removed": [(each == "honest").sum() for each in fired],
        "careless_removed": [(each != "honest").sum() for each in fired],
    }
    for name, values in found.items():
        assert np.mean([not report.delivery[name].excludes(value) for value in values]) > 0.7, name
        assert report.delivery[name].value == pytest.approx(np.mean(values), abs=np.std(values) + 0.1), name
