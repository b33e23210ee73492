import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import prefaudit
from prefaudit import InputError
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.variation import uncertain_values, varied
from prefaudit.studies.fit.criteria import fit_criteria
from prefaudit.studies.fit.weights import _latent
from prefaudit.votes.log import VoteLog

WEIGHTS = {"Facts": 0.6, "size": 0.6, "<b>Ton: #1, v2.0</b>": 0.0}


def pilot(pairs=1500, people=3, noise=(0.3, 1.2, 0.5)):
    """Each person's mood colours all their answers, and every pair is shown one way round to people who lean left."""
    rng = np.random.default_rng(0)
    gaps, pair = rng.normal(size=(4, pairs)), np.repeat(np.arange(pairs), people)
    plan = pd.DataFrame({"prompt": pair, "annotator": (pair + np.tile(np.arange(people), pairs)) % 4})
    plan = plan.assign(left=[f"{n}a" for n in pair], right=[f"{n}b" for n in pair])
    mood, overall = rng.normal(0.4, 0.6, len(pair)), np.array([*WEIGHTS.values(), 0.28**0.5]) @ gaps
    logs = []
    for name, gap, sd in zip(["Overall", *WEIGHTS], [overall, *gaps[:3]], [0.5, *noise], strict=True):
        liking = gap[pair] + mood + rng.normal(0, sd, len(pair))
        logs.append(
            plan.assign(criterion=name, winner=np.select([liking > 0.3, liking < -0.3], ["left", "right"], "tie"))
        )
    return pd.concat(logs, ignore_index=True)


def criteria_of(votes, overall=None):
    return fit_criteria(VoteLog(prefaudit.read_votes(votes)), overall, 0)


def test_latent_correlations_agree_with_the_bivariate_normal():
    for correlation in (-0.7, 0.1, 0.9):
        below = multivariate_normal(cov=[[1, correlation], [correlation, 1]]).cdf
        opposed = multivariate_normal(cov=[[1, -correlation], [-correlation, 1]]).cdf
        moment = 2 * (below([-0.3, -0.8]) - opposed([-0.3, -0.8]))
        assert _latent(np.array([moment]), 0.3, 0.8) == pytest.approx(correlation, abs=0.002)


def test_a_noisy_criterion_keeps_its_weight_and_a_halo_earns_none():
    found = criteria_of(pilot(6000))
    assert [each.value for each in found.weights.values()] == pytest.approx([0, 0.6, 0.6, 0.53], abs=0.1)
    assert list(found.weights) == ["<b>ton:_#1_v2_0</b>", "facts", "size", "other"]
    assert "not necessarily the client's" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda votes: votes.replace({"criterion": {"Overall": "Gut"}}), "no question is the overall one"),
        (lambda votes: votes.drop_duplicates(["prompt", "criterion"]), "two annotators"),
        (lambda votes: votes[(votes["criterion"] == "Overall") == (votes["prompt"] < 150)], "pairs in common"),
        (lambda votes: votes.drop(columns="annotator"), "who voted"),
        (lambda votes: votes.assign(prompt=votes["prompt"] % 5), "fewer than 20 prompts"),
        (lambda votes: votes.assign(winner="left"), "more than by chance"),
        (lambda votes: pd.concat([votes, votes[votes["criterion"] == "Facts"].assign(criterion="Truth")]), "closely"),
    ],
)
def test_weights_that_a_pilot_cannot_tell_are_assumed(change, reason):
    found = criteria_of(change(pilot(300)))
    assert {(each.origin, each.value) for each in found.weights.values()} == {("assumed", 1)}
    assert reason in found.notes[0]


def test_a_criterion_that_nobody_agrees_on_is_set_aside():
    votes = pilot()
    # The third person always differs from the first two, so agreement is at most chance's.
    rows = votes["criterion"] == "size"
    votes.loc[rows, "winner"] = np.resize(["left", "left", "right", "right", "right", "left"], rows.sum())
    weights = criteria_of(votes).weights
    assert (weights["size"].origin, weights["facts"].value) == ("assumed", pytest.approx(0.6, abs=0.15))


def test_the_overall_question_can_be_named():
    votes = pilot(600).replace({"criterion": {"Overall": "Gut feeling"}})
    assert criteria_of(votes, "gut-feeling").weights["facts"].low > 0
    with pytest.raises(InputError, match="Did you mean 'Gut feeling'"):
        criteria_of(votes, "gut feelin")
    with pytest.raises(InputError, match="one question"):
        criteria_of(votes[votes["criterion"] == "Facts"], "Facts")


@pytest.mark.slow
def test_the_scenario_has_the_users_names_and_keeps_the_panel_apart_from_the_client(rough_fit, cli, tmp_path):
    wide = pilot(600).pivot(index=["prompt", "annotator", "left", "right"], columns="criterion", values="winner")
    wide.set_axis(["<b>Ton: #1 v2.0</b>", "Facts", "winner", "size"], axis=1).reset_index().to_csv(tmp_path / "p.csv")
    columns = "criterion=winner,Facts,size,<b>Ton: #1 v2.0</b>"
    status, out, _ = cli("fit", "p.csv", "--map", columns, "--out", "fitted.yaml", "--jobs", 1)
    assert (status, "The panel's weights are" in out) == (0, True)
    assert "<b>ton" not in (tmp_path / "fitted.check.html").read_text()
    scenario = open_scenario(tmp_path / "fitted.yaml", {"world.objective.facts": 9, "guideline.priority": "Facts"})
    assert scenario.world.criteria == ("<b>ton:_#1_v2_0</b>", "facts", "other", "size", "style")
    assert scenario.annotators[0].weights.facts == pytest.approx(0.6, abs=0.25)
    assert uncertain_values(scenario) == scenario.pilot.intervals
    assert varied(scenario).annotators[0].weights.size != scenario.annotators[0].weights.size
    without = open_scenario(scenario, {"annotators.*.weights": "none"})
    assert varied(without).annotators[0].weights is None
