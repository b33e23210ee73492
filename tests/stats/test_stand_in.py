from collections import defaultdict
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from planted import cast, mirrored, rlhf

import prefaudit
from prefaudit.stats.stand_in import stand_in


def measured(table, **options):
    return stand_in(prefaudit.VoteLog(prefaudit.read_votes(table)), **options)


def with_judge(log, rng, sharpness=1.0):
    seen = log.drop_duplicates("prompt")
    winner = cast(rng, sharpness * (seen["left_quality"] - seen["right_quality"]))
    return pd.concat([log.astype({"annotator": str}), seen.assign(annotator="gpt-4", winner=winner)], ignore_index=True)


@pytest.mark.parametrize("ties", [True, False])
def test_it_matches_a_count_over_every_two_votes(ties):
    rng = np.random.default_rng(0)
    log = with_judge(rlhf(0, prompts=80, repeats=4), rng).sample(frac=0.7, random_state=rng)
    log["winner"] = log["winner"].mask(rng.random(len(log)) < 0.25, "tie")
    people, judge = defaultdict(list), {}
    for vote in log[(log["winner"] != "tie") | ties].itertuples():
        pick = None if vote.winner == "tie" else getattr(vote, vote.winner)
        if vote.annotator == "gpt-4":
            judge[vote.prompt] = pick
        else:
            people[vote.prompt].append(pick)

    def credit(pick, other):
        return 0.5 if other is None else pick == other

    overall = [credit(pick, judge[prompt]) for prompt in judge for pick in people[prompt] if pick]
    *both, weight = np.array(
        [
            (credit(pick, judge[prompt]), credit(pick, other), 1 / (len(people[prompt]) - 1))
            for prompt in judge
            for pick, other in permutations(people[prompt], 2)
            if pick
        ]
    ).T
    matched, own = np.average(both, axis=1, weights=weight)
    found = measured(log, ties=ties)["gpt-4"]
    values = [each.value for each in (found.agreement, found.matched, found.own, found.difference)]
    assert values == pytest.approx([np.mean(overall), matched, own, matched - own])


def test_asking_the_judge_in_both_orders_adds_no_certainty():
    log = with_judge(rlhf(0, prompts=200), np.random.default_rng(1))
    once, twice = measured(log), measured(pd.concat([log, mirrored(log[log["annotator"] == "gpt-4"])]))
    assert twice["gpt-4"].difference.margin() == pytest.approx(once["gpt-4"].difference.margin())


def test_what_cannot_be_measured_is_missing():
    log = with_judge(rlhf(0, prompts=50, repeats=1), np.random.default_rng(1))
    found = measured(log)["gpt-4"]
    assert (found.pairs, found.own, found.difference) == (50, None, None)
    assert measured(log[:50]) == measured(log[50:]) == measured(log[25:75]) == {}


@pytest.mark.slow
def test_the_difference_covers_zero_for_a_judge_like_the_people():
    logs = (with_judge(rlhf(seed, prompts=300, repeats=2), np.random.default_rng([seed, 1])) for seed in range(100))
    gaps = [measured(log)["gpt-4"].difference for log in logs]
    assert np.mean([abs(gap.value) < gap.margin() for gap in gaps]) > 0.86
    assert np.mean([gap.se for gap in gaps]) < 1.4 * np.std([gap.value for gap in gaps])
