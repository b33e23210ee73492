import json
from collections import Counter

import numpy as np
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.studies.plan import trials
from prefaudit.studies.plan.choices import CHOICES, changed, describe, steps
from prefaudit.studies.plan.curve import Curve
from prefaudit.studies.plan.delivery import Delivery
from prefaudit.studies.plan.forecast import forecast
from prefaudit.studies.plan.goals import GOALS, Goal, Score, choose_goal
from prefaudit.studies.plan.planning import make_plan
from prefaudit.studies.plan.request import read_budget
from prefaudit.studies.plan.trials import Trials
from prefaudit.studies.workers import Workers

ARENA = {
    "version": 2,
    "world": {"items": 20, "prompts": 500, "item_sd": 1},
    "annotators": [{"size": 8, "workload_sd": 0, "shift_hours": 24}],
    "protocol": {"budget": 400, "pay_per_vote": 1, "votes_per_pair": 5},
}


@pytest.fixture(autouse=True)
def _usual_replicates(monkeypatch):
    """Campaigns as small as these would get twice as many."""
    monkeypatch.setattr(trials, "_USUAL_VOTES", 0)


def all_but(*choices):
    return [choice for choice in CHOICES if choice not in choices]


def formula(scenario):
    """A stand-in for a campaign, with a known best protocol, curve and floor."""
    protocol, noise = scenario.protocol, np.random.default_rng(scenario.seed).normal()
    worth = protocol.budget / (1 + abs(protocol.votes_per_pair - 2)) * (2 if protocol.removal else 1)
    quality = 1 - np.sqrt(0.1**2 + 10 / worth) + 0.002 * noise
    return Score(quality, quality, Delivery())


KNOWN = Goal("known", "Quality", "", formula)
WITH_GOLD = {"protocol.gold": 0.05}


def test_the_search_the_curve_and_the_floor_match_a_known_formula():
    plan = make_plan(open_scenario(ARENA, WITH_GOLD), KNOWN, None, (), Workers(1))
    result, best = plan.forecast, 1 - np.sqrt(0.01 + 10 / 800)
    assert (plan.chosen.protocol.votes_per_pair, bool(plan.chosen.protocol.removal)) == (2, True)
    assert describe(plan.chosen)["panel"] == "8"
    assert not result.quality.excludes(best)
    assert result.ceiling.value == pytest.approx(0.9, abs=0.004)
    assert result.next_tenth.value == pytest.approx(1 - np.sqrt(0.01 + 10 / 880) - best, rel=0.15)
    assert result.saving.value == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("target", "reach", "budget"), [(0.88, "reached", 1136), (0.7, "reached", 62.5), (0.97, "unreachable", 400)]
)
def test_a_target_gets_its_budget_or_is_called_out_of_reach(target, reach, budget):
    plan = make_plan(open_scenario(ARENA, WITH_GOLD), KNOWN, target, ["panel", "ties", "repeats"], Workers(1))
    assert (plan.reach, plan.chosen.protocol.budget) == (reach, pytest.approx(budget, rel=0.25))


def test_the_forecast_is_not_flattered_by_the_search():
    def noise(scenario):
        quality = np.random.default_rng([scenario.seed, *describe(scenario)["panel"].encode()]).normal(0.5, 0.05)
        return Score(quality, quality, Delivery())

    gains = []
    for seed in range(12):
        plan = make_plan(
            open_scenario(ARENA, {"seed": seed}), Goal("noise", "", "", noise), None, all_but("panel"), Workers(1)
        )
        gains.append(plan.forecast.mean.value - 0.5)
    assert abs(np.mean(gains)) < 4.5 * np.std(gains, ddof=1) / 12**0.5


def test_a_pilots_uncertainty_widens_the_forecast():
    def spread(scenario):
        return Score(scenario.world.item_sd / 2, 0.0, Delivery())

    scenario = open_scenario(ARENA | {"pilot": {"intervals": {"world.item_sd": [0.8, 1, 1.2]}}})
    found = forecast(scenario, scenario, None, Trials(Goal("spread", "", "", spread), Workers(1))).quality
    assert [found.low, found.high] == pytest.approx([0.4, 0.6], abs=0.08)


def test_the_command_prefers_new_pairs_to_more_votes_and_writes_a_scenario(cli, write, tmp_path, rough_plan):
    path = write(json.dumps(ARENA), "arena.yaml")
    status, out, _ = cli("plan", path, "--budget", "$400", "--keep", ",".join(all_but("votes_per_pair")), "--jobs", 1)
    document = json.loads((tmp_path / "prefaudit-out/plan.json").read_text())
    assert (status, out.startswith("A budget of 400 buys")) == (0, True)
    assert open_scenario(tmp_path / "prefaudit-out/plan.yaml").protocol.votes_per_pair <= 2
    assert document["gain"]["low"] > 0
    assert document["delivery"]["usable"]["value"] == document["before"]["delivery"]["paid"]["value"] == 400
    assert document["quality"]["value"] < document["ceiling"]["value"]
    assert "Quality against cost" in (tmp_path / "prefaudit-out/plan.html").read_text()


@pytest.mark.parametrize(("goal", "key"), [("position", "position_bias"), ("length", "length_cue")])
def test_power_is_the_share_of_campaigns_that_flag(goal, key):
    changes = {"protocol.twins": 0.3, "annotators.0.size": 20, "protocol.budget": 800}
    arms = [open_scenario(ARENA, changes | {f"annotators.0.{key}": size}) for size in (0, 1.5)]
    none, large = Trials(GOALS[goal], Workers(1)).score(arms, range(4), "")
    assert none.quality.sum() <= 1
    assert large.quality.all()


def test_guidelines_are_told_apart_only_if_they_differ(write):
    scenario = open_scenario(ARENA, {"annotators.0.size": 30, "protocol.budget": 1000})
    plain, longer = (open_scenario(ARENA, {"guideline.length": rule}).guideline for rule in ("ignore", "prefer_longer"))
    alike, unlike = (
        Trials(choose_goal(None, scenario, [plain, other]), Workers(1)).score([scenario], range(5), "")[0]
        for other in (plain, longer)
    )
    assert alike.quality.sum() <= 2
    assert alike.surrogate.min() > 0
    assert unlike.quality.all()


def test_every_mix_of_people_and_judges_can_be_carried_out():
    start = open_scenario(ARENA | {"annotators": [*ARENA["annotators"], {"kind": "llm_judge", "budget_share": 0.01}]})
    start = open_scenario(start, {"protocol.votes_per_pair": 1})
    mixes = [changed(start, change) for change in steps(start, GOALS["ranking"], ())["the mix of people and judges"]]
    shares = [(prefaudit.simulate(mix).votes["group"] == "judge").mean() for mix in mixes]
    assert shares == pytest.approx([0, 1 / 3, 2 / 3, 1], abs=0.02)
    assert all(mix.protocol.budget <= 400 for mix in mixes)


def test_a_clear_loser_gets_few_campaigns_and_a_useless_control_none():
    seen = Counter()

    def counting(scenario):
        seen[scenario.protocol.votes_per_pair, scenario.protocol.gold, scenario.protocol.repeats] += 1
        return formula(scenario)

    start = open_scenario(ARENA, {"protocol.votes_per_pair": 2})
    make_plan(
        start, Goal("known", "", "", counting), None, all_but("votes_per_pair", "gold", "firing", "repeats"), Workers(1)
    )
    assert seen[1, 0, 0] == seen[5, 0, 0] <= 4
    assert not any(gold or repeats for _, gold, repeats in seen)


def test_a_curve_gives_no_cost_for_what_it_never_reaches():
    curve = Curve(np.array([1.0, 4.0, 16.0]), np.array([[0.5], [0.7], [0.69]]))
    assert [curve.cost_of(level) for level in (0.4, 0.6, 0.7, 0.71)] == pytest.approx([1, 2, 4, np.inf])


def test_amounts_as_people_type_them():
    assert list(map(read_budget, ["5000", "5,000", "$5 000", "5k", "12.50"])) == [5000, 5000, 5000, 5000, 12.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": "5.000"}, "takes an amount"),
        ({"budget": 0.5}, "buys no vote"),
        ({"budget": 1e6}, "limit for a plan"),
        ({"budget": 10, "target": 0.9}, "not both"),
        ({"target": 90}, "between 0 and 1"),
        ({"goal": "rankng"}, "Did you mean 'ranking'"),
        ({"goal": "guidelines"}, "--guideline FILE twice"),
        ({"goal": "ranking", "overrides": {"world.kind": "rlhf"}}, "takes an arena"),
        ({"keep": ["gld"]}, "Did you mean 'gold'"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        prefaudit.plan(ARENA, jobs=1, **arguments)
