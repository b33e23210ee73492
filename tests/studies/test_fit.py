import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import prefaudit
from prefaudit import InputError
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.variation import uncertain_values, varied
from prefaudit.studies.fit import check, times
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.studies.fit.values import estimated
from prefaudit.studies.fit.voting import VotingModel
from prefaudit.studies.workers import Workers
from prefaudit.votes.log import VoteLog

PLANTED = {
    "position_bias": 0.6,
    "position_bias_sd": 0.3,
    "length_cue": -0.4,
    "tie_rate": 0.25,
    "tie_sd": 0.7,
    "spammers": 0.2,
    "seconds": 20.0,
    "pace_sd": 0.4,
    "workload_sd": 0.8,
}
TRUTH = {
    "version": 2,
    "world": {"items": 8, "prompts": 30, "item_sd": 1.0, "response_sd": 1.2},
    "annotators": [PLANTED | {"size": 30}],
    "protocol": {"budget": 450, "gold": 0.08, "twins": 0.08, "repeats": 0.04},
}


def model_of(votes):
    return VotingModel(PilotLog.of(VoteLog(prefaudit.read_votes(votes))))


@pytest.mark.slow
def test_planted_values_come_back_and_the_file_says_how_sure_each_is(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(check, "CAMPAIGNS", 10)
    monkeypatch.setattr("prefaudit.studies.fit.posterior.DRAWS", 70)
    monkeypatch.setattr("prefaudit.studies.fit.workloads._ROUNDS", (20, 30))
    planted = PLANTED | {"position_bias": 0.9, "length_cue": -0.9}
    prefaudit.simulate(TRUTH | {"annotators": [planted | {"size": 30}]}).votes.to_parquet(tmp_path / "pilot.parquet")
    status, out, _ = cli("fit", "pilot.parquet", "--out", "fitted.yaml", "--jobs", 1)
    document = json.loads((tmp_path / "fitted.check.json").read_text())
    truth = {f"annotators.0.{key}": value for key, value in planted.items()}
    truth |= {"world.item_sd": 1.0, "world.response_sd": 1.2, "protocol.gold_gap": 4.0}
    found = {key: document["values"][key] for key in truth}
    # Twelve 95% intervals, whose errors go together: a few may miss, but none by its own width.
    misses = [
        max(each["low"] - truth[key], truth[key] - each["high"]) / (each["high"] - each["low"])
        for key, each in found.items()
    ]
    assert sum(miss > 0 for miss in misses) <= 4
    assert max(misses) < 1
    assert found["annotators.0.position_bias"]["low"] > 0 > found["annotators.0.length_cue"]["high"]
    missed = sum(each["standing"] == "missed" for each in document["checks"].values())
    assert missed <= 1
    assert (status, "clearly misses none" in " ".join(out.split())) == (0, not missed)
    assert {each["fitted"] for each in document["checks"].values()} == {True, False}

    scenario = open_scenario(tmp_path / "fitted.yaml")
    assert scenario.annotators[0].position_bias == found["annotators.0.position_bias"]["value"]
    assert uncertain_values(scenario) == scenario.pilot.intervals
    text = (tmp_path / "fitted.yaml").read_text()
    assert all(word in text for word in ("# estimated, ", "# assumed: ", "# counted", "simulated votes"))

    (tmp_path / "fitted.yaml").write_text(text.replace("pay_per_vote: 0.3", "pay_per_vote: 0.9"))
    status, _, error = cli("fit", "pilot.parquet", "--out", "fitted.yaml")
    assert (status, "edited" in error) == (2, True)


def test_the_gradient_is_that_of_the_density():
    groups = [{"size": 8, "spammers": 0.3}, {"name": "other", "size": 5}, {"name": "judge", "kind": "llm_judge"}]
    groups[2]["budget_share"] = 0.01
    model = model_of(prefaudit.simulate(TRUTH | {"annotators": groups}, overrides={"protocol.budget": 120}).votes)
    rng = np.random.default_rng(0)
    at = model.start + rng.normal(size=len(model.start))
    for step in 1e-6 * rng.normal(size=(5, len(at))):
        rise = model.evaluate(at + step).log_density - model.evaluate(at - step).log_density
        assert rise == pytest.approx(2 * model.evaluate(at).gradient @ step, rel=1e-4, abs=1e-9)


def test_the_model_of_times_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    who, design = rng.integers(40, size=1500), np.c_[np.ones(1500), rng.normal(size=1500)]
    outcome = design @ [0.2, 0.5] + rng.normal(0, 0.4, 40)[who] + rng.normal(0, 0.6, 1500)
    weights, spread, pace = times._mixed_model(design, outcome, who, True, rng)
    oracle = sm.MixedLM(outcome, design, who).fit()
    assert weights.mean(axis=0) == pytest.approx(oracle.fe_params, abs=0.01)
    assert weights.std(axis=0) == pytest.approx(oracle.bse_fe, rel=0.2)
    assert [np.median(spread), np.median(pace)] == pytest.approx(
        [oracle.scale**0.5, oracle.cov_re[0, 0] ** 0.5], rel=0.05
    )


def test_an_sd_that_may_be_zero_has_zero_in_its_interval():
    noise = np.random.default_rng(0).normal(size=4000)
    assert estimated(np.abs(1 + noise), (0, 20)).low == 0
    assert estimated(np.abs(5 + noise), (0, 20)).low == pytest.approx(5 - 1.96, abs=0.15)


def test_what_a_chosen_and_rejected_file_cannot_tell_is_assumed(rough_fit):
    rng = np.random.default_rng(0)
    sizes = rng.integers(20, 400, size=(2, 400))
    sizes = np.where(rng.random(400) < expit(2 * np.log(sizes[0] / sizes[1])), sizes, sizes[::-1])
    rows = [(f"question {n}", "a" * won, "b" * lost) for n, (won, lost) in enumerate(sizes.T)]
    values = prefaudit.fit(pd.DataFrame(rows, columns=["prompt", "chosen", "rejected"]), jobs=1).values
    assert [key for key, each in values.items() if each.origin == "estimated"] == ["annotators.0.length_cue"]
    assert values["annotators.0.length_cue"].low > 0
    assert values["annotators.0.position_bias"].value == 0


@pytest.mark.slow
def test_groups_and_a_judge_get_their_own_values_and_addresses_stay_private(rough_fit, tmp_path):
    groups = [
        {"name": "lead@corp.example", "size": 10, "taste": 1.2},
        {"name": "<b>night: #2</b>", "size": 10, "taste": -1.2},
        {"name": "gpt", "kind": "llm_judge", "position_bias": 1.5, "budget_share": 0.006},
    ]
    groups[:2] = [each | {"workload_sd": 0, "shift_hours": 24} for each in groups[:2]]
    votes = prefaudit.simulate(TRUTH | {"annotators": groups, "protocol": {"budget": 360}}).votes
    report = prefaudit.fit(votes, judges=["gpt-1"], jobs=1)
    report.save(tmp_path / "fitted.yaml")
    one, other, judge = open_scenario(tmp_path / "fitted.yaml").annotators
    assert one.taste * other.taste < 0
    assert abs(one.taste - other.taste) == pytest.approx(2.4, rel=0.5)
    assert (judge.kind, judge.size, judge.position_bias > 0.8, judge.seconds < 4) == ("llm_judge", 1, True, True)
    assert "<b>night: #2</b>" in (one.name, other.name)
    assert [path.name for path in tmp_path.iterdir() if "corp.example" in path.read_text()] == [
        "fitted.private-key.csv"
    ]
    assert "<b>night" not in report.to_html()


def test_one_annotator_who_often_ties_gets_sensible_values(rough_fit):
    alone = {"annotators": [{"size": 1, "tie_rate": 0.7}], "protocol": {"budget": 120, "votes_per_pair": 1}}
    votes = prefaudit.simulate(TRUTH | alone).votes
    model = model_of(votes)
    far_out = np.random.default_rng(0).normal(0, 300, (20, len(model.start)))
    with np.errstate(all="ignore"):
        assert all(model.evaluate(point).log_density < 0 for point in far_out)
    values = prefaudit.fit(votes, jobs=1).values
    assert values["annotators.0.tie_rate"].value == pytest.approx(0.7, abs=0.15)
    assert values["annotators.0.spammers"].origin == "assumed"


def test_a_group_keeps_its_intervals_when_another_is_put_before_it():
    source = TRUTH | {"pilot": {"intervals": {"annotators.0.position_bias": [0.4, 0.6, 0.8]}}}
    experts, crowd = varied(open_scenario(source | {"annotators": [{"name": "experts"}, PLANTED]})).annotators
    assert (experts.position_bias, crowd.position_bias != 0.6) == (0.1, True)


def test_the_check_says_where_a_scenario_fails(monkeypatch):
    monkeypatch.setattr(check, "CAMPAIGNS", 12)
    # With a lean, remembering a pair that comes back swapped would move the left share too.
    crowd = PLANTED | {"size": 30, "sharpness": 0.3, "spammers": 0, "position_bias": 0}
    forgetful = open_scenario(TRUTH | {"annotators": [crowd]}, {"protocol.repeats": 0.2})
    votes = prefaudit.simulate(forgetful, overrides={"annotators.0.memory": 1}).votes
    checks = check.check(VoteLog(votes), forgetful, Workers(1))
    assert checks["consistency"].standing == "missed"
    assert "missed" not in (checks["tie_share"].standing, checks["left_share"].standing)


def test_a_small_pilot_is_told_what_it_lacks():
    votes = prefaudit.simulate(TRUTH, overrides={"protocol.budget": 20}).votes
    with pytest.raises(InputError, match=r"too small.*needs 200.*with a winner, and needs 100.*pairs.*needs 30"):
        prefaudit.fit(votes)
    with pytest.raises(InputError, match="no annotator is called 'gpt'"):
        prefaudit.fit(votes, judges=["gpt"])


def test_draws_follow_the_intervals_unless_the_value_was_changed():
    intervals = {"world.response_sd": [1.0, 1.2, 2.0], "annotators.*.tie_sd": [0.0, 0.7, 0.9]}
    source = TRUTH | {"pilot": {"intervals": intervals}}
    draws = [varied(open_scenario(source, {"seed": seed, "annotators.0.tie_sd": 2})) for seed in range(600)]
    spreads = [each.world.response_sd for each in draws]
    assert np.quantile(spreads, [0.025, 0.5, 0.975]) == pytest.approx([1.0, 1.2, 2.0], rel=0.08)
    assert {each.annotators[0].tie_sd for each in draws} == {2}
    with pytest.raises(InputError, match=r"world\.knd"):
        uncertain_values(open_scenario(TRUTH | {"pilot": {"intervals": {"world.knd": [1, 2, 3]}}}))
