from itertools import pairwise

import pandas as pd
import pytest
import statsmodels.api as sm
from planted import arena, votes
from scipy.stats import norm

import prefaudit
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.ranking.settled import settlement


def board(log):
    return leaderboard(prefaudit.VoteLog(prefaudit.read_votes(log)))


def settled(log):
    return settlement(board(log), 0.025)


def duels(*records):
    return votes(*(row for a, b, won, lost in records for row in ((a, b, "left", won), (a, b, "right", lost))))


def test_a_gaps_error_is_that_of_a_logistic_regression():
    log, _ = arena(0, items=4, n=600)
    found = board(log.drop(columns="annotator"))
    design = pd.get_dummies(log["left"], dtype=float) - pd.get_dummies(log["right"], dtype=float)
    oracle = sm.Logit(log["winner"] == "left", design[found.table.index[1:]]).fit(disp=0)
    assert found.gaps.size[:3] == pytest.approx(-oracle.params.to_numpy(), abs=1e-5)
    assert found.gaps.se[:3] == pytest.approx(oracle.bse.to_numpy(), rel=1e-4)


def test_two_equal_items_settle_once_neither_can_be_far_ahead():
    few = settled(duels(("a", "b", 50, 50)))
    # A gap's variance is 4 / votes, and its interval must end within 0.2.
    assert (few.is_settled, few.more_for_all) == (False, round(4 * (norm.isf(0.025) / 0.2) ** 2 - 100, -1))
    assert settled(duels(("a", "b", 200, 200))).is_settled


def test_the_first_place_can_be_settled_before_the_rest():
    found = settled(duels(("a", "b", 90, 10), ("a", "c", 90, 10), ("b", "c", 21, 19)))
    assert (found.settled_places, found.more_for_first) == (1, 0)
    assert "but the first place is" in found.summary


def test_a_thin_link_between_well_measured_halves_is_not_settled():
    halves = [("a", "b", 7000, 3000), ("c", "d", 7000, 3000)]
    assert settled(duels(*halves, ("b", "c", 3, 3))).settled_places == 0
    assert settled(duels(*halves, ("b", "c", 700, 300))).is_settled


def test_many_votes_by_a_few_people_who_disagree_settle_nothing():
    wins = [800, 700, 300, 750, 250, 650]
    log = pd.concat(duels(("a", "b", won, 1000 - won)).assign(annotator=who) for who, won in enumerate(wins))
    found = settled(log)
    assert (found.is_settled, "new annotators" in found.summary) == (False, True)
    assert settled(log.drop(columns="annotator").groupby(["left", "right", "winner"], as_index=False).sum()).is_settled


@pytest.mark.parametrize(
    ("extra", "is_settled"),
    [
        (("new", "a", "left", 2), False),
        (("new", "a", "right", 1), False),
        (("new", "b", "right", 200), True),
    ],
)
def test_an_item_without_a_score_is_placed_only_by_many_losses(extra, is_settled):
    assert settled(pd.concat([duels(("a", "b", 700, 300)), votes(extra)])).is_settled == is_settled


def test_components_are_never_settled():
    found = settled(duels(("a", "b", 700, 300), ("c", "d", 700, 300)))
    assert (found.is_settled, found.more_for_all) == (False, None)


def test_a_long_leaderboard_is_judged_on_its_first_hundred_places():
    names = [f"m{number:03}" for number in range(120)]
    chain = [(a, b, 6000, 4000) for a, b in pairwise(names)]
    found = settled(duels(*chain))
    assert (found.items, found.places) == (120, 100)
    assert "the first 100 places" in found.summary


def test_a_lead_that_a_side_lean_may_explain_is_not_settled():
    assert settled(duels(("a", "b", 300, 200), ("b", "a", 200, 300))).is_settled
    assert not settled(duels(("a", "b", 600, 400), ("b", "a", 5, 5))).is_settled


def test_a_lead_takes_more_proof_where_more_items_could_have_had_it_by_luck():
    assert settled(duels(("a", "b", 210, 200))).settled_places == 2
    others = [(top, low, 1, 0) for top in "ab" for low in "cdef"] + [("b", low, 9900, 100) for low in "cdef"]
    assert settled(duels(("a", "b", 210, 200), *others).query("count > 0")).settled_places == 0
