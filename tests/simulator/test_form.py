import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import prefaudit
from prefaudit import InputError
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.studies.outcomes import measure
from prefaudit.votes.schema import Provenance

EVERYTHING = {"scale": 7, "both_bad": True, "skip": True, "criteria": ["Safety", "tone"]}
NO_TIME = {"point_time": 0, "question_time": 0}


def campaign(form, votes=3000, world=None, protocol=None, seed=0, **group):
    return prefaudit.simulate(
        {
            "version": 2,
            "seed": seed,
            "world": {"kind": "rlhf"} | (world or {}),
            "annotators": [{"spammers": 0, "workload_sd": 0.3} | group],
            "protocol": {"budget": votes, "pay_per_vote": 1} | (protocol or {}),
            "form": form,
        }
    )


def with_truth(simulation):
    return pd.concat([simulation.votes, simulation.truth.votes], axis=1)


def test_grades_and_criteria_leave_every_side_as_it_was():
    protocol = {"gold": 0.1, "repeats": 0.1}
    plain = campaign({}, 600, protocol=protocol).votes
    graded = campaign({"scale": 7, "criteria": ["tone"], "assumptions": NO_TIME}, 600, protocol=protocol).votes
    overall = graded[graded["criterion"] == "overall"].reset_index(drop=True)
    pd.testing.assert_frame_equal(overall[plain.columns], plain)
    assert set(graded.columns) - set(plain.columns) == {"criterion", "strength"}


@pytest.mark.parametrize("scale", range(2, 8))
def test_a_scale_has_its_points_and_no_others(scale):
    votes = campaign({"scale": scale}, 600).votes
    assert len(votes.drop_duplicates(["winner", "strength"] if scale > 3 else ["winner"])) == scale
    assert scale < 4 or ((votes["strength"] == "0") == (votes["winner"] == "tie")).all()


def test_without_noise_the_grades_follow_the_ordered_logit():
    form = {"scale": 6, "habits": {"grade_sd": 0, "grade_margin": 2, "middle_grade": 4}}
    votes = with_truth(campaign(form | {"assumptions": {"grade_noise": 0}}, 6000, tie_rate=0))
    signed = votes["strength"].astype(int) * np.where(votes["winner"] == "left", 1, -1)
    for least, cut in {3: 4, 2: 1, 1: 0, -1: -1, -2: -4}.items():
        assert (signed >= least).mean() == pytest.approx(expit(votes["log_odds"] - cut).mean(), abs=0.02)


def test_people_differ_in_their_grades_as_the_truth_says():
    simulation = campaign({"scale": 7, "habits": {"grade_sd": 0.8}})
    sided = simulation.votes[simulation.votes["winner"] != "tie"]
    mean = sided["strength"].astype(int).groupby(sided["annotator"]).mean()
    assert mean.corr(np.log(simulation.truth.annotators["grade_margin"])) < -0.85


@pytest.mark.parametrize(("conduct", "tells"), [({}, True), ({"spammers": 1}, False), ({"side_clickers": 1}, False)])
def test_only_a_readers_grades_say_how_far_apart_the_sides_are(conduct, tells):
    votes = with_truth(campaign({"scale": 7}, **conduct)).query("winner != 'tie'")
    grade = votes["strength"].astype(int)
    with_gap = grade.corr((votes["left_quality"] - votes["right_quality"]).abs())
    assert with_gap > 0.12 if tells else abs(with_gap) < 0.08
    assert abs(grade.corr(votes["winner"] == "left")) < 0.1


def test_a_forced_choice_gets_the_lowest_grade():
    odd, even = (campaign({"scale": scale, "assumptions": NO_TIME}, 600).votes for scale in (7, 6))
    tied = odd["winner"] == "tie"
    assert set(even["strength"][tied]) == {"1"}
    assert even[~tied].equals(odd[~tied])


@pytest.mark.slow
def test_both_bad_follows_the_better_responses_quality():
    habits = {"both_bad_rate": 0.3, "both_bad_slope": 0.8, "both_bad_sd": 0}
    simulation = campaign({"both_bad": True, "habits": habits}, 6000)
    votes = with_truth(simulation)
    qualities = np.sort(votes[["left_quality", "right_quality"]], axis=1)
    found = sm.Logit((votes["winner"] == "both_bad").to_numpy(), sm.add_constant(qualities)).fit(disp=0).params
    assert found == pytest.approx([np.log(0.3 / 0.7), 0, -0.8], abs=0.2)
    assert measure(simulation.record)["both_bad_share"] == (votes["winner"] == "both_bad").mean()


def test_a_skipped_pair_is_counted_unpaid_and_goes_to_someone_else():
    simulation = campaign({"skip": True, "habits": {"skip_rate": 0.2, "skip_sd": 0}})
    votes, read = simulation.votes, Provenance.of(simulation.votes)
    skips = read.skipped["labelled skip"]
    assert skips / (skips + len(votes)) == pytest.approx(0.2, abs=0.03)
    assert read.skips == simulation.truth.annotators["skips"].to_dict()
    assert sum(read.skips.values()) == skips == measure(simulation.record)["skips"]
    assert len(votes) == 3000
    assert set(votes.groupby("prompt")["annotator"].nunique()) == {3}


@pytest.mark.slow
def test_by_the_hour_a_form_costs_the_time_that_it_is_said_to_take():
    hourly, plain = {"budget": 400, "pay_per_hour": 15}, campaign({}, protocol={"budget": 400, "pay_per_hour": 15})
    longer = campaign({"scale": 7, "criteria": ["a", "b"], "assumptions": {"point_time": 0.1}}, protocol=hourly)
    factor = 1.4 * 1.6
    assert longer.scenario.task_seconds(longer.scenario.annotators[0]) == pytest.approx(37 * factor)
    assert longer.scenario.task_price(longer.scenario.annotators[0]) == pytest.approx(37 * factor * 15 / 3600)
    assert plain.record.paid_votes / longer.record.paid_votes == pytest.approx(factor, rel=0.07)
    skipping = campaign({"skip": True, "habits": {"skip_rate": 0.5, "skip_sd": 0}}, protocol=hourly)
    assert plain.record.paid_votes / skipping.record.paid_votes == pytest.approx(1.5, rel=0.1)


@pytest.mark.parametrize("halo", [0, 0.6])
@pytest.mark.slow
def test_a_criterion_is_judged_on_itself_with_a_halo(halo):
    form = {"criteria": ["Safety", "accuracy"], "habits": {"halo": halo}}
    votes = with_truth(campaign(form, world={"objective": {"accuracy": 1}}, length_cue=0, position_bias=0))
    gaps = (votes["left_quality"] - votes["right_quality"]).to_numpy().reshape(-1, 3)
    assert gaps[:, 2] == pytest.approx(gaps[:, 0])
    winner = votes["winner"].to_numpy()[1::3]
    found = sm.Logit(winner[winner != "tie"] == "left", gaps[winner != "tie", :2]).fit(disp=0).params
    assert found == pytest.approx([halo, 1 - halo], abs=0.17)


def test_a_remembered_repeat_is_the_whole_form_mirrored():
    protocol = {"repeats": 0.3, "repeat_after_minutes": 0, "votes_per_pair": 1}
    votes = campaign(EVERYTHING, 300, protocol=protocol, memory=1, rest=0, seconds=0.001, shift_hours=24).votes
    votes["chosen"] = votes["winner"].mask(votes["winner"] == "left", votes["left"])
    votes["chosen"] = votes["chosen"].mask(votes["winner"] == "right", votes["right"])
    answers = votes.groupby(["prompt", "annotator", "criterion"])[["chosen", "strength"]]
    assert (answers.size() == 2).sum() > 150
    assert (answers.nunique() == 1).all(axis=None)


@pytest.mark.parametrize("seed", range(16))
def test_any_form_in_a_small_panel_spends_its_budget_and_keeps_its_truth_in_step(seed):
    rng = np.random.default_rng(seed)
    form = {
        "scale": int(rng.integers(2, 8)),
        "both_bad": bool(rng.integers(2)),
        "skip": True,
        "criteria": ["safety", "tone"][: rng.integers(3)],
        "habits": {"skip_rate": rng.uniform(0, 0.6)},
    }
    protocol = {"votes_per_pair": 2, "extra_votes": int(rng.integers(3)), "gold": 0.1, "twins": 0.1, "repeats": 0.05}
    protocol |= {"removal": {"seconds": 8, "after_votes": 10}, "pay_per_hour": [None, 80][rng.integers(2)]}
    world = {"kind": ["arena", "rlhf", "tokens"][rng.integers(3)]}
    simulation = campaign(form, 150, world, protocol, seed, size=4, spammers=0.25, length_time=0, seconds_sd=0.2)
    record, truth = simulation.record, json.loads(simulation.truth.to_json())
    assert 135 < record.spent <= 150
    work = sum(vote.task.kind in ("ordinary", "repeat") for vote in record.votes)
    assert len(simulation.votes) == len(record.votes) + work * len(form["criteria"])
    assert simulation.votes["gold"].notna().tolist() == [kind == "gold" for kind in truth["votes"]["kind"]]
    ordinary = [(vote.annotator, vote.task.question) for vote in record.votes if vote.task.kind == "ordinary"]
    assert len(set(ordinary)) == len(ordinary)


@pytest.mark.parametrize(
    ("criteria", "message"),
    [("Overall", "always asked"), ("tone,Tone", "given twice"), (["."], "needs a name")],
)
def test_questions_that_cannot_be_told_apart_are_refused(criteria, message):
    with pytest.raises(InputError, match=message):
        open_scenario("clean", {"form.criteria": criteria})


@pytest.mark.slow
def test_a_long_form_is_audited_against_its_truth_and_read_back_whole(tmp_path):
    simulation = prefaudit.simulate("clean", overrides={"protocol.budget": 600, "form": EVERYTHING})
    report = prefaudit.audit(simulation, only=["integrity", "repeats", "controls", "timing"])
    assert report.flags == []
    assert report.planted["scores"].found.value > 0.6
    for name in ("repeats", "controls"):
        assert report.planted[name].planted.value == report.planted[name].found.value > 0
    simulation.votes.to_parquet(tmp_path / "votes.parquet")
    stored = prefaudit.read_votes(tmp_path / "votes.parquet")
    assert stored["strength"].tolist() == simulation.votes["strength"].tolist()
    assert Provenance.of(stored).skipped == Provenance.of(simulation.votes).skipped
