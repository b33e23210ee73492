"""The machinery behind the savings on real votes, on logs whose answers are known."""

import numpy as np
import pytest
from outside.graded_worlds import GradedArena
from real_savings import PROTOCOLS, curves, log_cost
from replayed import Campaigns, Pairs, Protocol, take_votes

from prefaudit.votes.log import VoteLog


def pairs_of(copies):
    """Three votes a pair, which are either independent or all alike."""
    rng = np.random.default_rng(0)
    votes = GradedArena(items=8, votes=12_000).draw(rng).sort_values(["left", "right"])
    meeting = votes.groupby(["left", "right"])
    votes["prompt"] = meeting.ngroup() * 1000 + meeting.cumcount() // 3
    if copies:
        votes["winner"] = votes.groupby("prompt")["winner"].transform("first")
    return Pairs.of(VoteLog(votes))


def test_extra_votes_follow_disagreement_and_a_fired_workers_vote_is_paid_and_done_again():
    credit = np.array([[1, 1, 0, np.nan], [1, 0.5, 0, 0]])
    failed = np.array([[1, 0, 0, 0], [0, 1, 0, 0]], dtype=bool)
    assert take_votes(Protocol(2, extra=1), credit, failed)[0].sum(axis=1).tolist() == [2, 3]
    paid, kept = take_votes(Protocol(1, fires=True), credit, failed)
    assert (paid.astype(int).tolist(), kept.argmax(axis=1).tolist()) == ([[1, 1, 0, 0], [1, 0, 0, 0]], [1, 0])


@pytest.mark.slow
def test_no_protocol_draws_a_held_out_pair_or_one_pair_twice_or_passes_its_budget():
    pairs = pairs_of(copies=False)
    campaigns = Campaigns(pairs, np.ones(len(pairs.votes), dtype=bool), 3, np.random.default_rng(0))
    for protocol in PROTOCOLS.values():
        drawn, _, votes = campaigns.carry_out(protocol, np.array([50.0, 200.0]))[-1]
        assert ((votes.sum(axis=1) > 197) & (votes.sum(axis=1) <= 200)).all()
        for own, held_out in zip(drawn, campaigns.held_out, strict=True):
            assert len(set(own) - set(held_out)) == len(own)


@pytest.mark.slow
@pytest.mark.parametrize(("copies", "cost"), [(False, 1), (True, 1 / 3)])
def test_one_vote_saves_nothing_where_votes_are_independent_and_two_thirds_where_they_are_copies(copies, cost):
    pairs = pairs_of(copies)
    campaigns = Campaigns(pairs, np.ones(len(pairs.votes), dtype=bool), 200, np.random.default_rng(0))
    found = curves(pairs, "ranking", campaigns, 200)
    assert log_cost(found["1 vote"], found["3 votes"][4]) == pytest.approx(np.log(cost), abs=0.35)
