import weakref
from itertools import pairwise

import numpy as np
import pytest
from campaigns import paid_work, record, scenario
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import poisson

from prefaudit import InputError, simulate
from prefaudit.simulator.campaign import gc_paused

STEADY = {"seconds": 36, "length_time": 0, "difficulty_time": 0, "rest": 0}


def mean_wait(group, pairs_per_hour):
    """Over twenty runs, with its standard error."""
    source = scenario(STEADY | group, budget=2500, votes_per_pair=1, pairs_per_hour=pairs_per_hour)
    waits = [np.mean([v.finished - v.seconds - v.task.posted for v in record(source, s).votes]) for s in range(20)]
    return np.mean(waits), np.std(waits, ddof=1) / 20**0.5


def test_one_annotator_is_an_m_g_1_queue():
    """Pollaczek and Khinchine's mean wait, for lognormal service."""
    rate, mean, mean_square = 50 / 3600, 36 * np.exp(0.5**2 / 2), 36**2 * np.exp(2 * 0.5**2)
    expected = rate * mean_square / (2 * (1 - rate * mean))
    wait, se = mean_wait({"size": 1, "seconds_sd": 0.5}, 50)
    assert abs(wait - expected) < 4.5 * se < 0.25 * expected


@pytest.mark.slow
def test_three_annotators_are_an_m_d_3_queue():
    """Crommelin's series."""
    rate, arrivals = 200 / 3600, np.arange(2000)
    expected = (
        sum(poisson.pmf(arrivals, i * rate * 36) @ np.maximum(arrivals - 3 * i, 0) / i for i in range(1, 300)) / rate
    )
    wait, se = mean_wait({"size": 3, "seconds_sd": 0}, 200)
    assert abs(wait - expected) < 4.5 * se < 0.25 * expected


@settings(max_examples=150)
@given(
    budget=st.floats(1, 60),
    hourly=st.none() | st.floats(10, 60),
    judge=st.none() | st.fixed_dictionaries({"budget_share": st.floats(0.05, 1)}),
    people=st.fixed_dictionaries(
        {"size": st.integers(4, 8), "spammers": st.floats(0, 0.5), "shift_hours": st.floats(0.1, 24)},
        optional={
            "stay_days": st.floats(0.01, 3),
            "arrivals_per_day": st.floats(0.5, 20),
            "workload_sd": st.floats(0, 3),
        },
    ),
    rules=st.fixed_dictionaries(
        {"votes_per_pair": st.integers(2, 3), "gold": st.floats(0.05, 0.25), "repeats": st.floats(0, 0.25)},
        optional={
            "extra_votes": st.just(1),
            "deadline_days": st.floats(0.01, 2),
            "pairs_per_hour": st.floats(1, 500),
            "qualification": st.just({"tasks": 2}),
            "removal": st.just({"gold_accuracy": 0.7, "after_gold": 2, "seconds": 12, "after_votes": 3}),
        },
    ),
)
def test_spend_never_passes_the_budget_and_no_rule_is_broken(budget, hourly, judge, people, rules):
    groups = [people] + ([{"name": "judge", "kind": "llm_judge", "pay_per_vote": 0.05} | judge] if judge else [])
    try:
        done, work = paid_work(scenario(groups, budget=budget, pay_per_vote=0.3, pay_per_hour=hourly, **rules))
    except InputError as error:
        can_fail = people.keys() & {"stay_days"} or rules.keys() & {"deadline_days", "qualification", "removal"}
        assert can_fail or (hourly and "no usable vote" in str(error))  # noqa: PT017
        return
    earned = {"crowd": 0.0, "judge": 0.0}
    for person, votes in work.items():
        for vote in votes:
            is_judge = person.group.name == "judge"
            earned[person.group.name] += 0.05 if is_judge else hourly * vote.seconds / 3600 if hourly else 0.3
        assert all(a.finished <= b.finished - b.seconds + 1e-6 for a, b in pairwise(votes))
        pairs = [vote.task.question.number for vote in votes if vote.task.kind == "ordinary"]
        assert len(pairs) == len(set(pairs))
    assert sum(earned.values()) == pytest.approx(done.spent)
    assert sum(earned.values()) <= budget + 1e-6
    assert not judge or earned["judge"] <= judge["budget_share"] * budget + 1e-6
    assert done.days <= rules.get("deadline_days", np.inf)
    assert done.ended_by == "deadline" or done.spent > budget - 4


def test_a_deadline_stops_the_work_with_money_left():
    done = record(scenario({"size": 3}, deadline_days=0.05))
    assert (done.ended_by, done.days) == ("deadline", pytest.approx(0.05))
    assert max(vote.finished for vote in done.votes) <= 0.05 * 86_400
    assert done.spent == len(done.votes) < 300


def test_a_cheap_judge_starts_no_more_pairs_than_people_can_finish():
    judge = {"name": "judge", "kind": "llm_judge", "pay_per_vote": 0.01, "rest": 0}
    votes = simulate(scenario([{"size": 5}, judge], budget=300)).votes
    assert (votes.groupby("prompt").size() == 3).mean() > 0.98
    assert votes.loc[votes["group"] == "judge", "prompt"].nunique() > 0.9 * votes["prompt"].nunique()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (scenario({"stay_days": 0.001}, budget=1e6), "No annotators are left.*left"),
        (scenario({"size": 3, "spammers": 0.34}, budget=1e6, removal={"seconds": 15}), "3 needed.*removed for speed"),
        (scenario({"sharpness": 0}, budget=1e6, qualification={"tasks": 30, "pass_mark": 1}), "40 failed the test"),
        (scenario(budget=20, qualification={}), "budget was reached with no usable vote"),
        (scenario(deadline_days=1e-6), "deadline was reached with no usable vote"),
        (scenario(budget=0.5), "buys no vote"),
        (scenario(budget=0.1, pay_per_hour=20), "buys no vote"),
        (scenario(pairs_per_hour=1e-6), "more than the limit of 3,650 days"),
        (scenario(world={"response_sd": 0}, selection="least_gap", screening_noise=0), "Almost no pair"),
        (scenario({"budget_share": 0.1}, budget=5), "adds up to 0.1"),
    ],
)
def test_an_impossible_campaign_ends_with_its_cause(source, message):
    with pytest.raises(InputError, match=message):
        simulate(source)


@pytest.mark.parametrize("rules", [{}, {"pairs_per_hour": 20}, {"repeats": 0.1, "extra_votes": 1, "gold": 0.1}])
def test_a_finished_campaign_is_freed_without_the_garbage_collector(rules):
    """A sweep runs thousands, and searching them for cycles takes half as long as running them."""
    with gc_paused():
        done = record(scenario(budget=200, **rules))
        people = weakref.WeakSet(done.annotators)
        assert people
        del done
        assert not people
