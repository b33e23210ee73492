import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from campaigns import paid_work, record, scenario

from prefaudit import simulate
from prefaudit.studies.labels import Labels


def table(source):
    simulation = simulate(source)
    votes = simulation.votes.join(simulation.truth.votes)
    return votes.assign(gap=votes["left_quality"] - votes["right_quality"])


def test_the_defaults_are_realistic():
    # Agreement hangs on how far apart the items happen to be, so it takes many small campaigns.
    small = (record({"version": 2}, seed, protocol__budget=300) for seed in range(50))
    found = pd.DataFrame(Labels(each).consensus() for each in small).mean()
    assert found["agreement"] == pytest.approx(0.74, abs=0.04)
    assert found["tie_share"] == pytest.approx(0.25, abs=0.02)
    done = record({"version": 2, "annotators": [{"size": 124}], "protocol": {"budget": 2680}})
    workloads = [len(person.tasks) for person in done.annotators]
    assert np.mean(workloads) > 2 * np.median(workloads)
    assert np.median([vote.seconds for vote in done.votes if vote.annotator.traits.reads]) == pytest.approx(37, rel=0.1)


def test_work_begins_only_within_a_shift():
    _, work = paid_work(scenario({"size": 4, "shift_hours": 2}))
    for person, votes in work.items():
        begun = np.array([vote.finished - vote.seconds for vote in votes])
        assert ((begun - person.traits.shift_starts + 0.01) % 86_400 <= 7200.02).all()
        assert np.ptp(begun) > 86_400


def test_a_panel_with_churn_settles_at_arrivals_times_stay():
    """Little's law."""
    done = record(scenario({"size": 10, "arrivals_per_day": 20, "stay_days": 0.5, "rest": 100}, budget=6000))
    stays = np.array([(person.joined, person.joined + person.traits.stays) for person in done.annotators])
    moments = np.linspace(0, done.days * 86_400, 200)[:, None]
    assert ((stays[:, 0] <= moments) & (moments < stays[:, 1])).sum(axis=1).mean() == pytest.approx(10, rel=0.2)
    assert all(vote.annotator.joined <= vote.finished - vote.seconds for vote in done.votes)
    assert not any(vote.annotator.has_left(vote.finished - vote.seconds - 1e-6) for vote in done.votes)


def test_long_and_close_pairs_take_longer():
    votes = table(scenario({"length_time": 0.7, "difficulty_time": 1}, budget=4000))
    chance = 1 / (1 + np.exp(-votes["log_odds"]))
    design = np.c_[np.log(votes["left_length"] * votes["right_length"]) / 2, 4 * chance * (1 - chance)]
    fit = sm.OLS(np.log(votes["seconds"]).to_numpy(), sm.add_constant(design)).fit()
    assert (np.abs(fit.params[1:] - [0.7, 1]) < 4 * fit.bse[1:]).all()


def test_fatigue_grows_through_a_shift_and_is_gone_by_the_next():
    votes = table(scenario({"size": 1, "fatigue": 0.2, "shift_hours": 4}, votes_per_pair=1))
    shift = (votes["time"].diff() > pd.Timedelta(hours=10)).cumsum()
    hours_worked = (votes.groupby(shift)["seconds"].cumsum() - votes["seconds"]) / 3600
    assert shift.max() >= 2
    assert (votes["log_odds"] / votes["gap"]).to_numpy() == pytest.approx(0.8 ** hours_worked.to_numpy(), rel=1e-3)


def test_a_newcomer_learns():
    votes = table(scenario({"size": 1, "learning": 0.6}, votes_per_pair=1))
    assert (votes["log_odds"] / votes["gap"]).iloc[[0, 50, 800]].tolist() == pytest.approx([0.4, 0.7, 1], abs=1e-3)


def test_taste_drifts_by_the_day():
    for vote in record(scenario({"size": 3, "sharpness": 0, "drift": 2})).votes:
        days = (vote.finished - vote.seconds) / 86_400
        assert vote.log_odds == pytest.approx(2 * days * (vote.task.left.style - vote.task.right.style))


@pytest.mark.parametrize(("minutes", "expected"), [(10, 0.9), (24 * 60, 0.7)])
def test_memory_of_a_repeated_pair_fades(minutes, expected):
    votes = record(
        scenario({"sharpness": 0, "memory": 0.8}, budget=4000, repeats=0.4, repeat_after_minutes=minutes)
    ).votes
    assert np.mean([v.winner != v.task.earlier[0] for v in votes if v.task.earlier]) == pytest.approx(
        expected, abs=0.04
    )


def test_qualification_keeps_spammers_out_at_a_price():
    done = record(scenario({"spammers": 0.25}, budget=2000, qualification={"tasks": 20, "pass_mark": 0.85}))
    assert {person.traits.conduct for person in done.annotators if person.status == "failed the test"} == {"spammer"}
    assert {vote.annotator.traits.conduct for vote in done.votes} == {"honest"}
    assert len(done.votes) == 2000 - 40 * 20


@pytest.mark.parametrize(
    ("rule", "status"),
    [({"seconds": 15}, "removed for speed"), ({"gold_accuracy": 0.8, "after_gold": 12}, "removed for gold")],
)
def test_a_removed_annotators_pairs_go_to_others(rule, status):
    simulation = simulate(scenario({"size": 12, "spammers": 0.25}, budget=3000, gold=0.2, removal=rule))
    panel, votes = simulation.truth.annotators, simulation.votes
    assert panel["status"].tolist() == [status] * 3 + ["stayed"] * 9
    assert len(votes) == 3000 - panel["paid_votes"].iloc[:3].sum()
    assert (votes[votes["gold"].isna()].groupby("prompt")["annotator"].nunique() != 3).sum() <= 3


def test_a_removed_annotators_work_can_be_kept():
    votes = simulate(
        scenario({"spammers": 0.25}, removal={"seconds": 15, "after_votes": 5, "their_work": "keep"})
    ).votes
    assert len(votes) == 900
    assert (votes["annotator"] == "crowd-01").sum() == 5


def test_extra_votes_go_to_the_pairs_that_disagree():
    votes = table(scenario(budget=2000, votes_per_pair=2, extra_votes=3))
    pairs = (votes["left"] < votes["right"]).eq(votes["winner"] == "left").groupby(votes["prompt"], sort=False)
    sizes = pairs.size().where(lambda size: size >= 2).dropna()[:-80]
    assert (sizes == 2 + 3 * pairs.agg(lambda won: won.iloc[:2].nunique() > 1)[sizes.index]).all()


def test_one_seed_gives_the_same_pairs_and_draws_under_another_protocol():
    one, other = (
        table(source).query("kind == 'ordinary'").drop_duplicates("prompt").set_index("prompt")
        for source in (
            scenario(votes_per_pair=1),
            scenario({"size": 7, "seconds": 90}, votes_per_pair=1, budget=500, gold=0.2, pay_per_hour=30),
        )
    )
    columns = ["left_text", "right_text", "winner"]
    pd.testing.assert_frame_equal(one.loc[other.index, columns], other[columns])


def test_a_speed_rule_spares_llm_judges_and_a_group_may_be_empty():
    groups = [{"size": 0}, {"name": "judge", "kind": "llm_judge"}]
    assert len(record(scenario(groups, budget=1, votes_per_pair=1, removal={"seconds": 10})).votes) == 100


def test_annotators_differ_in_sharpness_ties_and_pace_as_stated():
    group = {"size": 2000, "tie_rate": 0.3, "sharpness_sd": 0.4, "tie_sd": 1.5, "pace_sd": 0.7}
    panel = simulate(scenario(group, budget=3)).truth.annotators
    habits = np.log([panel["sharpness"], panel["tie_rate"] / (1 - panel["tie_rate"]), panel["seconds"]])
    assert habits.std(axis=1) == pytest.approx([0.4, 1.5, 0.7], rel=0.07)
    assert habits.mean(axis=1) == pytest.approx(np.log([1, 3 / 7, 37]), abs=0.14)
