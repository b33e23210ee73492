import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from outside.ranked_worlds import RankedArena
from planted import arena, mirrored, votes
from scipy.stats import norm

import prefaudit
from prefaudit.ranking import gaps
from prefaudit.ranking.chances import win_chances
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.ranking.settled import beside_ranks, settlement

RANKS = ["best_rank", "worst_rank"]


def board(log, **options):
    return leaderboard(prefaudit.VoteLog(prefaudit.read_votes(log)), **options)


def duels(*records):
    """Each pair is shown both ways round, so the counts are doubled."""
    log = votes(*(row for a, b, won, lost in records for row in ((a, b, "left", won), (a, b, "right", lost))))
    return pd.concat([log, mirrored(log)]).query("count > 0")


def ranges(log):
    return {item: (best, worst) for item, best, worst in board(log).table[RANKS].dropna().itertuples()}


def most_in_doubt(p_values):
    """The largest set that Simes's test accepts, by trying each size."""
    ordered = np.sort(p_values)
    sizes = [n for n in range(1, len(ordered) + 1) if (ordered[-n:] > 0.025 * np.arange(1, n + 1) / n).all()]
    return max(sizes, default=0)


@pytest.mark.parametrize("ties", ["davidson", "half", "drop"])
def test_the_record_counts_the_votes_of_the_scores_under_every_tie_rule(ties):
    rows = [("a", "b", "left", 5), ("b", "a", "left", 2), ("b", "a", "tie", 3), ("a", "b", "both_bad", 7)]
    table = prefaudit.rank(votes(*rows, ("a", "a", "left", 4), ("c", "a", "right", 1)), ties, intervals=False)
    record = table[["wins", "ties", "losses", "votes"]]
    assert record.to_numpy().tolist() == [[6, 3, 2, 11], [2, 3, 5, 10], [0, 0, 1, 1]]
    assert table[RANKS].isna().all(axis=None)


def test_the_ranges_are_those_of_simes_tests_on_a_logistic_regression():
    log = arena(0, items=15, n=2500)[0].drop(columns="annotator")
    table = board(log).table
    design = (pd.get_dummies(log["left"], dtype=float) - pd.get_dummies(log["right"], dtype=float))[table.index]
    oracle = sm.Logit(log["winner"] == "left", design.iloc[:, 1:]).fit(disp=0)
    scores, covariance = np.append(0, oracle.params), np.pad(oracle.cov_params(), (1, 0))
    se = np.sqrt(np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance + np.eye(15))
    leads = [np.delete(row, item) for item, row in enumerate(np.subtract.outer(scores, scores) / se)]
    exact = np.array([(15 - most_in_doubt(norm.cdf(z)), 1 + most_in_doubt(norm.sf(z))) for z in leads])
    wider = (table[RANKS].to_numpy(int) - exact) * [-1, 1]
    assert set(wider.ravel()) <= {0, 1, 2}
    assert wider.mean() < 0.25


def test_two_items_are_put_in_order_by_a_two_sided_test_at_five_percent():
    assert ranges(duels(("a", "b", 57, 43))) == {"a": (1, 1), "b": (2, 2)}  # z = 1.97
    assert ranges(duels(("a", "b", 56, 44))) == {"a": (1, 2), "b": (1, 2)}


def test_a_thin_link_leaves_the_order_across_it_open_but_not_that_on_either_side():
    found = ranges(duels(("a", "b", 7000, 3000), ("c", "d", 7000, 3000), ("b", "c", 1, 1)).drop_duplicates())
    assert found == {"a": (1, 3), "b": (2, 4), "c": (1, 3), "d": (2, 4)}


def test_ranks_are_within_a_component_and_a_lone_item_has_none():
    log = pd.concat([duels(("a", "b", 70, 30), ("c", "d", 5, 5), ("e", "f", 9, 0)), votes(("a", "g", "both_bad", 1))])
    assert ranges(log) == {"a": (1, 1), "b": (2, 2), "c": (1, 2), "d": (1, 2), "e": (1, 1), "f": (2, 2)}


@pytest.mark.parametrize(
    ("newcomer", "expected"),
    [
        (("new", "b", 1, 0), {"a": (1, 2), "b": (2, 3), "new": (1, 3)}),
        (("new", "b", 1, 1), {"a": (1, 2), "b": (2, 3), "new": (1, 3)}),
        (("new", "a", 100, 0), {"new": (1, 1), "a": (2, 2), "b": (3, 3)}),
        (("new", "b", 0, 100), {"a": (1, 1), "b": (2, 2), "new": (3, 3)}),
    ],
)
def test_a_newcomer_may_be_anywhere_until_its_votes_place_it(newcomer, expected):
    assert ranges(duels(("a", "b", 700, 300), newcomer)) == expected


def test_a_few_people_who_disagree_give_no_order_however_often_they_vote():
    wins = [800, 700, 300, 750, 250, 650]
    log = pd.concat(duels(("a", "b", won, 1000 - won)).assign(annotator=who) for who, won in enumerate(wins))
    assert ranges(log)["a"] == (1, 2)


def test_a_lead_that_a_side_lean_may_explain_gives_no_order():
    log = votes(("a", "b", "left", 600), ("a", "b", "right", 400), ("b", "a", "left", 5), ("b", "a", "right", 5))
    assert ranges(log)["a"] == (1, 2)


def test_too_many_items_for_every_gap_only_widen_the_ranges(monkeypatch):
    log, _ = arena(0, items=20, n=8000, ties=0.2, taste_sd=0.2)
    exact = board(log)
    monkeypatch.setattr(gaps, "_MOST_ITEMS", 10)
    monkeypatch.setattr(gaps, "MOST_PLACES", 5)
    bounded = board(log)
    assert bounded.gaps.se[:4] == pytest.approx(exact.gaps.se[:4])
    assert ((bounded.table[RANKS] - exact.table[RANKS]) * [-1, 1] >= 0).all(axis=None)
    assert bounded.table["best_rank"].iloc[-1] > 5


@pytest.mark.parametrize("seed", range(6))
def test_ranges_hold_the_place_shown_and_agree_with_each_other_and_with_the_settled_places(seed):
    log, _ = RankedArena(items=3 + seed, votes=1500, spread=1).draw(np.random.default_rng(seed))
    found = board(log)
    best, worst = found.table[RANKS].to_numpy(int).T
    places = np.arange(1, len(best) + 1)
    assert ((best <= places) & (places <= worst)).all()
    assert all(((best <= place) & (place <= worst)).sum() == 1 for place in places[best == worst])
    assert settlement(found, 0.025).settled_places >= (best == worst).cumprod().sum() - 1
    pd.testing.assert_frame_equal(board(mirrored(log[::-1])).table[RANKS], found.table[RANKS])


def test_where_ranges_and_settled_places_seem_to_differ_the_reason_is_given():
    level, clear = board(duels(("a", "b", 500, 500))), board(duels(("a", "b", 29, 17)))
    assert "too close" in beside_ranks(settlement(level, 0.025), level)
    assert beside_ranks(settlement(clear, 0.025), clear) == ""
    assert "more proof" in beside_ranks(settlement(clear, 0.0001), clear)


def test_chances_are_of_a_decisive_vote_and_only_where_the_votes_can_say():
    log = duels(("a", "b", 300, 100), ("new", "b", 1, 1), ("never won", "a", 0, 3), ("x", "y", 1, 1))
    chances = win_chances(board(pd.concat([log, votes(("a", "b", "tie", 250), ("b", "a", "tie", 250))])))
    assert set(chances) == {"a", "b"}
    assert win_chances(board(duels(("a", "b", 1, 1), ("b", "c", 1, 1)))).isna().to_numpy().tolist() == [[True] * 3] * 3
    assert chances.stack().dropna().to_dict() == pytest.approx({("a", "b"): 0.75, ("b", "a"): 0.25}, abs=0.005)


@pytest.mark.slow
def test_the_truly_best_of_near_equal_items_is_seldom_denied_first_place():
    world, denied = RankedArena(spread=0.001, prompts=13, prompt_sd=0.7, taste_sd=0.5, votes=1500), 0
    for seed in range(100):
        log, truth = world.draw(np.random.default_rng(seed))
        denied += board(log).table.loc[truth.idxmax(), "best_rank"] > 1
    assert denied <= 9
