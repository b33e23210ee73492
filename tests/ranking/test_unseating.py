from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from outside.graded_worlds import GradedArena
from outside.ranked_worlds import RankedArena, can_be_unseated
from planted import arena, mirrored, votes

import prefaudit
from prefaudit.ranking.leaderboard import leaderboard


def unseating(log, **options):
    return leaderboard(prefaudit.VoteLog(prefaudit.read_votes(log)), intervals=False, **options).unseating


def assert_unseats(log, **options):
    """Delete the votes from the table itself, and rank what is left from scratch."""
    log = prefaudit.read_votes(log)
    found = unseating(log, **options)
    left = (log["count"] if "count" in log else pd.Series(1, log.index)).sub(pd.Series(found.rows), fill_value=0)
    assert (left >= 0).all()
    assert sum(found.rows.values()) == found.votes
    rest = prefaudit.VoteLog(prefaudit.read_votes(log.assign(count=left)[left > 0]))
    after = leaderboard(rest, intervals=False, **options).by_score
    assert after.index[0] == found.successor != found.leader
    assert after["score"].iloc[0] > after.loc[found.leader, "score"]
    return found


@pytest.mark.parametrize("ties", ["davidson", "half", "drop"])
def test_of_two_items_the_leader_must_lose_its_whole_margin_and_one_more(ties):
    rows = [("a", "b", winner, count) for winner, count in (("left", 600), ("right", 400), ("tie", 90))]
    found = assert_unseats(votes(*rows, ("a", "b", "both_bad", 50)), ties=ties)
    assert (found.leader, found.successor, found.votes, found.of_votes) == ("a", "b", 201, 1090)
    assert found.summary.endswith("Fewer might do.")


@pytest.mark.parametrize(("won", "lost"), [(40, 4), (100_000, 2), (5, 5)])
def test_a_lead_of_any_size_is_searched_to_its_end(won, lost):
    assert unseating(votes(("a", "b", "left", won), ("a", "b", "right", lost))).votes == won - lost + 1


def test_a_leader_that_can_only_be_left_without_a_win():
    found = unseating(votes(("a", "b", "left", 3), ("a", "b", "right", 1)))
    assert (found.votes, found.successor, found.rows) == (3, None, {0: 3})
    assert "leave a with no win" in found.summary


def test_there_is_no_count_without_a_leader_or_a_way_to_unseat_it():
    assert unseating(votes(("a", "b", "left", 3))) is None
    assert unseating(votes(("a", "b", "left", 3), ("a", "b", "tie", 1))) is None


def test_an_item_with_few_votes_can_be_an_easier_rival_than_the_runner_up():
    records = [("a", "b", 600, 400), ("b", "c", 550, 450), ("a", "new", 40, 15)]
    log = votes(*(row for a, b, won, lost in records for row in ((a, b, "left", won), (b, a, "left", lost))))
    log = pd.concat([log, mirrored(log)])
    found = assert_unseats(log)
    assert (found.successor, found.votes) == ("new", 51)


@pytest.mark.parametrize("items", [8, 320])
def test_the_votes_found_do_unseat_the_leader_whatever_the_order_of_rows(items):
    log, _ = arena(0, items=items, n=60 * items, ties=0.2)
    assert assert_unseats(log).votes == unseating(mirrored(log[::-1])).votes


def test_they_do_so_with_features_held_equal():
    log, _ = arena(1, items=5, n=800)
    log["left_length"], log["right_length"] = np.random.default_rng(2).integers(50, 900, (2, len(log)))
    assert_unseats(log, features=["length"])


def test_they_do_so_with_a_lean_to_one_side():
    assert_unseats(arena(1, items=5, n=3000, position=0.8, better_left=0.85)[0])


def test_they_do_so_with_grades():
    assert_unseats(replace(GradedArena(), items=6, votes=1500).draw(np.random.default_rng(0)))


@pytest.mark.slow
def test_brute_force_seldom_finds_fewer():
    fewer = []
    for seed in range(30):
        log = RankedArena(items=4, votes=32, tie_band=0).draw(np.random.default_rng(seed))[0].iloc[:, :3]
        found = unseating(log, ties="half")
        if found and found.votes <= 6 and found.successor:
            assert can_be_unseated(log, found.leader, found.votes)
            fewer.append(found.votes > 1 and can_be_unseated(log, found.leader, found.votes - 1))
    assert len(fewer) > 10
    assert np.mean(fewer) < 0.2


def test_llmfao(data):
    found = assert_unseats(data / "llmfao/crowd-comparisons.csv")
    assert (found.leader, found.votes, found.of_votes) == ("GPT 4", 14, 8931)
