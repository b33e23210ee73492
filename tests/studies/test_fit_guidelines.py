import json

import numpy as np
import pandas as pd
import pytest

import prefaudit
from prefaudit.simulator.scenario_file import load_guideline, open_scenario
from prefaudit.simulator.schema import Effects
from prefaudit.simulator.variation import varied
from prefaudit.studies.fit.arms import pilot_with_arms
from prefaudit.studies.fit.differences import differences
from prefaudit.studies.fit.gold import sharpness_for
from prefaudit.studies.fit.guidelines import fit_guidelines, guideline_notes
from prefaudit.studies.fit.voting import VotingModel
from prefaudit.votes.log import VoteLog

PLAIN = {"size": 6, "spammers": 0, "workload_sd": 0, "shift_hours": 24}
SOURCE = {"version": 2, "world": {"kind": "rlhf"}, "annotators": [PLAIN], "protocol": {"budget": 120}}


def arm(name, budget=120, *, with_gold=False, **effects):
    """Every arm has the same pairs, and its own people."""
    made = prefaudit.simulate(
        SOURCE | {"guideline": {"name": name, "effects": effects}, "protocol": {"budget": budget}}
    )
    votes = made.votes.assign(annotator=f"{name}/" + made.votes["annotator"])
    is_better = made.truth.votes["left_quality"] > made.truth.votes["right_quality"]
    return votes.assign(gold=np.where(is_better, "left", "right")) if with_gold else votes


def pilot_of(*arms):
    return pilot_with_arms(VoteLog(prefaudit.read_votes(pd.concat(arms, ignore_index=True))))


def draws_with(**means):
    rng = np.random.default_rng(0)
    names = ("sharpness", "taste", "position_bias", "length_cue", "tie_rate")
    return {f"arm_{name}": rng.normal([0, means.get(name, 0)], [0, 0.1], (2000, 2)) for name in names}


def test_the_gradient_is_that_of_the_density():
    pilot, _ = pilot_of(arm("a", 60), arm("b", 60, length_cue=1), arm("c", 60, tie_odds=0))
    model, rng = VotingModel(pilot), np.random.default_rng(0)
    at = model.start + rng.normal(size=len(model.start))
    assert all(np.ptp(state.values) for name, state in model.evaluate(at).states.items() if name.startswith("arm_"))
    for step in 1e-6 * rng.normal(size=(5, len(at))):
        rise = model.evaluate(at + step).log_density - model.evaluate(at - step).log_density
        assert rise == pytest.approx(2 * model.evaluate(at).gradient @ step, rel=1e-4, abs=1e-9)


def test_the_first_arm_has_ties_and_stray_votes_are_counted():
    pilot, notes = pilot_of(arm("c", 60), arm("a", 60, tie_odds=0), arm("b", 60), arm("tiny", 9))
    assert (pilot.arms, len(pilot.log)) == (("b", "c", "a"), 600)
    assert "leaves out 30 votes" in notes[0]


@pytest.mark.parametrize("column", ["annotator", "group"])
def test_a_guideline_is_not_credited_with_what_its_own_voters_are_like(column):
    pilot, notes = pilot_of(*(arm(name, 60).assign(**{column: name}) for name in "ab"))
    assert (pilot.arms, "cannot be told from those who voted" in notes[0]) == ((), True)


def test_a_judge_counts_once_in_each_order_under_each_guideline():
    votes = (
        arm("a").drop_duplicates("prompt").assign(annotator="gpt-4")[["left", "right", "winner", "annotator", "prompt"]]
    )
    swapped = votes.assign(left=votes["right"], right=votes["left"])
    pilot, _ = pilot_of(*(each.assign(guideline=name) for name in "ab" for each in (votes, swapped, votes)))
    assert pilot.used.tolist() == np.repeat([True, True, False] * 2, len(votes)).tolist()


def test_only_an_effect_that_is_shown_is_simulated():
    # The model's draws claim more ties, which the votes do not bear out.
    pilot, _ = pilot_of(arm("a"), arm("b", length_cue=-3))
    first, second = fit_guidelines(pilot, draws_with(length_cue=-1, sharpness=0.15, tie_rate=1), open_scenario(SOURCE))
    assert (first.shown, second.shown, second.guideline.assumed) == ([], ["length_cue"], {})
    assert second.effects["sharpness"].high == pytest.approx(np.exp(0.15 + 0.196), rel=0.03)
    assert second.effects["seconds"].origin == "assumed"
    drawn = [varied(open_scenario(SOURCE | {"guideline": second.guideline, "seed": seed})) for seed in range(100)]
    assert np.std([each.guideline.effects.length_cue for each in drawn]) == pytest.approx(0.1, rel=0.3)


def test_agreement_does_not_pass_for_accuracy_where_arms_disagree():
    pilot, _ = pilot_of(arm("a"), arm("b"))
    fitted = fit_guidelines(pilot, draws_with(sharpness=1, taste=1), open_scenario(SOURCE))
    assert (fitted[1].shown, fitted[1].effects["sharpness"].origin) == ([], "assumed")
    assert "no gold says which is right" in guideline_notes(pilot, fitted)[1]


def test_gold_gives_back_a_planted_sharpness_and_overrules_agreement():
    pilot, _ = pilot_of(arm("a", 900, with_gold=True), arm("b", 900, with_gold=True, sharpness=0.5, position_bias=1))
    scenario = open_scenario(SOURCE)
    shifts = sharpness_for(differences(pilot, 1)["gold_accuracy"], pilot, scenario, Effects(position_bias=1))
    assert np.exp(np.median(shifts)) == pytest.approx(0.5, abs=0.13)
    assert fit_guidelines(pilot, draws_with(sharpness=1), scenario)[1].effects["sharpness"].high < 1


@pytest.mark.slow
def test_planted_effects_come_back_in_files_that_compare_takes(rough_fit, cli, tmp_path):
    planted = {"length_cue": 1.5, "tie_odds": 0.1, "seconds": 2}
    pd.concat([arm("../V 1", 300), arm("<i>v2</i>", 300, **planted)]).to_parquet(tmp_path / "pilot.parquet")
    status, out, _ = cli("fit", "pilot.parquet", "--out", "fitted.yaml", "--jobs", 1)
    files = ["fitted.yaml", "fitted.guideline-v-1.yaml", "fitted.guideline-i-v2-i.yaml"]
    assert (status, " ".join(files) in " ".join(out.split())) == (0, True)
    assert "<i>v2" not in (tmp_path / "fitted.check.html").read_text()
    effects = load_guideline(tmp_path / files[2]).effects
    assert (effects.length_cue, effects.seconds) == pytest.approx((1.5, 2), rel=0.4)
    assert effects.tie_odds < 0.3
    checks = json.loads((tmp_path / "fitted.check.json").read_text())["checks"]
    assert checks["tie_share under <i>v2</i>"]["simulated"]["value"] < checks["tie_share"]["simulated"]["value"] / 2

    compared = prefaudit.compare(*(tmp_path / name for name in files), replicates=3, jobs=1).to_dict()
    assert not [each for each in compared["assumptions"] if each["name"] in planted]
    assert compared["assumed_by_fit"][0]["key"] == "<i>v2</i>.effects.sharpness"
    first, second = (each["tie_share"]["value"] for each in compared["arms"].values())
    assert second < first / 2


@pytest.mark.slow
@pytest.mark.parametrize(("interval", "winner"), [([2.5, 3, 4], "v2"), ([0.5, 3, 4], None), ([0.5, 2, 4], "v2")])
def test_no_guideline_wins_on_a_sharpness_that_its_pilot_left_open(interval, winner):
    """In the last case the user has put in a value of their own."""
    measured = {"name": "v2", "effects": {"sharpness": 3}, "pilot": {"intervals": {"effects.sharpness": interval}}}
    start = {"version": 2, "annotators": [{"size": 6, "sharpness": 0.3}], "protocol": {"budget": 150}}
    arms = start | {"name": "v1"}, start | {"name": "v2", "guideline": measured}
    assert prefaudit.compare(*arms, replicates=10, test_assumptions=False, jobs=1).winner == winner


@pytest.mark.slow
def test_judges_who_all_see_every_pair_can_be_simulated(rough_fit):
    votes = arm("a")
    votes["annotator"] = "gpt-" + votes.groupby("prompt").cumcount().astype(str)
    report = prefaudit.fit(pd.concat([votes.iloc[9:], votes.assign(guideline="b")]), judges=["gpt-*"], jobs=1)
    assert "not simulated" not in {check.standing for check in report.checks.values()}
    assert report.guidelines["b"].effects == Effects()
