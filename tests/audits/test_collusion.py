import numpy as np
import pandas as pd
import pytest
from conduct import RING, with_ring
from planted import arena, cast, finding, flip, named, rlhf

import prefaudit
from prefaudit.audits.annotators.collusion.residuals import Cells, Sides
from prefaudit.votes.arrays import joint_codes
from prefaudit.votes.log import VoteLog


@pytest.mark.parametrize(("place", "direction", "way"), [(4, 1, "up"), (0, 1, "up"), (6, -1, "down")])
def test_a_ring_is_named_with_its_item_and_the_scores_without_it(place, direction, way):
    log, ring, item = with_ring(0, place, direction)
    found = finding("collusion", pd.concat([log, ring]))
    assert (found.verdict, named(found, "accounts")) == ("flag", RING)
    assert f"{item} is pushed {way} by 4 accounts" in found.summary
    without = {row.name: row.metrics["score"].value for row in found.tables["scores_without_them"]}
    assert without == pytest.approx(prefaudit.rank(log)["score"].to_dict())


@pytest.mark.parametrize("taste_sd", [0, 0.5, 1.5])
def test_individual_tastes_are_no_ring(taste_sd):
    logs = (arena(seed, items=8, n=6000, taste_sd=taste_sd, habit_sd=0.5)[0] for seed in range(10))
    assert sum(finding("collusion", log).verdict == "flag" for log in logs) <= 1


@pytest.mark.slow
def test_strong_tastes_stay_within_the_false_alarm_budget():
    logs = (arena(seed, items=8, n=6000, taste_sd=1.5, habit_sd=0.5)[0] for seed in range(100))
    assert sum(finding("collusion", log).verdict == "flag" for log in logs) <= 3


@pytest.mark.parametrize("taste_sd", [0.5, 1.5])
def test_the_spread_of_tastes_is_measured_in_true_log_odds(taste_sd):
    sides = Sides.of(VoteLog(arena(0, n=20_000, annotators=60, taste_sd=taste_sd)[0]))
    cells = Cells.of(sides, joint_codes(sides.who, sides.item), sides.gaps(sides.weight > 0))
    assert cells.liking_sd(cells.votes > 0) == pytest.approx(taste_sd, rel=0.2)


def test_a_ring_is_found_among_people_with_marked_tastes():
    log = arena(0, items=8, n=6000, taste_sd=0.8)[0]
    assert named(finding("collusion", pd.concat([log, with_ring(0, 3, 1, n=1200)[1]])), "accounts") >= RING


def test_a_ring_that_outnumbers_the_honest_accounts_is_still_the_one_named():
    log, ring, _ = with_ring(0, 0, 1, n=1600)
    ring = ring.assign(annotator=[f"r{row % 8}" for row in ring.index])
    found = finding("collusion", pd.concat([log.assign(annotator=log["annotator"] % 5), ring]))
    assert named(found, "accounts") == set(ring["annotator"])


def test_a_few_accurate_people_in_a_poor_crowd_are_not_copying():
    for seed in range(5):
        log = rlhf(seed, prompts=400, repeats=12, annotators=12)
        sureness = np.sign(log["left_quality"] - log["right_quality"]) * np.where(log["annotator"] < 3, 3.5, 0.6)
        assert finding("collusion", log.assign(winner=cast(np.random.default_rng(seed), sureness))).verdict != "flag"


def test_a_camp_with_its_own_ranking_is_no_ring():
    logs = (
        pd.concat([arena(seed)[0], arena(seed + 50, n=900, annotators=5)[0].eval("annotator = annotator + 99")])
        for seed in range(10)
    )
    assert sum(finding("collusion", log).verdict == "flag" for log in logs) <= 2


def test_clones_are_named_even_with_the_sides_swapped():
    log = rlhf(0, prompts=2000)
    own = log[log["annotator"] == 7].drop(columns=["left_length", "right_length"])
    swapped = own.assign(left=own["right"], right=own["left"], winner=flip(own["winner"]), annotator="b")
    found = finding("collusion", pd.concat([log[own.columns], own.assign(annotator="a"), swapped]))
    assert (found.verdict, named(found, "accounts")) == ("flag", {"7", "a", "b"})
    assert found.metrics["colluding_share"].value == pytest.approx(2 * len(own) / (len(log) + 2 * len(own)))


def test_someone_who_copies_a_judge_is_named_and_the_judge_is_not():
    log = rlhf(0)
    judge = log.drop_duplicates("prompt").assign(annotator="gpt-4")
    judge["winner"] = cast(np.random.default_rng(1), judge["left_quality"] - judge["right_quality"])
    found = finding("collusion", pd.concat([log, judge, judge.head(120).assign(annotator="lazy")]))
    assert [(row.name, row.note) for row in found.tables["accounts"]] == [("lazy", "copies gpt-4")]


@pytest.mark.parametrize(
    "rule",
    [
        lambda log, rng: np.full(len(log), "left"),
        lambda log, rng: np.where(log["left_length"] > log["right_length"], "left", "right"),
        lambda log, rng: cast(rng, 6 * (log["left_quality"] - log["right_quality"])),
    ],
    ids=["always left", "always longer", "experts"],
)
def test_people_who_agree_for_a_reason_of_their_own_are_not_copying(rule):
    log = rlhf(0, prompts=600, repeats=8, annotators=12, better_left=0.5)
    log = log.drop_duplicates("prompt").drop(columns="annotator").merge(log[["prompt", "annotator"]])
    rng = np.random.default_rng(1)
    honest = cast(rng, log["left_quality"] - log["right_quality"])
    assert (
        finding("collusion", log.assign(winner=np.where(log["annotator"] < 3, rule(log, rng), honest))).verdict
        != "flag"
    )


def test_it_is_clear_only_where_accounts_are_busy_enough_to_tell():
    assert finding("collusion", rlhf(0, prompts=3000)).verdict == "clear"
    assert finding("collusion", arena(0, annotators=300)[0]).verdict == "inconclusive"
    assert finding("collusion", rlhf(0, repeats=1)).verdict == "not_measurable"
