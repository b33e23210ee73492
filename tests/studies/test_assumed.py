import json
from pathlib import Path

import numpy as np
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.report.plan import PlanReport
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.simulation import vote_log
from prefaudit.simulator.variation import uncertain_values
from prefaudit.studies.arms import arms_of
from prefaudit.studies.compare_scenarios import compare_scenarios
from prefaudit.studies.fit.alternatives import assumed_values, in_play, mismatches
from prefaudit.studies.fit.fitting import fit_scenario
from prefaudit.studies.fit.origins import Origins, kind_of, name_of
from prefaudit.studies.fit.ranges import CORRELATION, RANGES
from prefaudit.studies.log_measures import LOG_MEASURES
from prefaudit.studies.outcomes import OUTCOMES
from prefaudit.studies.plan.choices import CHOICES
from prefaudit.studies.plan.delivery import Delivery
from prefaudit.studies.plan.goals import Goal, Score
from prefaudit.studies.plan.planning import make_plan
from prefaudit.studies.replicates import Result
from prefaudit.studies.robustness import lead_holds
from prefaudit.studies.workers import Workers
from prefaudit.votes.log import VoteLog

STORED = Path(__file__).parents[1] / "stored/version-2/fitted.yaml"
ESTIMATES = {"response_sd": 1.7, "position_bias": 0.4, "length_cue": 1.3, "tie_rate": 0.3}
FITTED = {
    "version": 2,
    "world": {"kind": "rlhf", "response_sd": 1.7},
    "annotators": [
        {
            "size": 1,
            "rest": 0,
            "shift_hours": 24,
            "spammers": 0,
            "position_bias": 0.4,
            "length_cue": 1.3,
            "tie_rate": 0.3,
        }
    ],
    "protocol": {"budget": 150, "votes_per_pair": 1},
    "pilot": {
        "votes": 500,
        "intervals": {"world.tie_pull_sd": [0, 0, 0.1]}
        | {
            f"{'world' if name == 'response_sd' else 'annotators.0'}.{name}": [0.9 * value, value, 1.1 * value]
            for name, value in ESTIMATES.items()
        },
    },
}
IGNORING = {"guideline.length": ["unspecified", "ignore"]}


def varied_in(source, vary=None, **overrides):
    arms = arms_of([source], vary or {"training.ties": ["half", "drop"]}, overrides).values()
    return {each.key: each for each in in_play(assumed_values(arms, True), arms)}


def test_a_scenario_that_an_earlier_release_fitted_is_varied_and_one_that_was_written_is_not():
    assert set(varied_in(STORED)) == {CORRELATION, "world.learnable", "annotators.0.taste"}
    assert "annotators.0.shift_hours" in varied_in(STORED, **{"protocol.deadline_days": 3})
    assert "protocol.pay_per_vote" in varied_in(STORED, **{"protocol.budget": 900})
    assert not varied_in("clean")


@pytest.mark.parametrize(
    ("source", "vary", "overrides"),
    [
        (FITTED | {"world": FITTED["world"] | {"length": {"quality_correlation": 0.2}}}, None, {}),
        (FITTED | {"pilot": FITTED["pilot"] | {"known": [CORRELATION]}}, None, {}),
        (FITTED, None, {"pilot.known": f"annotators.crowd.taste, {CORRELATION}"}),
        (FITTED, None, {"world.length.quality-correlation": "0"}),
        (FITTED, {CORRELATION: [0, 0.5]}, {}),
    ],
)
def test_the_users_own_value_is_not_varied(source, vary, overrides):
    arms = arms_of([source], vary or IGNORING, overrides).values()
    keys = [each.key for each in assumed_values(arms, True)]
    assert ("world.learnable" in keys, CORRELATION in keys) == (True, False)


@pytest.mark.parametrize(
    ("key", "message"), [("world.lernable", "Did you mean 'world.learnable'"), ("annotators.x.taste", "no group 'x'")]
)
def test_a_misspelt_known_key_is_refused(key, message):
    with pytest.raises(InputError, match=message):
        prefaudit.compare(FITTED, vary=IGNORING, overrides={"pilot.known": key})


def test_the_estimates_move_as_the_algebra_says_and_keep_their_intervals():
    scenario = open_scenario(FITTED)
    correlation = assumed_values([scenario], False)[0]
    # Quality gains a part, worth * length, which the cue gives up.
    assert correlation.others == pytest.approx([1.3 / np.hypot(1.3, 1.7)], abs=0.015)
    moved, worth = correlation.at(0.3, scenario), 1.7 * 0.3 / np.sqrt(1 - 0.3**2)
    found = moved.world.response_sd, moved.annotators[0].length_cue, moved.annotators[0].tie_rate
    assert found == pytest.approx((np.hypot(1.7, worth), 1.3 - worth, 0.3), abs=0.03)
    assert uncertain_values(moved).keys() == scenario.pilot.intervals.keys()


def test_an_estimate_that_the_user_changed_stays_and_a_dropped_group_confuses_nothing():
    edited = open_scenario(FITTED, {"annotators.0.tie_rate": 0.1})
    assert assumed_values([edited], False)[0].at(0.5, edited).annotators[0].tie_rate == 0.1

    judge = {"kind": "llm_judge", "length_cue": 2.0}
    pilot = FITTED["pilot"] | {"intervals": FITTED["pilot"]["intervals"] | {"annotators.1.length_cue": [1, 2, 3]}}
    arms = [open_scenario(FITTED | {"pilot": pilot, "annotators": [each]}) for each in (*FITTED["annotators"], judge)]
    correlation = assumed_values(arms, False)[0]
    people, model = (correlation.at(0.6, arm) for arm in arms)
    assert people.world == model.world
    assert (people.annotators[0].length_cue, model.annotators[0].length_cue) == pytest.approx((0, 0.7), abs=0.15)


def test_a_change_that_breaks_the_match_is_pointed_out_with_its_cure():
    (note,) = mismatches([open_scenario(FITTED, {CORRELATION: 0.6, "world.learnable": 0.5})])
    assert note.startswith("You changed quality_correlation, but")
    cure = dict(word.split("=") for word in note.split() if "=" in word)
    assert float(cure["annotators.0.length_cue"]) == pytest.approx(0, abs=0.06)
    assert not mismatches([open_scenario(FITTED, {CORRELATION: 0.6} | cure)])
    assert not mismatches([open_scenario(FITTED, {"world.learnable": 0.5, "protocol.pay_per_vote": 1})])


def test_an_objective_that_is_only_the_panels_weights_is_varied_under_a_priority():
    weights = {"accuracy": 0.8, "safety": 0.2}
    intervals = {f"annotators.*.weights.{name}": [0, weight, 1] for name, weight in weights.items()}
    source = open_scenario(
        FITTED | {"pilot": {"votes": 500, "intervals": intervals}},
        {"world.objective": weights, "annotators.0.weights": weights},
    )
    priorities = {"guideline.priority": ["accuracy", "safety"]}
    safety = varied_in(source, priorities)["world.objective.safety"]
    moved = safety.at(safety.others[-1], source)
    assert (moved.world.objective.safety, moved.annotators) == (1.6, source.annotators)
    assert "world.objective.safety" not in varied_in(source, priorities, **{"world.objective.accuracy": 2})


def leads(mean, sd, rng):
    drawn = rng.normal(mean, sd, 100)
    return lambda count: drawn[:count]


@pytest.mark.parametrize(
    ("moved", "sd", "least", "most"), [(0.03, 0.04, 0.93, 1), (0.015, 0.02, 0.8, 1), (0, 0.01, 0, 0.1)]
)
def test_a_noisy_lead_is_kept_and_a_vanished_one_is_not(moved, sd, least, most):
    """The lead was three points. Eight replicates alone would show the first two less than one time in three."""
    rng = np.random.default_rng(0)
    held = [lead_holds(leads(moved, sd, rng), leads(0.03, sd, rng), 20, 0.01, 0.99)[0] for _ in range(150)]
    assert least <= np.mean(held) <= most


def compared(monkeypatch, accuracy, vary=IGNORING):
    """With a formula in place of each campaign."""

    def run(job):
        luck = np.random.default_rng([job.seed, *job.scenario.model_dump_json().encode()[::7]]).normal(0, 0.001)
        value = accuracy(job.scenario)
        return Result(error="Too slow.") if value is None else Result({**unmeasured, "accuracy": value + luck})

    unmeasured = dict.fromkeys(OUTCOMES, 1.0)
    for module in ("compare_scenarios", "fit_sensitivity", "sensitivity"):
        monkeypatch.setattr(f"prefaudit.studies.{module}.simulate_run", run)
    return compare_scenarios(arms_of([FITTED], vary, {}), 10, "accuracy", True, Workers(1))


def test_each_arm_is_given_the_range_in_which_it_leads(monkeypatch):
    result = compared(
        monkeypatch, lambda it: 0.7 + (it.guideline.length == "ignore") * (it.annotators[0].length_cue - 0.5) / 10
    )
    (deciding,) = [each for each in result.assumed_by_fit if each.matters]
    assert (result.winner, deciding.key, "twins" in deciding.remedy) == (None, CORRELATION, True)
    assert [each.leader for each in deciding.standings] == ["length=ignore"] * 3 + ["length=unspecified"] * 2
    assert deciding.finding.startswith("From 0 to 0.3")


def test_a_draw_that_hangs_on_an_assumed_value_is_not_called_small(monkeypatch):
    result = compared(monkeypatch, lambda it: 0.7 + (it.guideline.length == "ignore") * it.annotators[0].taste / 10)
    assert (result.winner, "hangs on taste" in result.headline, "is small" in result.summary) == (None, True, False)


def test_no_winner_is_named_where_campaigns_fail(monkeypatch):
    result = compared(
        monkeypatch, lambda it: None if it.world.learnable < 0.5 else 0.7 + (it.guideline.length == "ignore") / 10
    )
    findings = [each.finding for each in result.assumed_by_fit if each.matters]
    assert (result.winner, [finding.count("cannot be completed") for finding in findings]) == (None, [1])


def planned(quality, target=None, is_power=False, any_rule=False):
    def score(scenario):
        value = quality(scenario) + np.random.default_rng(scenario.seed).normal(0, 0.002)
        return Score(float(value > 0.7) if is_power else value, value, Delivery())

    start = open_scenario(FITTED, {"annotators.0.size": 8, "annotators.0.spammers": 0.1, "protocol.votes_per_pair": 3})
    start = open_scenario(start, {"pilot.known": [kind for kind in RANGES if kind.endswith(("_sd", "clickers"))]})
    keep = [choice for choice in CHOICES if choice not in ("votes_per_pair", "gold", "firing")]
    return PlanReport(
        make_plan(
            start, Goal("known", "Quality", "A formula.", score, is_power), target, keep, Workers(1), any_rule=any_rule
        )
    )


def test_a_plan_makes_the_change_that_holds_and_not_the_one_that_hangs(rough_plan):
    def quality(it):
        firing = bool(it.protocol.removal) * (it.protocol.gold_gap - 3) / 50
        return 0.7 + 0.03 * (it.protocol.votes_per_pair == 1) + firing - it.annotators[0].taste / 5

    report = planned(quality, any_rule=True)
    document = json.loads(json.dumps(report.to_dict()))
    assert (report.scenario.protocol.votes_per_pair, report.scenario.protocol.removal) == (1, None)
    assert {each["hangs_on"]["key"] for each in document["tried"] if each["hangs_on"]} == {"protocol.gold_gap"}
    assert any("votes on your gold" in note for note in document["notes"])
    (moving,) = [each for each in document["assumed_by_fit"] if each["matters"]]
    assert (moving["key"], moving["quality"]) == ("annotators.0.taste", pytest.approx(0.63, abs=0.005))
    assert f"from {moving['quality']:.1%} to" in report.headline
    assert "Not kept: it gains with protocol.gold_gap" in report.to_html()


def test_a_power_keeps_a_change_that_has_nothing_to_detect_at_another_value(rough_plan):
    report = planned(
        lambda it: 0.6 + (it.protocol.votes_per_pair == 1) * max(0, it.annotators[0].length_cue - 0.3), is_power=True
    )
    assert report.scenario.protocol.votes_per_pair == 1
    assert "from 0.0% to 100.0%" in report.headline


@pytest.mark.parametrize(("target", "reach"), [(0.8, "beyond the budgets tried"), (0.95, "unreachable")])
def test_a_target_is_unreachable_only_at_every_assumed_value(rough_plan, target, reach):
    assert planned(lambda it: 0.7 + it.world.length.quality_correlation / 4, target).plan.reach == reach


@pytest.mark.slow
def test_ignoring_length_wins_only_once_the_correlation_is_known(cli, write, tmp_path, monkeypatch):
    monkeypatch.setattr("prefaudit.studies.robustness.CONFIRMING", 8)
    monkeypatch.setattr("prefaudit.studies.robustness._LAST_STAGE", 8)
    path, guideline = write(json.dumps(FITTED), "fitted.yaml"), write("length: ignore\n", "ignore.yaml")
    known = "pilot.known=world.learnable,annotators.*.taste"
    options = [path, guideline, "--skip-assumptions", "--replicates", 8, "--jobs", 1, "--set", known]
    status, out, _ = cli("compare", *options)
    document = json.loads((tmp_path / "prefaudit-out/compare.json").read_text())
    assert (status, document["winner"], "padded twins" in " ".join(out.split())) == (0, None, True)
    assert [each["leader"] for each in document["assumed_by_fit"][0]["standings"]] == ["ignore", None]
    assert "What the pilot did not settle" in (tmp_path / "prefaudit-out/compare.html").read_text()
    assert cli("compare", *options, "--set", f"{CORRELATION}=0")[1].startswith("ignore wins")


@pytest.mark.slow
def test_a_winner_that_holds_everywhere_is_named():
    report = prefaudit.compare(
        FITTED, vary={"protocol.budget": [15, 150]}, overrides={"protocol.pay_per_vote": 0.3}, replicates=8, jobs=1
    )
    assert (report.winner, len(report.result.assumed_by_fit)) == ("budget=150", 3)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "value"), [(CORRELATION, 0.6), ("annotators.0.spammers", 0.1)])
def test_simulated_votes_stay_as_they_were(key, value):
    def shares(scenario):
        log = VoteLog(vote_log(Campaign(scenario).run(), with_texts=False))
        return [LOG_MEASURES[name][1](log).mean for name in ("longer_share", "agreement", "tie_share", "left_share")]

    larger = {"annotators.0.size": 10, "annotators.0.workload_sd": 0, "protocol.votes_per_pair": 2}
    larger |= {"annotators.0.rest": 3}
    scenario = open_scenario(FITTED, larger | {"protocol.budget": 7500})
    (assumed,) = [each for each in assumed_values([scenario], False) if each.key == key]
    assert shares(assumed.at(value, scenario)) == pytest.approx(shares(scenario), abs=0.025)
    assert shares(open_scenario(scenario, {key: value})) != pytest.approx(shares(scenario), abs=0.025)


@pytest.mark.slow
@pytest.mark.parametrize("lacks", [[], ["seconds", "left_length", "right_length", "left_text", "right_text"]])
def test_what_is_read_back_as_assumed_is_what_fit_marked(lacks, monkeypatch):
    monkeypatch.setattr("prefaudit.studies.fit.posterior.DRAWS", 20)
    monkeypatch.setattr("prefaudit.studies.fit.posterior._LEAPFROG_STEPS", (3, 6))
    monkeypatch.setattr("prefaudit.studies.fit.workloads._ROUNDS", (12, 14))
    protocol = {"budget": 120, "votes_per_pair": 1 if lacks else 3, "order": "fixed" if lacks else "random"}
    truth = {
        "version": 2,
        "world": {"kind": "rlhf"},
        "annotators": [{"size": 8, "workload_sd": 0}],
        "protocol": protocol,
    }
    votes = prefaudit.simulate(truth).votes.drop(columns=lacks, errors="ignore")
    fitted = fit_scenario(VoteLog(prefaudit.read_votes(votes)), "pilot", 0, Workers(1))
    (origins,) = Origins.of([fitted.scenario])
    read_back = {key for kind in RANGES for key in origins.assumed(kind)}
    marked = {key for key, each in fitted.values.items() if each.origin == "assumed"}
    assert read_back & fitted.values.keys() <= marked
    not_varied = {"sharpness", "budget", "order", "votes_per_pair", "median", "prompts", "tie_rate"}
    assert {name_of(key) for key in marked - read_back} <= not_varied
    assert {kind_of(key) for key in read_back} >= {CORRELATION, "protocol.gold_gap"}
